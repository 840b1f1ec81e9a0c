"""Ops that fill vectors, and ops that move lanes."""

from collections.abc import Callable
from dataclasses import replace

from compiler.dialect.attributes import DenseAttr, FloatAttr
from compiler.dialect.fields import scalar_type, vector_type, vmi_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import (
    Scalar,
    VmiMaskType,
    VmiVectorType,
    as_vmi,
    element_of,
    lane_count,
)
from compiler.dialect.vmi.layouts import register_count
from compiler.dialect.vpto.instructions import lanes_of, signed, signless, unsigned
from compiler.dialect.vpto.vector.rules import register_of
from compiler.pipeline.vmi.layouts.placement import (
    CONTIGUOUS,
    bits_of,
    laid_out,
    layout_of,
    looked_up,
    own_contents,
)
from compiler.pipeline.vmi.lowering.constants import numbers
from compiler.pipeline.vmi.lowering.emitter import PartEmitter, Results, SplitValue, data_operands
from compiler.pipeline.vmi.lowering.moves import converted, from_contiguous, gathered, in_layout
from compiler.pipeline.vmi.one_to_n import Parts


def _constant(emit: PartEmitter, op: Op) -> Results:
    items, type = op.attribute("value", DenseAttr).items, vmi_type(op.result)
    bits = [item.bits if isinstance(item, FloatAttr) else item.value for item in items]
    table = bits * (type.lanes // len(bits))  # a splat lists one item
    return [[numbers(emit, looked_up(lanes, table)) for lanes in own_contents(type)]]


def _broadcast(emit: PartEmitter, op: Op) -> Results:
    value, type = op["value"], vector_type(op.result)
    if isinstance(value.type, Scalar):
        return [[emit.splat(value, type.element)] * register_count(type)]
    size = type.lanes // op.lanes("value")
    return [gathered(emit, [emit.held(value)], type, lambda lane: lane // size)]


def _ramp(emit: PartEmitter, op: Op) -> Results:
    type, base, order = vector_type(op.result), op["base"], op.attr("order")
    size, width = type.lanes // (op.attr("group") or 1), lanes_of(bits_of(type))

    def counting_from(distance: int) -> Value:
        start = base
        if scalar_type(base).is_float and distance:
            start = emit.like("arith.addf", base, emit.constant(distance, scalar_type(base)))
        elif scalar_type(base).is_signless:
            start = emit.plus(base, distance)
        made = emit.value("pto.vci", start, order=order, result=register_of(type.element))
        if distance and start is base:  # `arith` does not add integers that have a sign
            step = emit.constant(distance, signless(scalar_type(base).bits))
            return emit.everywhere("pto.vadds", made, step)
        return made

    registers = [counting_from(-at if order == "DESC" else at) for at in range(0, size, width)]
    group = SplitValue(as_vmi(replace(type, lanes=size, layout=CONTIGUOUS)), registers)
    return [gathered(emit, [group], type, lambda lane: lane % size)]


def _change_layout(emit: PartEmitter, op: Op) -> Results:
    return [converted(emit, emit.held(op["source"]), vmi_type(op.result))]


def _pack(emit: PartEmitter, op: Op) -> Results:
    return [op.operands]


def _unpack(emit: PartEmitter, op: Op) -> Results:
    return [[part] for part in emit.parts(op["source"])]


def _shuffle(emit: PartEmitter, op: Op) -> Results:
    indices = op.attr("indices")
    return [
        gathered(emit, [emit.held(op["source"])], vmi_type(op.result), lambda lane: indices[lane])
    ]


def _interleave(emit: PartEmitter, op: Op) -> Results:
    """The operands take turns to give a lane, and the results share that stream in order."""
    inputs = list(map(emit.held, data_operands(op)))
    count, size = len(inputs), inputs[0].type.lanes

    def part(result: Value, start: int) -> Parts:
        def source_lane(lane: int) -> int:
            within, turn = divmod(start + lane, count)
            return turn * size + within

        return gathered(emit, inputs, vmi_type(result), source_lane)

    return [
        part(result, index * lane_count(result.type)) for index, result in enumerate(op.results)
    ]


def _deinterleave(emit: PartEmitter, op: Op) -> Results:
    """The operands, in order, make one stream, from which the results take lanes in turn."""
    inputs, count = list(map(emit.held, data_operands(op))), len(op.results)

    def part(result: Value, turn: int) -> Parts:
        return gathered(emit, inputs, vmi_type(result), lambda lane: lane * count + turn)

    return [part(result, turn) for turn, result in enumerate(op.results)]


def _zeroing(move: Callable[[PartEmitter, Op], Results]) -> Callable[[PartEmitter, Op], Results]:
    """The instructions take no mask, so each result's inactive lanes are cleared afterwards."""

    def cleared(emit: PartEmitter, mask: SplitValue, type: VmiVectorType, parts: Parts) -> Parts:
        if all(map(emit.is_all_on, mask.registers)):
            return parts
        masks = converted(emit, mask, VmiMaskType(type.lanes, type.element.bits, type.layout))
        zero = emit.filled(0, type.element)
        return [emit.select(on, part, zero) for on, part in zip(masks, parts, strict=True)]

    def lower(emit: PartEmitter, op: Op) -> Results:
        moved = zip(op.results, move(emit, op), strict=True)
        return [cleared(emit, emit.held(op["mask"]), vector_type(to), parts) for to, parts in moved]

    return lower


def _select_lanes(emit: PartEmitter, op: Op) -> Results:
    bits = bits_of(vmi_type(op.result))
    width, element = lanes_of(bits), unsigned(bits)
    # An index cannot name a lane beyond its own range.
    first, *others = map(emit.plain, in_layout(emit, op["source"], CONTIGUOUS)[: 2**bits // width])
    made = []
    for part in in_layout(emit, op["index"], layout_of(vmi_type(op.result))):
        index = emit.cast(part, element)
        lane = index
        if others:
            lane = emit.everywhere("pto.vand", index, emit.filled(width - 1, element))
        found = emit.like("pto.vselr", first, lane)
        for number, source in enumerate(others, 1):
            reaches = emit.compare(index, "ge", emit.filled(number * width, element))
            found = emit.select(reaches, emit.like("pto.vselr", source, lane), found)
        made.append(found)
    return [made]


def active_masks(emit: PartEmitter, mask: Value) -> Parts:
    """A mask in contiguous registers, with the lanes beyond its end off."""
    held = own_contents(laid_out(vmi_type(mask), CONTIGUOUS))
    pairs = zip(in_layout(emit, mask, CONTIGUOUS), held, strict=True)
    return [emit.without_padding(register, lanes) for register, lanes in pairs]


def active_before(emit: PartEmitter, masks: Parts, element: Scalar) -> Parts:
    """For each lane, how many active lanes come before it."""
    counter = signed(element.bits)
    made, earlier = [], None
    for mask in masks:
        counts = emit.like("pto.vusqz", emit.filled(0, counter), mask)
        made.append(emit.everywhere("pto.vadd", counts, earlier) if earlier else counts)
        one_more = emit.everywhere("pto.vadd", made[-1], emit.filled(1, counter))
        with_own = emit.select(mask, one_more, made[-1])
        earlier = emit.everywhere("pto.vdup", with_own, position="HIGHEST")
    return made


def _active_prefix(emit: PartEmitter, op: Op) -> Results:
    counts = active_before(emit, active_masks(emit, op["mask"]), op.element("result"))
    return [from_contiguous(emit, counts, vmi_type(op.result))]


def _compress(emit: PartEmitter, op: Op) -> Results:
    """Squeezes each register, and moves that up by the number of active lanes before it."""
    type, masks = vector_type(op.result), active_masks(emit, op["mask"])
    bits = bits_of(type)
    if type.lanes > 2**bits:
        raise op.unsupported(f"on more than {2**bits} lanes of {type.element}")
    width, element = lanes_of(bits), unsigned(bits)
    sources = (emit.plain(part) for part in in_layout(emit, op["source"], CONTIGUOUS))
    squeezed = [emit.like("pto.vsqz", *pair) for pair in zip(sources, masks, strict=True)]
    made = [squeezed[0]] + [emit.filled(0, element_of(squeezed[0].type))] * (len(masks) - 1)
    for number, before in list(enumerate(active_before(emit, masks, element)))[1:]:
        start = emit.everywhere("pto.vdup", emit.cast(before, element), position="LOWEST")
        for target in range(number + 1):
            lanes = numbers(emit, tuple(range(target * width, (target + 1) * width)))
            index = emit.everywhere("pto.vsub", lanes, start)
            inside = emit.everywhere("pto.vand", index, emit.filled(width - 1, element))
            moved = emit.like("pto.vselr", squeezed[number], inside)
            made[target] = emit.select(emit.compare(index, "eq", inside), moved, made[target])
    return [from_contiguous(emit, made, type)]


LOWERINGS = {
    "constant": _constant,
    "vbrc": _broadcast,
    "vci": _ramp,
    "ensure_layout ensure_mask_layout ensure_mask_granularity": _change_layout,
    "pack": _pack,
    "unpack": _unpack,
    "shuffle": _shuffle,
    "vintlv": _zeroing(_interleave),
    "vdintlv": _zeroing(_deinterleave),
    "channel_merge": _interleave,
    "channel_split": _deinterleave,
    "vselr": _select_lanes,
    "active_prefix_index": _active_prefix,
    "compress": _compress,
}
