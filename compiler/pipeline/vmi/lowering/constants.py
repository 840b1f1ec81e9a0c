"""Computes registers of constants, since no instruction takes a vector as an immediate."""

from collections.abc import Iterator
from functools import partial, reduce

from compiler.dialect.ir import Value
from compiler.dialect.types import I16
from compiler.dialect.vpto.instructions import signless, unsigned
from compiler.dialect.vpto.vector.rules import register_of
from compiler.pipeline.vmi.layouts.placement import Lanes, distinct
from compiler.pipeline.vmi.lowering.emitter import PartEmitter, width_for


def numbers(emit: PartEmitter, wanted: Lanes) -> Value:
    """A register of unsigned integers, whose width follows from the number of lanes."""
    bits, values = width_for(len(wanted)), distinct(wanted)
    element = unsigned(bits)
    if len(values) > 1 and (formula := _by_lane_number(wanted)):
        start, weights = formula
        terms = (_term(emit, bits, *field) for field in _fields(weights))
        total = reduce(partial(emit.everywhere, "pto.vadd"), terms)
        if start == 0:
            return total
        return emit.everywhere("pto.vadds", total, emit.constant(start, signless(bits)))
    made = emit.filled(values[0] if values else 0, element)
    for value in values[1:]:
        lanes = emit.mask([number == value for number in wanted])
        made = emit.select(lanes, emit.filled(value, element), made)
    return made


def _by_lane_number(wanted: Lanes) -> tuple[int, list[int]] | None:
    """A start, and what each bit of a lane's number adds to it, if that gives the wanted values."""
    known = {lane: number for lane, number in enumerate(wanted) if number is not None}
    weights = [0]
    for bit in (1 << shift for shift in range(len(wanted).bit_length() - 1)):
        steps = (
            known[lane | bit] - known[lane]
            for lane in known
            if not lane & bit and lane | bit in known
        )
        weights.append(next(steps, 2 * weights[-1]))
    del weights[0]
    starts = {
        number - sum(weight for shift, weight in enumerate(weights) if lane >> shift & 1)
        for lane, number in known.items()
    }
    return (starts.pop(), weights) if len(starts) == 1 else None


def _fields(weights: list[int]) -> Iterator[tuple[int, int | None, int]]:
    """Runs of bits whose weights double: the lowest, how many (None for all), and its weight."""
    low = 0
    for end in range(1, len(weights) + 1):
        if end == len(weights) or weights[end] != 2 * weights[end - 1]:
            if weights[low]:
                yield low, end - low if end < len(weights) else None, weights[low]
            low = end


def _term(emit: PartEmitter, bits: int, low: int, count: int | None, weight: int) -> Value:
    """`weight` times the field of `count` bits at bit `low` of each lane's number."""
    element = unsigned(bits)
    made = emit.value("pto.vci", emit.constant(0, signless(bits)), result=register_of(element))
    if low:
        made = emit.everywhere("pto.vshrs", made, emit.constant(low, I16))
    if count:
        made = emit.everywhere("pto.vand", made, emit.filled(2**count - 1, element))
    if weight == 1:
        return made
    if weight > 0 and weight.bit_count() == 1:
        return emit.everywhere("pto.vshls", made, emit.constant(weight.bit_length() - 1, I16))
    if bits > 8:
        return emit.everywhere("pto.vmuls", made, emit.constant(weight, signless(bits)))
    product = emit.filled(0, element)  # nothing multiplies bytes
    for shift in range(8):
        if weight >> shift & 1:
            shifted = _term(emit, bits, low, count, 1 << shift)
            product = emit.everywhere("pto.vadd", product, shifted)
    return product
