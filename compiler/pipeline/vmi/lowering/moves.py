"""Moves lanes between registers: every layout change and rearrangement comes down to this."""

from collections.abc import Callable, Sequence

from compiler.dialect.fields import vmi_type
from compiler.dialect.ir import Value
from compiler.dialect.types import MaskType, VmiLayout, VmiMaskType
from compiler.dialect.vmi.layouts import VmiType
from compiler.dialect.vpto.instructions import lanes_of, unsigned
from compiler.pipeline.vmi.layouts.placement import (
    CONTIGUOUS,
    Lanes,
    contents,
    distinct,
    laid_out,
    lane_bits,
    positions,
)
from compiler.pipeline.vmi.layouts.shuffles import Plan, plan, sources_of
from compiler.pipeline.vmi.lowering.constants import numbers
from compiler.pipeline.vmi.lowering.emitter import PartEmitter, SplitValue, part_type, width_of
from compiler.pipeline.vmi.one_to_n import Parts


def converted(emit: PartEmitter, value: SplitValue, type: VmiType) -> Parts:
    """The same lanes in the registers of another layout or granularity."""
    if value.type == type:
        return value.registers
    return gathered(emit, [value], type, lambda lane: lane)


def in_layout(emit: PartEmitter, value: Value, layout: VmiLayout) -> Parts:
    return converted(emit, emit.held(value), laid_out(vmi_type(value), layout))


def from_contiguous(emit: PartEmitter, registers: Parts, type: VmiType) -> Parts:
    return converted(emit, SplitValue(laid_out(type, CONTIGUOUS), registers), type)


def gathered(
    emit: PartEmitter,
    values: Sequence[SplitValue],
    type: VmiType,
    source_lane: Callable[[int], int],
) -> Parts:
    """A value whose lanes are taken from the equally long `values`, numbered through."""
    bits = min(lane_bits(type), *(lane_bits(value.type) for value in values))
    registers: list[Value] = []
    tables = []
    for value in values:
        tables.append((len(registers) * lanes_of(bits), positions(value.type, bits)))
        registers += value.registers

    def position(lane: int) -> int:
        number, within = divmod(source_lane(lane), values[0].type.lanes)
        start, places = tables[number]
        return start + places[within]

    if isinstance(type, VmiMaskType):
        registers = [emit.cast(register, MaskType(bits)) for register in registers]
    wanted = (
        tuple(None if lane is None else position(lane) for lane in lanes)
        for lanes in contents(type, bits)
    )
    return [emit.cast(picked(emit, registers, lanes), part_type(type)) for lanes in wanted]


def picked(emit: PartEmitter, registers: Parts, wanted: Lanes) -> Value:
    """A register with the wanted position of `registers` in each lane."""
    if (steps := plan(wanted)) is not None:
        return _follow(emit, registers, steps)
    if isinstance(registers[0].type, MaskType):
        return _picked_mask(emit, registers, wanted)
    width, made = len(wanted), None
    for source in sources_of(wanted):
        lanes = tuple(None if at is None or at // width != source else at % width for at in wanted)
        moved = _within(emit, emit.plain(registers[source]), lanes)
        made = emit.select(emit.without_padding(None, lanes), moved, made) if made else moved
    assert made
    return made


def _follow(emit: PartEmitter, registers: Parts, step: Plan) -> Value:
    if isinstance(step, int):
        return registers[step]
    lhs = emit.plain(_follow(emit, registers, step.lhs))
    rhs = emit.cast(_follow(emit, registers, step.rhs), lhs.type)
    is_mask = isinstance(lhs.type, MaskType)
    name = f"pto.p{step.name}_b{width_of(lhs)}" if is_mask else f"pto.v{step.name}"
    return emit.results(name, lhs, rhs, low=lhs.type, high=lhs.type)[step.half]


def _within(emit: PartEmitter, register: Value, wanted: Lanes) -> Value:
    if all(at in (None, lane) for lane, at in enumerate(wanted)):
        return register
    if distinct(wanted) == [0]:
        return emit.everywhere("pto.vdup", register, position="LOWEST")
    return emit.like("pto.vselr", register, numbers(emit, wanted))


def _picked_mask(emit: PartEmitter, masks: Parts, wanted: Lanes) -> Value:
    """Masks have no instruction that picks by index, so they travel as ones and zeros."""
    bits = width_of(masks[0])
    one, zero = (emit.filled(number, unsigned(bits)) for number in (1, 0))
    needed = sources_of(wanted)
    vectors = [
        emit.select(mask, one, zero) if n in needed else zero for n, mask in enumerate(masks)
    ]
    return emit.compare(picked(emit, vectors, wanted), "ne", zero)
