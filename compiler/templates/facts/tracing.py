"""Follows a tile or view back to where it was made, through branches, loops and casts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from compiler.dialect.fields import Fields
from compiler.dialect.ir import Value, owner, producer, terminator
from compiler.dialect.site import Fact
from compiler.dialect.standard.func import CAST

TileOp = Fields[Any]
Operand = Fact | Value
T = TypeVar("T")

_ANSWERS: ContextVar[dict[object, dict[Operand, Any]]] = ContextVar("answers")


@contextmanager
def remembering() -> Iterator[None]:
    """Inside, each value is traced once. How tiles and views are made must not change meanwhile."""
    token = _ANSWERS.set({})
    try:
        yield
    finally:
        _ANSWERS.reset(token)


def answers_to(question: object) -> dict[Operand, Any]:
    """What has been found so far; nothing, outside `remembering`."""
    return _ANSWERS.get({}).setdefault(question, {})


def made_by(value: Operand, *names: str) -> TileOp | None:
    return value.made_by(*names) if isinstance(value, Fact) else producer(value, *names)


def _incoming(value: Value) -> Sequence[Value]:
    """The values that a branch or loop may hand on as this one."""
    op, index = owner(value), getattr(value, "index", 0)
    if op.name == "arith.select":
        return list(op.operands[1:])
    if not op.name.startswith("scf."):
        return ()
    ends = [terminator(block) for region in op.regions for block in region.blocks]
    if op.name == "scf.while" and value.owner is not op.body:
        return [ends[0].all("operands")[index]]
    if op.name == "scf.for" and value.owner is op.body:
        index -= 1
    starts = op.all("inits")[index : index + 1]
    return [*starts, *(end.operands[index] for end in ends if end.name == "scf.yield")]


def _earlier(value: Operand) -> Sequence[Operand]:
    if cast := made_by(value, CAST):
        return [given for given in cast.all("inputs") if given.type == value.type]
    return () if isinstance(value, Fact) else _incoming(value)


def traced(
    value: Operand,
    parent: Callable[[Operand], Operand | None],
    derive: Callable[[Operand, T | None], T],
    merge: Callable[[T, T], T],
) -> T:
    """What holds for the value on every path that leads to it.

    `derive` answers for a value that an op makes, given the answer for its `parent`, if it has one.
    `merge` joins two paths, and can change an answer only a few times: so the cost is linear.
    """
    known: dict[Operand, T] = answers_to(derive)
    successors: defaultdict[Operand, list[tuple[Operand, bool]]] = defaultdict(list)
    changed, seen, waiting = [], {value}, [value]
    while waiting:  # back to the values that ops make
        current = waiting.pop()
        if current not in known:
            source = parent(current)
            earlier = [source] if source else _earlier(current)
            for one in earlier:
                successors[one].append((current, source is not None))
                if one not in seen:
                    seen.add(one)
                    waiting.append(one)
            if earlier:
                continue
            known[current] = derive(current, None)
        changed.append(current)
    while changed:  # and forward again, until no answer changes
        current = changed.pop()
        for later, is_derived in successors[current]:
            found = derive(later, known[current]) if is_derived else known[current]
            if later not in known or (found := merge(known[later], found)) != known[later]:
                known[later] = found
                changed.append(later)
    return known[value]
