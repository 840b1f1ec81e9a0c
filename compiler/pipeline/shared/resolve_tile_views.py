"""Turns each slot of a multi-buffer tile, and each subview, into a tile with its own address."""

from dataclasses import replace

from compiler.analysis.regions import slot_stride
from compiler.chip import Arch
from compiler.dialect.attributes import StringAttr
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, functions, named, producer, users
from compiler.dialect.tile.storage.buffers import PLANNED_ADDRESSES, VALID_OPERANDS, VIEW_SEMANTICS
from compiler.dialect.types import I64, PointerType, TileType, element_of
from compiler.pipeline.cleanup.canonicalize import canonicalize
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    for function in functions(module):
        views = function.nested("pto.alloc_multi_tile", "pto.multi_tile_get", "pto.subview")
        for op in views:
            if op.name == "pto.subview":
                _resolve_subview(op)
            elif op.name == "pto.multi_tile_get":
                _resolve_slot(op, compilation.arch)
        if views:
            canonicalize(function)
        for op in views:
            if op.name == "pto.alloc_multi_tile" and op.parent:
                raise users(op.result)[0].unsupported("on a whole multi-buffer tile")


def _resolve_slot(op: Op, arch: Arch) -> None:
    buffer = producer(op["source"], "pto.alloc_multi_tile")
    if not buffer:
        raise op.unsupported("on a buffer that does not come straight from its allocation")
    builder, tile = Builder.before(op), op.tile("result")
    if buffer.has("addr"):
        stride = slot_stride(tile, arch)
        offsets = (builder.constant(slot * stride, I64) for slot in range(op["source"].type.count))
        addresses = [builder.value("arith.addi", buffer["addr"], offset) for offset in offsets]
    elif buffer.has(PLANNED_ADDRESSES):
        addresses = [builder.constant(address, I64) for address in buffer.attr(PLANNED_ADDRESSES)]
    else:
        raise buffer.error("wrong-level", "this buffer has no address yet; plan memory first")
    chosen = addresses[0]
    for slot, address in enumerate(addresses[1:], 1):
        matches = builder.value("arith.cmpi", op["slot"], builder.constant(slot), predicate="eq")
        chosen = builder.value("arith.select", matches, address, chosen)
    valid = map(buffer.get, VALID_OPERANDS)
    _replace(op, builder.op("pto.alloc_tile", chosen, *valid, result=tile))


def _resolve_subview(op: Op) -> None:
    builder, whole, part = Builder.before(op), op.tile("source"), op.tile("result")
    if not (address := _address_of(op["source"], builder)):
        return
    for offset, stride in zip(op.all("offsets"), whole.strides, strict=True):
        step = builder.constant(stride * element_of(whole).bytes, I64)
        count = builder.value("arith.index_cast", offset, result=I64)
        address = builder.value("arith.addi", address, builder.value("arith.muli", count, step))
    # A tile's strides follow from its shape, so a narrower part keeps the shape of the whole.
    tile = part if part.strides == whole.strides else replace(part, shape=whole.shape)
    valid = [
        (op.get(name) or builder.constant(size)) if extent is None else None
        for name, extent, size in zip(VALID_OPERANDS, part.valid, op.attr("sizes"), strict=True)
    ]
    allocation = builder.op("pto.alloc_tile", address, *valid, result=tile)
    allocation.set_attr(VIEW_SEMANTICS, StringAttr("subview"))
    _replace(op, allocation)


def _address_of(value: Value, builder: Builder) -> Value | None:
    """None for a tile that is handed in, whose subview is then left to the back end."""
    while alias := producer(value, "pto.treshape", "pto.bitcast"):
        value = alias["src"]
    if allocation := producer(value, "pto.alloc_tile"):
        return allocation.get("addr")
    if producer(value, "pto.declare_tile", "pto.tassign"):
        tile: TileType = value.type
        pointer = builder.value(
            "pto.tile_buf_addr", value, dst=PointerType(tile.element, tile.space)
        )
        return builder.value("pto.castptr", pointer, result=I64)
    return None


def _replace(op: Op, allocation: Op) -> None:
    op.replace_with(named(allocation.result, op.result.name_hint))
