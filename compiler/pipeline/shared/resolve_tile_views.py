"""Turns each slot of a multi-buffer tile, and each subview, into a tile with its own address.

A tile's strides follow from its shape, so a subview with shorter lines than its parent's cannot
become one. It is left to the back end.
"""

from compiler.analysis.allocations import Allocations
from compiler.analysis.buffers import slot_stride
from compiler.chip import Arch
from compiler.dialect.attributes import StringAttr
from compiler.dialect.builder import Builder
from compiler.dialect.fields import tile_type
from compiler.dialect.interfaces.views import Allocates, Rebinds, Reinterprets, Slices
from compiler.dialect.ir import Op, Value, allocation_of, functions, named, producer, users
from compiler.dialect.tile.storage.buffers import PLANNED_ADDRESSES, VALID_OPERANDS, VIEW_SEMANTICS
from compiler.dialect.types import I64, MultiTileType, PointerType, TileType, element_of, narrowed
from compiler.pipeline.cleanup.canonicalize import canonicalize
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    for function in functions(module):
        ops = [op for op in function.nested() if op.spec.view and op.results]
        parts = [op for op in ops if _is_part_of_tile(op)]
        tiles = (op for op in ops if op.spec.allocates_tile)
        wholes = [op for op in tiles if isinstance(op.result.type, MultiTileType)]
        if not parts and not wholes:
            continue
        allocations = Allocations(function)
        for op in parts:
            if isinstance(op["source"].type, MultiTileType):
                _resolve_slot(op, compilation.arch, allocations)
            else:
                _resolve_subview(op, allocations)
        canonicalize(function)
        for op in wholes:
            for user in users(op.result):
                raise user.unsupported("on a whole multi-buffer tile")
            if op.parent:
                op.remove()


def _is_part_of_tile(op: Op) -> bool:
    return isinstance(op.spec.view, Slices) and isinstance(op.result.type, TileType)


def _resolve_slot(op: Op, arch: Arch, allocations: Allocations) -> None:
    buffer = allocation_of(op["source"])
    if not buffer:
        raise op.unsupported("on a buffer that does not come straight from its allocation")
    builder, tile = Builder.before(op), op.tile("result")
    if buffer.has("addr"):
        stride = slot_stride(tile, arch)
        offsets = (
            builder.constant(slot * stride, I64)
            for slot in range(narrowed(op["source"].type, MultiTileType).count)
        )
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
    """Where a tile starts; None for an argument, whose subview is then left to the back end."""
    base = tile
    while (maker := producer(base)) and isinstance(view := maker.spec.view, Reinterprets):
        base = maker[view.source]
    if address := allocations.address(base):
        return address
    if not maker or not isinstance(maker.spec.view, Allocates | Rebinds):
        return None
    if maker.spec.allocates_tile and not maker.has("addr"):
        return None
    type = tile_type(tile)
    pointer = builder.value("pto.tile_buf_addr", tile, dst=PointerType(type.element, type.space))
    return builder.value("pto.castptr", pointer, result=I64)


def _replace(op: Op, allocation: Op, allocations: Allocations) -> None:
    allocations.replace(op.result, allocation.result)
    op.replace_with(named(allocation.result, op.result.name_hint))
