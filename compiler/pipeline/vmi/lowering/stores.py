"""Stores. None writes a byte beyond the lanes that it is asked to."""

from dataclasses import replace
from functools import partial
from operator import add

from compiler.dialect.fields import vmi_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import I32, VmiMaskType, VmiVectorType
from compiler.dialect.vpto.instructions import PACKING, lanes_of, signless, unsigned
from compiler.dialect.vpto.vector.rules import register_of
from compiler.pipeline.vmi.layouts.placement import (
    CONTIGUOUS,
    bits_of,
    deinterleaved,
    distinct,
    laid_out,
    layout_of,
    own_contents,
    strided,
)
from compiler.pipeline.vmi.layouts.ports import are_adjacent, memory_layout
from compiler.pipeline.vmi.lowering.addresses import Address, as_pointer
from compiler.pipeline.vmi.lowering.conversions import low_parts
from compiler.pipeline.vmi.lowering.emitter import PartEmitter, Results, SplitValue
from compiler.pipeline.vmi.lowering.lanes import active_masks
from compiler.pipeline.vmi.lowering.loads import block_pointers
from compiler.pipeline.vmi.lowering.moves import converted, gathered, in_layout


def _run(
    emit: PartEmitter, value: SplitValue, address: Address, mask: SplitValue | None = None
) -> None:
    """Store to consecutive elements."""
    type, bits = value.type, bits_of(value.type)
    if mask and all(map(emit.is_all_on, mask.registers)):
        mask = None
    if not mask and all(distinct(lanes) == [lanes[0]] for lanes in own_contents(type)):
        for register, lanes in zip(value.registers, own_contents(type), strict=True):
            at = address.plus(emit, lanes[0] or 0)
            emit.op("pto.vsts", register, *at, emit.all_on(bits), dist=f"1PT_B{bits}")
    elif not address.is_aligned(emit):
        if mask:
            _unaligned_masked(emit, value, address, mask)
        else:
            _unaligned(emit, value, address)
    elif memory_layout(type) == deinterleaved(2) and not mask:  # `vstsx2` ignores its mask
        registers = converted(emit, value, laid_out(type, deinterleaved(2)))
        count, dist = len(registers) // 2, f"INTLV_B{bits}"
        for n, pair in enumerate(zip(registers[:count], registers[count:], strict=True)):
            at = address.plus(emit, 2 * n * lanes_of(bits))
            emit.op("pto.vstsx2", *pair, *at, emit.all_on(bits), dist=dist)
    else:
        stride = memory_layout(type).lane_stride
        for start, register, active in _in_order(emit, value, mask, stride):
            at = address.plus(emit, start)
            emit.op("pto.vsts", register, *at, active, dist=PACKING.get((bits * stride, bits)))


def _in_order(
    emit: PartEmitter, value: SplitValue, mask: SplitValue | None, stride: int
) -> list[tuple[int, Value, Value]]:
    """Each register that has lanes to store, with the number of its first lane and its mask."""
    layout = strided(stride)
    type = VmiMaskType(value.type.lanes, bits_of(value.type), layout)
    registers, found = converted(emit, value, laid_out(value.type, layout)), []
    masks = converted(emit, mask, type) if mask else [None] * len(registers)
    for register, part, lanes in zip(registers, masks, own_contents(type), strict=True):
        if not emit.is_all_off(active := emit.without_padding(part, lanes)):
            found.append((lanes[0] or 0, register, active))
    return found


def _unaligned(emit: PartEmitter, value: SplitValue, address: Address) -> None:
    pointer, stream = address.pointer(emit), emit.op("pto.init_align").result
    type = laid_out(value.type, CONTIGUOUS)
    for register, lanes in zip(converted(emit, value, type), own_contents(type), strict=True):
        count = emit.constant(len(distinct(lanes)), I32)
        store = emit.op("pto.vstus", stream, count, register, pointer, base_out=pointer.type)
        stream, pointer = store.results
    emit.op("pto.vstas", stream, pointer, emit.constant(0, I32))


def _unaligned_masked(
    emit: PartEmitter, value: SplitValue, address: Address, mask: SplitValue
) -> None:
    """Streams take no mask, so this scatters from the start of the block."""
    bits = max(bits_of(value.type), 16)  # a scatter takes bytes from every second lane
    skipped = address.past_block(emit)
    address = address._replace(offset=emit.like("arith.subi", address.offset, skipped))
    first = emit.as_integer(skipped, signless(bits))
    indices = emit.value("pto.vci", first, result=register_of(unsigned(bits)))
    for start, register, active in _in_order(emit, value, mask, bits // bits_of(value.type)):
        emit.op("pto.vscatter", register, address.plus(emit, start).pointer(emit), indices, active)


def _store(emit: PartEmitter, op: Op) -> Results:
    mask = op.get("mask")
    _run(emit, emit.held(op["value"]), Address.of(op), emit.held(mask) if mask else None)
    return []


def _interleave(emit: PartEmitter, op: Op) -> Results:
    pair, mask = [emit.held(value) for value in op.operands[:2]], op.get("mask")
    size, layout = pair[0].type.lanes, CONTIGUOUS if mask else deinterleaved(2)
    type = replace(pair[0].type, lanes=2 * size, layout=layout)
    both = SplitValue(type, gathered(emit, pair, type, lambda lane: lane % 2 * size + lane // 2))
    doubled = None
    if mask:
        wide = replace(vmi_type(mask), lanes=2 * size, layout=layout)
        doubled = SplitValue(wide, gathered(emit, [emit.held(mask)], wide, lambda lane: lane // 2))
    _run(emit, both, Address.of(op), doubled)
    return []


def _rows(emit: PartEmitter, op: Op) -> Results:
    value, address, element = emit.held(op["value"]), Address.of(op), op.element("destination")
    layout, rows = layout_of(value.type), op.attr("num_groups")
    if element.bits < bits_of(value.type):  # it stores the low byte of each lane
        stride = bits_of(value.type) // element.bits
        layout = replace(layout, lane_stride=stride) if layout.slots else strided(stride)
        narrow = VmiVectorType(value.type.lanes, element, layout)
        value = SplitValue(narrow, low_parts(emit, value.type, value.registers, narrow))
    if are_adjacent(op):
        _run(emit, value, address)
        return []
    type = replace(value.type, lanes=value.type.lanes // rows, layout=memory_layout(value.type))
    for number in range(rows):
        row = SplitValue(type, gathered(emit, [value], type, partial(add, number * type.lanes)))
        _run(emit, row, address.row(emit, op["row_stride"], number))
    return []


def _by_blocks(emit: PartEmitter, op: Op) -> Results:
    registers, masks = in_layout(emit, op["value"], CONTIGUOUS), active_masks(emit, op["mask"])
    pointers = block_pointers(emit, op, len(masks))
    for register, pointer, mask in zip(registers, pointers, masks, strict=True):
        emit.op("pto.vsstb", register, pointer, op["block_stride"], op["repeat_stride"], mask)
    return []


def _compress(emit: PartEmitter, op: Op) -> Results:
    pointer = Address.of(op).pointer(emit)
    emit.op("pto.sprclr", spr="AR")
    stream = emit.op("pto.init_align").result
    registers, masks = in_layout(emit, op["value"], CONTIGUOUS), active_masks(emit, op["mask"])
    for register, mask in zip(registers, masks, strict=True):
        source = emit.plain(register)
        squeezed = emit.op("pto.vsqz", source, mask, result=source.type).result
        stream = emit.op("pto.vstur", stream, squeezed, pointer, mode="POST_UPDATE").result
    emit.op("pto.vstar", stream, pointer)
    return []


def _scatter(emit: PartEmitter, op: Op) -> Results:
    value, offsets = emit.held(op["value"]), op["offsets"]
    bits, element = bits_of(vmi_type(offsets)), op.element("value")
    if bits != max(element.bits, 16):
        raise op.unsupported(f"of {element} by {bits}-bit indices")
    base, indices = as_pointer(emit, op["destination"]), in_layout(emit, offsets, CONTIGUOUS)
    mask = emit.held(op["mask"])
    for start, register, active in _in_order(emit, value, mask, bits // element.bits):
        emit.op("pto.vscatter", register, base, indices[start // lanes_of(bits)], active)
    return []


LOWERINGS = {
    "store masked_store": _store,
    "interleave_store vstore": _interleave,
    "group_store": _rows,
    "stride_store": _by_blocks,
    "compress_store": _compress,
    "vscatter": _scatter,
}
