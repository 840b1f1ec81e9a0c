"""The largest power of two that is sure to divide an integer, or the address of a pointer or tile.

What cannot be followed has the divisor 1. Powers of two survive wrapping around, so the answers
hold for integers of any width.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import gcd, prod
from typing import NamedTuple

from compiler.analysis.aliasing import merged_in
from compiler.analysis.ranges import constant_of
from compiler.chip import BLOCK_BYTES
from compiler.dialect.ir import Op, Value, owner, producer, users
from compiler.dialect.types import TileType, element_of

_LARGEST = 1 << 64  # stands for the divisor of zero


class _Rule(NamedTuple):
    """How a value's divisor follows from those of its inputs."""

    inputs: Sequence[Value] = ()
    combine: Callable[..., int] = gcd


def _fixed(number: int) -> _Rule:
    return _Rule((), lambda: number)


# The result is one of the operands, or a sum of their multiples.
_COMMON = {
    f"arith.{name}"
    for name in "addi subi ori xori remsi remui minsi minui maxsi maxui "
    "index_cast index_castui extsi extui trunci".split()
} | {"pto.castptr", "pto.ptrtoint", "pto.inttoptr", "pto.tile_buf_addr"}


class Divisors:
    """Answers are remembered, and `known` gives some in advance."""

    def __init__(self, known: Mapping[Value, int] | None = None) -> None:
        self._known = dict(known or {})

    def is_multiple(self, value: Value, unit: int) -> bool:
        return self.of(value) % unit == 0

    def of(self, value: Value) -> int:
        known, waiting = self._known, [value]
        rules: dict[Value, _Rule] = {}
        dependents: defaultdict[Value, list[Value]] = defaultdict(list)
        while waiting:
            if (current := waiting.pop()) not in known:
                # What a loop carries starts at the best answer, which only falls from there.
                known[current], rules[current] = _LARGEST, _rule(current)
                for source in rules[current].inputs:
                    dependents[source].append(current)
                    waiting.append(source)
        waiting = list(rules)
        while waiting:
            inputs, combine = rules[current := waiting.pop()]
            found = gcd(combine(*(known[source] for source in inputs)), known[current])
            if found != known[current]:
                known[current] = found
                waiting += dependents[current]
        return known[value]


def _rule(value: Value) -> _Rule:
    op = owner(value)
    if op.name == "scf.for" and value is op.body.args[0]:
        return _Rule([op["lower"], op["step"]])
    if isinstance(value.type, TileType):
        placed = _tile_rule(value)
        moves = [user["addr"] for user in users(value) if user.name == "pto.tassign"]
        count = len(placed.inputs)
        return _Rule(
            [*placed.inputs, *moves],
            lambda *found: gcd(placed.combine(*found[:count]), *found[count:]),
        )
    if sources := _merged(value):
        return _Rule(sources)
    return _result_rule(op) if producer(value) else _fixed(1)


def _merged(value: Value) -> list[Value]:
    op = owner(value)
    is_structured = op.name.startswith("scf.") or op.name == "arith.select"
    return merged_in(value) if is_structured else []


def _result_rule(op: Op) -> _Rule:
    if op.name in _COMMON:
        return _Rule(op.operands)
    match op.name:
        case "arith.constant" if (number := constant_of(op.result)) is not None:
            return _fixed(number)
        case "arith.muli":
            return _Rule(op.operands, lambda *factors: prod(factors))
        case "arith.andi":
            return _Rule(op.operands, max)
        case "arith.shli":
            shift = min(max(constant_of(op["rhs"]) or 0, 0), 64)
            return _Rule([op["lhs"]], lambda found: found << shift)
        case "pto.addptr":
            size = element_of(op.result.type).bytes
            return _Rule(op.operands, lambda start, offset: gcd(start, offset * size))
    return _fixed(1)


def _tile_rule(tile: Value) -> _Rule:
    """Where the tile starts before any `pto.tassign` moves it."""
    op = owner(tile)
    if sources := _merged(tile):
        return _Rule(sources)
    if op.name == "pto.subview":
        # The source may have the strides of a larger tile, but lines are always whole blocks.
        size = element_of(tile.type).bytes
        steps = [gcd(stride * size, BLOCK_BYTES) for stride in op.tile("source").strides]
        return _Rule(
            [op["source"], *op.all("offsets")],
            lambda start, row, col: gcd(start, row * steps[0], col * steps[1]),
        )
    if op.name in ("pto.treshape", "pto.bitcast", "pto.tassign"):
        return _Rule(op.operands[:1])
    # The planner, a queue and a function's caller all place a tile at a block.
    return _Rule([op["addr"]]) if producer(tile) and op.has("addr") else _fixed(BLOCK_BYTES)
