"""Finds offsets and addresses that are sure to miss the unit in which the hardware takes them.

`Integers.is_multiple` proves that a value is aligned. This proves that it is not, in some iteration
or on some path. What neither proves has to be checked when the kernel runs.
"""

from itertools import takewhile
from math import gcd
from operator import or_

from compiler.analysis.integers import Integers
from compiler.analysis.propagation import answers_to, propagate
from compiler.analysis.strides import storage_shapes, strides_of, viewed_tile
from compiler.analysis.value_flow import loop_counted_by
from compiler.chip import BLOCK_BYTES
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.views import Slices
from compiler.dialect.ir import Op, Value, producer
from compiler.dialect.types import element_of

_MOST_CASTS = 8  # that are looked through, one behind the other


def remainders(
    value: Value, unit: int, user: Op, integers: Integers[Value], casts: int = _MOST_CASTS
) -> set[int]:
    """Some remainders, modulo `unit`, that the value is sure to have when `user` runs."""
    form = integers.affine(value)
    found = {form.constant % unit}
    for atom, factor in form.terms.items():
        congruence, op = integers.of(atom).congruence, producer(atom)
        if factor * congruence.modulus % unit == 0:
            members = {congruence.remainder}
        elif op and op.is_integer_cast and casts:
            members = remainders(op.operands[0], unit, user, integers, casts - 1)
        else:
            members = set(_first_counts(atom, user, integers))
        if len(found) > 1 and len(members) > 1:  # two terms that vary may cancel
            return set()
        found = {(past + factor * member) % unit for past in found for member in members}
    return found


def _first_counts(value: Value, user: Op, integers: Integers[Value]) -> range:
    """The first two values of a loop's counter, if no branch keeps `user` from seeing them."""
    if loop := loop_counted_by(value):
        lower, upper, step = map(integers.constant, CountedLoop.bounds(loop))
        between = takewhile(lambda op: op is not loop, user.ancestors())
        always_runs = all(isinstance(op.spec.flow, CountedLoop) for op in between)
        if always_runs and lower is not None and upper is not None and step:
            return range(lower, upper, step)[:2]
    return range(0)


def misalignments(tile: Value, integers: Integers[Value]) -> frozenset[int]:
    """Some numbers of bytes by which a tile is sure to start past a block, each on some path."""

    def derive(value: Value, inherited: frozenset[int] | None) -> frozenset[int]:
        op, found = producer(value), inherited or frozenset()
        if op and op.has("addr"):
            return frozenset(remainders(op["addr"], BLOCK_BYTES, op, integers))
        if op and found and isinstance(view := op.spec.view, Slices):
            strides = strides_of(op.tile(view.source), min(storage_shapes(value)))
            for offset, stride in zip(op.all(view.offsets), strides, strict=True):
                if step := stride * element_of(value.type).bytes % BLOCK_BYTES:
                    period = BLOCK_BYTES // gcd(step, BLOCK_BYTES)
                    counts = remainders(offset, period, op, integers)
                    found = frozenset((at + n * step) % BLOCK_BYTES for at in found for n in counts)
        return found

    return propagate(tile, answers_to(misalignments), viewed_tile, derive, or_)
