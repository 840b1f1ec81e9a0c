"""A sparse data-flow analysis: carries a fact about a tile or view forward from where it is made.

The fact passes through views, whose effect on it the caller gives, and through control flow, where
the facts of several paths are joined.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar, cast

from compiler.analysis.value_flow import merged_in
from compiler.dialect.ir import Value, producer
from compiler.dialect.standard.func import CAST

T = TypeVar("T")

_ANSWERS: ContextVar[dict[object, object]] = ContextVar("answers")


@contextmanager
def remembering() -> Iterator[None]:
    """Keeps each fact until the block ends. How tiles and views are made must not change in it."""
    token = _ANSWERS.set({})
    try:
        yield
    finally:
        _ANSWERS.reset(token)


def answers_to(question: Callable[..., T]) -> dict[Value, T]:
    """The cache of a function's answers, which is always empty outside `remembering`."""
    return cast(dict[Value, T], _ANSWERS.get({}).setdefault(question, {}))


def _predecessors(value: Value) -> Sequence[Value]:
    if conversion := producer(value, CAST):
        return [given for given in conversion.operands if given.type == value.type]
    return merged_in(value)


def propagate(
    value: Value,
    known: dict[Value, T],
    parent: Callable[[Value], Value | None],
    derive: Callable[[Value, T | None], T],
    join: Callable[[T, T], T],
) -> T:
    """The fact of a value, joined over all paths that lead to it. New facts are added to `known`.

    `derive` gives the fact of a value that an op makes, from that of its `parent` if it has one.
    The cost is linear as long as `join` can change a fact only a few times.
    """
    successors: defaultdict[Value, list[tuple[Value, bool]]] = defaultdict(list)
    changed, seen, waiting = [], {value}, [value]
    while waiting:  # back to the values that ops make
        current = waiting.pop()
        if current not in known:
            source = parent(current)
            earlier = [source] if source else _predecessors(current)
            for one in earlier:
                successors[one].append((current, source is not None))
                if one not in seen:
                    seen.add(one)
                    waiting.append(one)
            if earlier:
                continue
            known[current] = derive(current, None)
        changed.append(current)
    while changed:  # and forward again, until no fact changes
        current = changed.pop()
        for later, is_derived in successors[current]:
            found = derive(later, known[current]) if is_derived else known[current]
            if later not in known or (found := join(known[later], found)) != known[later]:
                known[later] = found
                changed.append(later)
    return known[value]
