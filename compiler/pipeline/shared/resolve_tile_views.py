"""Turns each slot of a multi-buffer tile, and each subview, into a tile with its own address.

A tile's strides follow from its shape, so a subview with shorter lines than its parent's cannot
become one. It is left to the back end.
"""

from compiler.analysis.allocations import Allocations
from compiler.analysis.buffers import slot_stride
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
        allocations = Allocations(function)
        for op in views:
            if op.name == "pto.subview":
                _resolve_subview(op, allocations)
            elif op.name == "pto.multi_tile_get":
                _resolve_slot(op, compilation.arch, allocations)
        if views:
            canonicalize(function)
        for op in views:
            if op.name == "pto.alloc_multi_tile" and op.parent:
                raise users(op.result)[0].unsupported("on a whole multi-buffer tile")


def _resolve_slot(op: Op, arch: Arch, allocations: Allocations) -> None:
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
    _replace(op, builder.op("pto.alloc_tile", chosen, *valid, result=tile), allocations)


def _resolve_subview(op: Op, allocations: Allocations) -> None:
    builder, whole, part = Builder.before(op), op.tile("source"), op.tile("result")
    if part.strides != whole.strides:
        return
    if not (address := _address_of(op["source"], builder, allocations)):
        return
    for offset, stride in zip(op.all("offsets"), whole.strides, strict=True):
        step = builder.constant(stride * element_of(whole).bytes, I64)
        count = builder.value("arith.index_cast", offset, result=I64)
        address = builder.value("arith.addi", address, builder.value("arith.muli", count, step))
    valid = [
        (op.get(name) or builder.constant(size)) if extent is None else None
        for name, extent, size in zip(VALID_OPERANDS, part.valid, op.attr("sizes"), strict=True)
    ]
    allocation = builder.op("pto.alloc_tile", address, *valid, result=part)
    allocation.set_attr(VIEW_SEMANTICS, StringAttr("subview"))
    _replace(op, allocation, allocations)


def _address_of(tile: Value, builder: Builder, allocations: Allocations) -> Value | None:
    """None for a tile that is handed in, whose subview is then left to the back end."""
    base = tile
    while alias := producer(base, "pto.treshape", "pto.bitcast"):
        base = alias["src"]
    if address := allocations.address(base):
        return address
    maker = producer(base, "pto.alloc_tile", "pto.declare_tile", "pto.tassign")
    if not maker or (maker.name == "pto.alloc_tile" and not maker.has("addr")):
        return None
    type: TileType = tile.type
    pointer = builder.value("pto.tile_buf_addr", tile, dst=PointerType(type.element, type.space))
    return builder.value("pto.castptr", pointer, result=I64)


def _replace(op: Op, allocation: Op, allocations: Allocations) -> None:
    allocations.replace(op.result, allocation.result)
    op.replace_with(named(allocation.result, op.result.name_hint))
