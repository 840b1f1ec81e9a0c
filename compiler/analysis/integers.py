"""What is known of each integer of a program, and of the alignment of each address.

Ops say what they compute in their declarations. This follows them from value to value: in the IR,
and through another `Tracer` in a program as it is being typed.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import repeat
from typing import Generic, NamedTuple, TypeVar

from compiler.analysis.value_flow import is_carried, loop_counted_by, merged_in
from compiler.chip import BLOCK_BYTES
from compiler.dialect.interfaces.flow import CountedLoop, Select
from compiler.dialect.interfaces.integers import (
    ADDRESS_BITS,
    IntegerSemantics,
    aligned_to,
    is_integer,
    limits_of,
)
from compiler.dialect.interfaces.views import Rebinds
from compiler.dialect.ir import Value, constant_of, owner, producer, users
from compiler.dialect.types import TileType, Type
from compiler.integers.affine import Affine
from compiler.integers.domain import Congruence, Integer, Range, anything_in

V = TypeVar("V")
_MOST_TERMS = 16  # a longer sum is an atom, so that the cost stays linear


class Derivation(NamedTuple, Generic[V]):
    """How a value comes about. It is the result of `semantics`, or any of the `alternatives`."""

    type: Type
    semantics: IntegerSemantics | None = None
    operands: Sequence[V] = ()
    alternatives: Sequence[V] = ()
    condition: V | None = None  # if true, it is the first alternative, and else the second
    is_carried: bool = False  # round a loop, so that its range has no bound

    @property
    def inputs(self) -> Sequence[V]:
        if not self.alternatives:
            return self.operands
        deciders = [] if self.condition is None else [self.condition]
        return [*self.operands, *self.alternatives, *deciders]


Tracer = Callable[[V], Derivation[V]]


def _counter_range(lower: Range, upper: Range, step: Range) -> Range | None:
    return Range(lower.low, upper.high - 1) if lower.low < upper.high else None


# A loop's counter, from its bounds and its step.
COUNTER = IntegerSemantics(
    range=_counter_range, congruence=lambda lower, _, step: lower + Congruence(step.divisor)
)


def trace_ir(value: Value) -> Derivation[Value]:
    maker, type = producer(value), value.type
    if not maker and (loop := loop_counted_by(value)):
        return Derivation(type, COUNTER, CountedLoop.bounds(loop))
    found: Derivation[Value]
    if maker and len(maker.results) == 1 and (semantics := maker.integer()):
        roles = semantics.operands
        operands = maker.operands if roles is None else [v for r in roles for v in maker.all(r)]
        found = Derivation(type, semantics, operands)
    elif (op := owner(value)) and (alternatives := merged_in(value)):
        condition = op.operands[0] if isinstance(op.spec.flow, Select) else None
        found = Derivation(type, None, (), alternatives, condition, is_carried(value))
    else:
        found = Derivation(type)
    if isinstance(type, TileType):
        found = _with_moves(value, found)
    return found


def _with_moves(tile: Value, found: Derivation[Value]) -> Derivation[Value]:
    """A tile may also be at any address that it is assigned."""
    if not found.semantics and not found.alternatives:
        # The planner, a queue and a function's caller all place a tile at a block.
        found = found._replace(semantics=aligned_to(BLOCK_BYTES))
    views = ((user, user.spec.view) for user in users(tile))
    moves = [op[view.address] for op, view in views if isinstance(view, Rebinds) and view.address]
    return found._replace(alternatives=[*found.alternatives, *moves], condition=None)


class Integers(Generic[V]):
    """Answers are remembered: make a new one after changing how a value is computed."""

    def __init__(self, trace: Tracer[V], known: Mapping[V, Integer] | None = None) -> None:
        self.trace = trace
        self._known: dict[V, Integer] = dict(known or {})
        self._types: dict[V, Type] = {}
        self.affine = AffineForms(self).of

    def range(self, value: V) -> Range:
        return self.of(value).range

    def constant(self, value: V) -> int | None:
        return self.of(value).constant

    def is_multiple(self, value: V, unit: int) -> bool:
        return self.of(value).is_multiple_of(unit)

    def bounded(self, value: V) -> Range | None:
        """Its range, where it is an integer that surely keeps away from an end of its type."""
        found, type = self.of(value), self._type_of(value)
        is_open = found.constant is None and found == anything_in(limits_of(type), found.congruence)
        return found.range if is_integer(type) and not is_open else None

    def of(self, value: V) -> Integer:
        if value not in self._known:
            self._solve(self._unknown_behind(value))
        return self._known[value]

    def _unknown_behind(self, value: V) -> dict[V, Derivation[V]]:
        """The values to work out, each after its inputs but for cycles."""
        ordered: dict[V, Derivation[V]] = {}
        seen: set[V] = set()
        waiting: list[tuple[V, Derivation[V] | None]] = [(value, None)]  # chains can be very long
        while waiting:
            current, derivation = waiting.pop()
            if derivation:
                ordered[current] = derivation
            elif current not in seen and current not in self._known:
                seen.add(current)
                derivation = self.trace(current)
                self._types[current] = derivation.type
                waiting.append((current, derivation))
                waiting += zip(derivation.inputs, repeat(None))
        return ordered

    def _solve(self, derivations: dict[V, Derivation[V]]) -> None:
        """One visit settles each value up to the first cycle, which most programs do not have."""
        known = self._known
        for value, derivation in derivations.items():
            if not all(map(known.__contains__, derivation.inputs)):
                break
            known[value] = self._derived(derivation) or anything_in(limits_of(derivation.type))
        else:
            return
        self._iterate({value: each for value, each in derivations.items() if value not in known})

    def _iterate(self, derivations: dict[V, Derivation[V]]) -> None:
        """What a loop carries starts with its first value, and only loses precision from there."""
        dependents: dict[V, list[V]] = defaultdict(list)
        for value, derivation in derivations.items():
            for source in derivation.inputs:
                dependents[source].append(value)
        known, waiting, queued = self._known, deque(derivations), set(derivations)
        while waiting:
            queued.remove(current := waiting.popleft())
            if (found := self._derived(derivations[current])) is None:
                continue
            if (earlier := known.get(current)) is not None:
                found = found.join(earlier)
            if found != earlier:
                known[current] = found
                fresh = [v for v in dict.fromkeys(dependents[current]) if v not in queued]
                waiting += fresh
                queued.update(fresh)
        for value, derivation in derivations.items():  # a cycle in a broken program
            known.setdefault(value, anything_in(limits_of(derivation.type)))

    def _derived(self, derivation: Derivation[V]) -> Integer | None:
        """None while nothing is known of an input yet."""
        type, semantics, operands, alternatives, condition, is_carried = derivation
        known = self._known
        if not semantics and not alternatives:
            return anything_in(limits_of(type))
        if condition is not None and condition not in known:
            return None
        if condition is not None and (holds := known[condition].constant) is not None:
            alternatives = [alternatives[0 if holds else 1]]
        found = [known[value] for value in alternatives if value in known]
        if semantics and all(map(known.__contains__, operands)):
            source = self._type_of(operands[0]) if operands else type
            found.append(semantics.infer([known[operand] for operand in operands], source, type))
        if not found:
            return None
        joined = reduce(Integer.join, found)
        if is_carried or not is_integer(type):
            return anything_in(limits_of(type), joined.congruence)
        return joined

    def _type_of(self, value: V) -> Type:
        if value not in self._types:
            self._types[value] = self.trace(value).type
        return self._types[value]


def integers_of_ir(known: Mapping[Value, Integer] | None = None) -> Integers[Value]:
    return Integers(trace_ir, known)


def constant_through_casts(value: Value) -> int | None:
    """As `constant_of`, but also behind signed casts. It needs no analysis of the function."""
    casts = []
    while (op := producer(value)) and (cast := op.integer()) and cast.is_cast:
        if cast.is_unsigned:
            return None
        casts.append(cast.folder(op.operands[0].type, value.type))
        value = op.operands[0]
    number = constant_of(value)
    while casts and number is not None:
        number = casts.pop()(number)
    return number


class AffineForms(Generic[V]):
    """Each value equals its form, up to the wrap-around of its type. Answers are remembered.

    An atom stands for its signed value, and a pointer for its byte address. A cast is an atom, and
    so is every value that `opens` says no to.
    """

    def __init__(self, integers: Integers[V], opens: Callable[[V], bool] = lambda _: True) -> None:
        self.integers = integers
        self._opens = opens
        self._known: dict[V, Affine[V]] = {}

    def of(self, value: V) -> Affine[V]:
        known, waiting = self._known, [(value, False)]  # no recursion: chains can be very long
        while waiting:
            current, is_ready = waiting.pop()
            if not is_ready and current in known:
                continue
            type, semantics, operands, *_ = self.integers.trace(current)
            combine = semantics.affine if semantics else None
            if is_ready:
                found = combine(*(known[operand] for operand in operands)) if combine else None
                if found is not None and len(found.terms) <= _MOST_TERMS:
                    known[current] = found.wrapped(ADDRESS_BITS)
            elif is_integer(type) and (number := self.integers.constant(current)) is not None:
                known[current] = Affine(number)
            else:
                known[current] = Affine.atom(current)
                if combine and self._opens(current):
                    waiting += [(current, True), *((operand, False) for operand in operands)]
        return known[value]
