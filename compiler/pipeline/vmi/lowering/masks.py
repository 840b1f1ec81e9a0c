"""Ops that make masks."""

from collections.abc import Callable

from compiler.dialect.ir import Op, Value, constant_of
from compiler.dialect.types import I32, VmiMaskType, narrowed
from compiler.dialect.vmi.layouts import register_count
from compiler.pipeline.vmi.layouts.placement import CONTIGUOUS, lane_bits, own_contents
from compiler.pipeline.vmi.lowering.emitter import PartEmitter, Results, SplitValue
from compiler.pipeline.vmi.lowering.moves import gathered


def _known(emit: PartEmitter, type: VmiMaskType, is_on: Callable[[int], bool]) -> Results:
    masks = ([lane is not None and is_on(lane) for lane in lanes] for lanes in own_contents(type))
    return [list(map(emit.mask, masks))]


def _constant(emit: PartEmitter, op: Op) -> Results:
    listed = op.attr("value")
    return _known(
        emit, narrowed(op.result.type, VmiMaskType), lambda lane: bool(listed[lane % len(listed)])
    )


def _first_lanes(emit: PartEmitter, op: Op) -> Results:
    type, (active,) = narrowed(op.result.type, VmiMaskType), op.operands
    size = op.attr("group_size") or type.lanes
    if (count := constant_of(active)) is not None:
        return _known(emit, type, lambda lane: lane % size < count)
    group = _prefix(emit, active, VmiMaskType(size, lane_bits(type), CONTIGUOUS))
    return [gathered(emit, [group], type, lambda lane: lane % size)]


def _prefix(emit: PartEmitter, active: Value, type: VmiMaskType) -> SplitValue:
    # `plt` counts in 32 bits, without a sign.
    active = emit.like("arith.maxsi", active, emit.constant(0))
    active = emit.like("arith.minsi", active, emit.constant(type.lanes))
    left, registers = emit.as_integer(active, I32), []
    for _ in range(register_count(type)):
        mask, left = emit.results(f"pto.plt_b{type.bits}", left)
        registers.append(mask)
    return SplitValue(type, registers)


LOWERINGS = {"constant_mask": _constant, "create_mask create_group_mask": _first_lanes}
