"""Loads. One that ends inside a register reads the rest of that register's bytes too."""

from dataclasses import replace

from compiler.chip import REGISTER_BLOCKS
from compiler.dialect.fields import vector_type, vmi_type
from compiler.dialect.ir import Op, Value, constant_of
from compiler.dialect.types import I16, INDEX, VmiVectorType, lane_count, narrowed
from compiler.dialect.vpto.instructions import UNPACKING, lanes_of, unsigned
from compiler.dialect.vpto.vector.rules import register_of
from compiler.pipeline.vmi.layouts.placement import (
    CONTIGUOUS,
    bits_of,
    deinterleaved,
    distinct,
    groups_in,
    laid_out,
    layout_of,
    own_contents,
    strided,
)
from compiler.pipeline.vmi.layouts.ports import are_adjacent, loads_by_blocks, memory_layout
from compiler.pipeline.vmi.lowering.addresses import Address, as_pointer
from compiler.pipeline.vmi.lowering.emitter import PartEmitter, Results, SplitValue, width_of
from compiler.pipeline.vmi.lowering.lanes import active_before, active_masks
from compiler.pipeline.vmi.lowering.moves import (
    converted,
    from_contiguous,
    gathered,
    in_layout,
    picked,
)
from compiler.pipeline.vmi.one_to_n import Parts


def _run(emit: PartEmitter, address: Address, type: VmiVectorType) -> SplitValue:
    """Consecutive elements, in the layout nearest to that of `type` that a load can give."""
    bits, register = bits_of(type), register_of(type.element)
    is_aligned = address.is_aligned(emit)
    layout = memory_layout(type) if is_aligned else CONTIGUOUS
    step = lanes_of(bits) * layout.factor // layout.lane_stride
    starts = [address.plus(emit, start) for start in range(0, type.lanes, step)]
    if layout == deinterleaved(2):
        parts = {"low": register, "high": register, "dist": f"DINTLV_B{bits}"}
        evens, odds = zip(*(emit.results("pto.vldsx2", *at, **parts) for at in starts), strict=True)
        registers = [*evens, *odds]
    elif is_aligned:
        dist = UNPACKING.get((bits * layout.lane_stride, bits))
        registers = [emit.value("pto.vlds", *at, result=register, dist=dist) for at in starts]
    else:
        registers = [
            emit.value("pto.vldus", pointer, emit.op("pto.vldas", pointer).result, result=register)
            for pointer in (at.pointer(emit) for at in starts)
        ]
    return SplitValue(laid_out(type, layout), registers)


def _load(emit: PartEmitter, op: Op) -> Results:
    type = vector_type(op.result)
    return [converted(emit, _run(emit, Address.of(op), type), type)]


def _deinterleave(emit: PartEmitter, op: Op) -> Results:
    type = vector_type(op["low"])
    whole = VmiVectorType(2 * type.lanes, type.element, deinterleaved(2))
    both = [_run(emit, Address.of(op), whole)]
    return [
        gathered(emit, both, type, lambda lane: 2 * lane),
        gathered(emit, both, type, lambda lane: 2 * lane + 1),
    ]


def _rows(emit: PartEmitter, op: Op) -> Results:
    type, address = vector_type(op.result), Address.of(op)
    stride, rows = op["row_stride"], op.attr("num_groups")
    size = type.lanes // rows
    if loads_by_blocks(op, type) and address.is_aligned(emit):
        return [_rows_by_blocks(emit, address, constant_of(stride) or 0, type)]
    if are_adjacent(op):
        return _load(emit, op)
    row = replace(type, lanes=size, layout=memory_layout(type))
    loaded = [
        _run(emit, address.row(emit, stride, number), narrowed(row, VmiVectorType))
        for number in range(rows)
    ]
    return [gathered(emit, loaded, type, lambda lane: lane)]


def _rows_by_blocks(emit: PartEmitter, address: Address, stride: int, type: VmiVectorType) -> Parts:
    size, made = layout_of(type).factor * address.block, []
    strides = emit.constant(stride // address.block, I16), emit.constant(0, I16)
    for lanes in own_contents(type):
        row, column = divmod(lanes[0] or 0, size)
        operands = address.plus(emit, row * stride + column).pointer(emit), *strides
        mask = emit.without_padding(None, lanes)
        made.append(emit.value("pto.vsldb", *operands, mask, result=register_of(type.element)))
    return made


def _group_values(emit: PartEmitter, op: Op) -> Results:
    """One element for each group, in each of the group's lanes."""
    type, address, groups = vector_type(op.result), Address.of(op), op.attr("num_groups")
    held = groups_in(type, groups)
    if are_adjacent(op) and any(len(distinct(lanes)) > 1 for lanes in held):
        stride = layout_of(type).lane_stride
        values = _run(emit, address, VmiVectorType(groups, type.element, strided(stride)))
        return [gathered(emit, [values], type, lambda lane: lane * groups // type.lanes)]
    parts = {"result": register_of(type.element), "dist": f"BRC_B{bits_of(type)}"}
    starts = (address.row(emit, op["source_group_stride"], group) for group in range(groups))
    filled = [emit.value("pto.vlds", *at, **parts) for at in starts]
    wanted = (
        tuple(None if group is None else group * len(lanes) + at for at, group in enumerate(lanes))
        for lanes in held
    )
    return [[picked(emit, filled, lanes) for lanes in wanted]]


def block_pointers(emit: PartEmitter, op: Op, count: int) -> Parts:
    """Where each register of a load or store by block strides starts."""
    address, stride = Address.of(op), emit.as_integer(op["block_stride"], INDEX)
    return [
        address.row(emit, stride, n * REGISTER_BLOCKS * address.block).pointer(emit)
        for n in range(count)
    ]


def _by_blocks(emit: PartEmitter, op: Op) -> Results:
    masks, element = active_masks(emit, op["mask"]), op.element("result")
    strides, registers = (op["block_stride"], op["repeat_stride"]), []
    for pointer, mask in zip(block_pointers(emit, op, len(masks)), masks, strict=True):
        blocks = emit.value("pto.vsldb", pointer, *strides, mask, result=register_of(element))
        registers.append(emit.select(mask, blocks, emit.filled(0, element)))
    return [from_contiguous(emit, registers, vmi_type(op.result))]


def _indexed(emit: PartEmitter, op: Op, base: Value, indices: Parts, masks: Parts) -> Parts:
    element = op.element("result")
    if element.bits != width_of(indices[0]) or element.bits == 8 or element.is_low_precision:
        raise op.unsupported(f"of {element} by {width_of(indices[0])}-bit indices")
    name = "pto.vgather2_bc" if element.bits == 32 else "pto.vgather2"
    type, offset = register_of(element), unsigned(element.bits)
    return [
        emit.value(name, base, emit.cast(index, offset), mask, result=type)
        for index, mask in zip(indices, masks, strict=True)
    ]


def _gather(emit: PartEmitter, op: Op) -> Results:
    pairs = zip(emit.parts(op["mask"]), own_contents(vmi_type(op.result)), strict=True)
    masks = [emit.without_padding(mask, lanes) for mask, lanes in pairs]
    return [_indexed(emit, op, as_pointer(emit, op["source"]), emit.parts(op["offsets"]), masks)]


def _gather_by_bytes(emit: PartEmitter, op: Op) -> Results:
    offsets, type = op["offsets"], vector_type(op.result)
    if lane_count(offsets.type) != type.lanes:
        raise op.unsupported("with fewer offsets than lanes")
    shift = emit.constant(type.element.bytes.bit_length() - 1, I16)
    indices = [
        emit.everywhere("pto.vshrs", emit.cast(part, unsigned(width_of(part))), shift)
        for part in in_layout(emit, offsets, CONTIGUOUS)
    ]
    base, masks = as_pointer(emit, op["source"]), active_masks(emit, op["mask"])
    return [from_contiguous(emit, _indexed(emit, op, base, indices, masks), type)]


def _expand(emit: PartEmitter, op: Op) -> Results:
    type, masks = vector_type(op.result), active_masks(emit, op["mask"])
    if all(map(emit.is_all_on, masks)):
        return _load(emit, op)
    base = Address.of(op).pointer(emit)
    found = _indexed(emit, op, base, active_before(emit, masks, type.element), masks)
    others = in_layout(emit, op["passthru"], CONTIGUOUS)
    return [from_contiguous(emit, list(map(emit.select, masks, found, others)), type)]


LOWERINGS = {
    "load": _load,
    "deinterleave_load": _deinterleave,
    "group_load": _rows,
    "group_slot_load group_broadcast_load": _group_values,
    "stride_load": _by_blocks,
    "vgather": _gather,
    "vgatherb": _gather_by_bytes,
    "expand_load": _expand,
}
