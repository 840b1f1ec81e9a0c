"""The values that an integer can take: constants folded, and loop counters bounded.

It works on the IR, and through another `Trace` on a program as it is being typed.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from compiler.analysis import integers
from compiler.dialect.fields import Fields
from compiler.dialect.ir import Value, owner, producer
from compiler.dialect.spec import Counterpart
from compiler.dialect.types import I64, Scalar
from compiler.rounding import ceil_div

V = TypeVar("V")


class Range(NamedTuple):
    """Both ends are included, read as signed (an `i1` as 0 or 1). Values between may not occur."""

    low: int
    high: int

    @property
    def constant(self) -> int | None:
        return self.low if self.low == self.high else None


def full_range(type: Scalar) -> Range:
    half = 1 << (max(type.bits, 1) - 1)
    return Range(0, 1) if type.bits == 1 else Range(-half, half - 1)


class Source(NamedTuple, Generic[V]):
    """Where a value comes from: the result or block argument `position` of `op`."""

    type: Any
    op: Fields[Any] | None = None
    operands: Sequence[V] = ()
    position: int = 0
    is_argument: bool = False


Trace = Callable[[V], Source[V]]


def trace_ir(value: Value) -> Source[Value]:
    op = owner(value)
    index = getattr(value, "index", 0)
    return Source(value.type, op, op.operands if op else (), index, producer(value) is None)


class Ranges(Generic[V]):
    """Answers are remembered: make a new one after changing how a value is computed."""

    def __init__(self, trace: Trace[V]) -> None:
        self._trace = trace
        self._known: dict[V, Range] = {}

    def constant(self, value: V) -> int | None:
        return self.of(value).constant

    def bounded(self, value: V) -> Range | None:
        """Its range, where more is known than its type says."""
        found, type = self.of(value), self._trace(value).type
        return found if isinstance(type, Scalar) and found != full_range(type) else None

    def of(self, value: V) -> Range:
        known, waiting = self._known, [(value, False)]  # no recursion: chains can be very long
        while waiting:
            current, is_ready = waiting.pop()
            if is_ready or current not in known:
                source = self._trace(current)
                inputs = _inputs(source)
                if is_ready:
                    known[current] = _range(source, [known[operand] for operand in inputs])
                else:
                    known[current] = _anything(source)  # ends a cycle in a broken program
                    waiting += [(current, True), *((operand, False) for operand in inputs)]
        return known[value]


def ir_ranges() -> Ranges[Value]:
    return Ranges(trace_ir)


def _anything(source: Source[V]) -> Range:
    return full_range(source.type if isinstance(source.type, Scalar) else I64)


def _as_standard(op: Fields[Any]) -> Counterpart:
    """The editor still sees the scalar `pto` ops that the IR has as `arith` ops."""
    return (op.spec.level == "scalar" and op.counterpart()) or Counterpart(op.spec.name)


def _inputs(source: Source[V]) -> Sequence[V]:
    name = _as_standard(source.op).name if source.op else ""
    if source.is_argument:
        return source.operands[:3] if name == "scf.for" and source.position == 0 else ()
    return source.operands if name.startswith("arith.") else ()


_MOST_BLOCKS = 2**31 - 1
_QUERIES = {
    "pto.get_block_idx": Range(0, _MOST_BLOCKS),
    "pto.get_block_num": Range(1, _MOST_BLOCKS),
    "pto.get_subblock_idx": Range(0, 1),
}


def _range(source: Source[V], inputs: Sequence[Range]) -> Range:
    anything, op = _anything(source), source.op
    if op is None or not integers.is_integer(source.type):
        return anything
    name, _, changed = _as_standard(op)
    found: Range | None = None
    if source.is_argument:
        found = counter_range(*inputs) if inputs else None
    elif name == "arith.constant":
        found = Range(op.attr("value"), op.attr("value"))
    elif name in _QUERIES:
        found = _QUERIES[name]
    elif name == "arith.select":
        arms = {0: inputs[2:], 1: inputs[1:2], None: inputs[1:]}[inputs[0].constant]
        found = Range(min(arm.low for arm in arms), max(arm.high for arm in arms))
    elif name == "arith.cmpi":
        found = _comparison(
            str(changed.get("predicate") or op.attr("predicate")), inputs, op["lhs"].type
        )
    elif inputs:
        first = op.get("lhs") or op.get("input") or op.get("operand") or op.get("src")
        found = _arithmetic(name, inputs, first.type, source.type) if first else None
    # What may wrap around can be anything.
    return found if found and anything.low <= found.low <= found.high <= anything.high else anything


def counter_range(lower: Range, upper: Range, step: Range) -> Range | None:
    """The values of a loop's counter; None if the loop never runs."""
    last = upper.high - 1
    if lower.constant is not None and step.constant and step.constant > 0:
        last -= (last - lower.low) % step.constant
    return Range(lower.low, last) if last >= lower.low else None


def _comparison(predicate: str, inputs: Sequence[Range], type: Scalar) -> Range | None:
    lhs, rhs = inputs
    if lhs.constant is None or rhs.constant is None:
        overlap = lhs.low <= rhs.high and rhs.low <= lhs.high
        signs_matter = type.bits == 1 or (predicate[0] == "u" and min(lhs.low, rhs.low) < 0)
        if signs_matter or (predicate in ("eq", "ne") and overlap):
            return None
    corners = [int(integers.compare(predicate, a, b, type)) for a in lhs for b in rhs]
    return Range(min(corners), max(corners))


# In each operand these rise or fall steadily, so their extremes are at the corners.
_MONOTONIC: dict[str, Callable[[int, int], int]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.maxsi": max,
    "arith.minsi": min,
}
_MONOTONIC_IF_RHS_POSITIVE: dict[str, Callable[[int, int], int]] = {
    "arith.divsi": integers.truncated,
    "arith.floordivsi": operator.floordiv,
    "arith.ceildivsi": ceil_div,
    "arith.shli": lambda a, b: a << min(b, 64),
    "arith.shrsi": operator.rshift,
}
# Where no operand is negative, these compute what their signed twins do.
_SIGNED_TWINS = {
    **{f"arith.{op}ui": f"arith.{op}si" for op in ("div", "ceildiv", "rem", "shr", "max", "min")},
    "arith.extui": "arith.extsi",
    "arith.index_castui": "arith.index_cast",
}


def _arithmetic(name: str, inputs: Sequence[Range], source: Any, type: Scalar) -> Range | None:
    if not isinstance(source, Scalar):
        return None
    if all(found.constant is not None for found in inputs):
        value = integers.evaluate(name, [found.low for found in inputs], source, type)
        return None if value is None else Range(value, value)
    if source.bits == 1:
        return inputs[0] if name in ("arith.extui", "arith.index_castui") else None
    if all(found.low >= 0 for found in inputs):
        name = _SIGNED_TWINS.get(name, name)
    if name in ("arith.extsi", "arith.trunci", "arith.index_cast"):
        return inputs[0]
    lhs, rhs = inputs[0], inputs[-1]
    if compute := _MONOTONIC.get(name) or (rhs.low > 0 and _MONOTONIC_IF_RHS_POSITIVE.get(name)):
        corners = [compute(a, b) for a in lhs for b in rhs]
        return Range(min(corners), max(corners))
    if name == "arith.remsi" and rhs.low > 0:
        return Range(max(min(lhs.low, 0), 1 - rhs.high), min(max(lhs.high, 0), rhs.high - 1))
    if name == "arith.remui" and rhs.low > 0:
        return Range(0, rhs.high - 1)
    if name == "arith.andi" and (masks := [found.high for found in inputs if found.low >= 0]):
        return Range(0, min(masks))
    return None


def constant_of(value: Value | None) -> int | None:
    """The integer that `value` is, where it comes straight from `arith.constant`."""
    op = producer(value, "arith.constant") if value else None
    number = op.attr("value") if op else None
    return number if isinstance(number, int) else None
