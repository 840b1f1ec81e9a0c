"""The copies to and from a queue's slots. `dialect/tile/queues/slots.py` explains their layout."""

from collections.abc import Sequence

from compiler.analysis.strides import view_layout
from compiler.chip import BLOCK_BYTES, CoreKind, Space
from compiler.dialect.ir import Op, Value
from compiler.dialect.tile.queues.entries import ODD_SPLITS
from compiler.dialect.tile.queues.epilogue import CONVERSIONS, EPILOGUE, scale_setter
from compiler.dialect.tile.queues.links import LOWERED_ID, SCALED_ELEMENT, Direction
from compiler.dialect.tile.queues.slots import assumed_shape, split_axis
from compiler.dialect.types import (
    I8,
    I32,
    I64,
    INDEX,
    LAYOUT_NAMES,
    PartitionViewType,
    Scalar,
    TensorViewType,
    TileType,
    ViewType,
    element_of,
    scalar,
    shape_of,
)
from compiler.pipeline.vpto.queues.entries import move_tile, replace_view, tile_at
from compiler.pipeline.vpto.queues.protocol import QueueEnd, subblock
from compiler.templates.builder.buffers import View
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Index, Pointer, Size
from compiler.templates.ops.cube.geometry import Pair

_ORDERS = {name: orders for orders, name in LAYOUT_NAMES.items()}
_RECEIVERS = {None: "single_mode_vec0", 0: "dual_mode_split_m", 1: "dual_mode_split_n"}
_CONVERTED = ("f16", "bf16", "si8", "!pto.hif8", "f8E4M3FN")
_SIGNED_BYTES = 1 << 46  # in a quantisation word


def fill(t: Emitter, end: QueueEnd, number: Index) -> None:
    """Copies the pushed tile into the slot of the entry with this number."""
    tile = t.tile("tile")
    element, conversion = _conversion(t, end.setup)
    if end.is_in_gm:
        part = _part_in_gm(t, end, end.outgoing, number, tile.valid, element)
        t.builder.op("pto.tstore", src=tile.value, dst=part, **conversion)
        return
    address = _local_base(t, end, end.outgoing) + number % end.slots * end.slot_size
    shape, axis = assumed_shape(tile.type, t.op.attr("split")), split_axis(t.op.attr("split"))
    if tile.type.space is Space.ACC:
        epilogue = end.setup.attr(EPILOGUE)
        layout = epilogue.layout.removeprefix("nz2").upper() if epilogue else "ND"
        slot = tile_at(
            t, TileType(Space.VEC, shape, element, shape, *_ORDERS[layout]), address, shape
        )
        t.builder.op("pto.tmov", tile.value, slot, accToVecMode=_RECEIVERS[axis], **conversion)
        return
    if tile.type.layout not in ("ND", "NZ"):
        raise t.op.unsupported(f"of a tile laid out {tile.type.layout}, but only ND or NZ")
    rows, cols = tile.known_valid
    type = TileType(Space.MAT, shape, element, (rows, cols), *_ORDERS[tile.type.layout])
    if axis is not None:
        address += subblock(t) * tile.valid[axis] * (type.strides[axis] * element.bytes)
    if axis == 1:
        t.trap_unless_zero(tile.cols * element.bytes % BLOCK_BYTES)
    t.builder.op("pto.tmov", tile.value, tile_at(t, type, address, tile.valid))


def take(t: Emitter, end: QueueEnd, number: Index) -> None:
    """Makes the popped tile hold the entry with this number."""
    setup, base = end.setup, _local_base(t, end, end.incoming)
    if not end.is_in_gm:
        move_tile(t, base + number % end.slots * end.slot_size)
        return
    type, local_slots = t.op.tile("tile"), setup.attr("local_slot_num") or end.slots
    tile = move_tile(t, base + number % local_slots * type.bytes)
    valid = tuple(Index(t, size) for size in t.builder.op("pto.get_validshape", tile).results)
    rows, cols = (asked if n is None else n for n, asked in zip(type.valid, valid, strict=True))
    part = _part_in_gm(t, end, end.incoming, number, (rows, cols), element_of(type))
    t.builder.op("pto.tload", src=part, dst=tile)


def point_view(t: Emitter, end: QueueEnd, way: Direction, number: Index) -> None:
    """Points the op's view at this core's part of the slot of the entry with this number."""
    entry, described = t.op.operands[0], end.setup["gm_addr"]
    slot = View(t, described)
    shape = [own or its for own, its in zip(shape_of(entry.type), slot.shape, strict=True)]
    start, axis = _slot_in_gm(t, end, way, number).to(slot.element), split_axis(t.op.attr("split"))
    if end.core is CoreKind.VECTOR and axis is not None and len(shape) > 1:
        start += subblock(t) * shape[axis - 2] * slot.strides[axis - 2]
    replace_view(t, entry, _view(t, start, shape, slot.strides, view_layout(described)))


def _local_base(t: Emitter, end: QueueEnd, way: Direction) -> Size:
    is_second = way is Direction.V2C and end.setup.has("peer_local_addr")
    address = end.setup.get("peer_local_addr" if is_second else "local_addr")
    if address is None or not isinstance(address.type, Scalar):
        raise t.op.unsupported("of a tile, unless its queue has the integer address of a buffer")
    return Index(t, t.converted(address, INDEX))


def _slot_in_gm(t: Emitter, end: QueueEnd, way: Direction, number: Index) -> Pointer:
    """A queue that runs both ways has the slots that lead to the cube core behind the others."""
    memory = end.setup["gm_addr"]
    start = View(t, memory).pointer if isinstance(memory.type, ViewType) else Pointer(t, memory)
    is_second = end.setup.attr("dir_mask") == Direction.BOTH and way is Direction.V2C
    return start.to(I8) + (number % end.slots + is_second * end.slots) * end.slot_size


def _part_in_gm(
    t: Emitter, end: QueueEnd, way: Direction, number: Index, valid: Pair, element: Scalar
) -> Value:
    """The view of what `own_part` gives, for extents that are known only when the kernel runs."""
    (rows, cols), split = valid, t.op.attr("split")
    start, pitch = _slot_in_gm(t, end, way, number).to(element), cols
    if end.core is CoreKind.VECTOR and split:
        half, spare = subblock(t), int(split in ODD_SPLITS)
        if split_axis(split) == 0:
            start += half * (rows + spare) * cols
        else:
            start, pitch = start + half * (cols + spare), 2 * cols + (half * 2 - 1) * spare
    whole = _view(t, start, valid, (pitch, 1), "nd")
    sizes = [t.integer(size, INDEX) for size in valid]
    type = PartitionViewType(shape_of(whole.type), element)
    return t.builder.value(
        "pto.partition_view", whole, [t.constant(0, INDEX)] * 2, sizes, result=type
    )


def _view(
    t: Emitter, start: Pointer, shape: Sequence[Size], strides: Sequence[Size], layout: str | None
) -> Value:
    type = TensorViewType(tuple(n if isinstance(n, int) else None for n in shape), start.element)
    sizes = ([t.integer(size, INDEX) for size in each] for each in (shape, strides))
    return t.builder.value("pto.make_tensor_view", start.value, *sizes, layout=layout, result=type)


def _conversion(t: Emitter, setup: Op) -> tuple[Scalar, dict[str, object]]:
    """The element type of a pushed entry, and the parts of a copy that make the fixpipe give it."""
    element, epilogue = t.op.element("tile"), setup.attr(EPILOGUE)
    if not epilogue:
        return element, {}
    parts: dict[str, object] = {"reluPreMode": epilogue.relu}
    results = CONVERSIONS[epilogue.quant].result
    element = next(each for each in (element, *map(scalar, _CONVERTED)) if each in results)
    if name := scale_setter(epilogue):
        setter = _setter_before(t.op, name, setup)
        element = setter.attr(SCALED_ELEMENT) or element
        if setter.has("scale"):
            parts["pre_quant_scalar"] = _quantisation_word(t, setter["scale"], element)
        else:
            parts["fp"] = setter["scaling_tile"]
    return element, parts


def _setter_before(push: Op, name: str, setup: Op) -> Op:
    earlier = push.prev_op
    while isinstance(earlier, Op):
        if earlier.name == name and earlier.attr("id") == setup.attr(LOWERED_ID):
            return earlier
        earlier = earlier.prev_op
    raise push.error("invalid-queue", f"this push needs a `{name}` before it, in the same block")


def _quantisation_word(t: Emitter, scale: Value, target: Scalar) -> Value:
    bits = t.builder.value("arith.bitcast", scale, result=I32)
    word = Index(t, t.builder.value("arith.extui", bits, result=I64))
    return t.integer(word + _SIGNED_BYTES * (target.bits == 8 and target.is_signed), I64)
