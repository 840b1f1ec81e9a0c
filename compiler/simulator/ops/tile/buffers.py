"""Making tiles, and tiles that show the memory of another."""

from collections.abc import Hashable
from dataclasses import replace

from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.ir import Op
from compiler.dialect.tile.storage.buffers import PLANNED_ADDRESSES
from compiler.dialect.tile.storage.subviews import keeps_strides, turns
from compiler.dialect.types import MultiTileType, TileType, narrowed
from compiler.simulator.faults import Fault
from compiler.simulator.handles.tiles import Tile, footprint, overlap, valid_shape
from compiler.simulator.handles.views import View
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.machine.memory import Pointer


def _own_storage(core: Core, op: Op, type: TileType, slot: Hashable = None) -> Pointer:
    name = f"the tile %{op.result.name_hint}" if op.result.name_hint else "a tile"
    memory = core.block.storage((op, slot), name, type.space, footprint(type), core.subblock)
    return Pointer(memory, 0)


def _placed(core: Core, type: TileType, address: int) -> Pointer:
    if type.space is Space.SCALING and type.fractal == BLOCK_BYTES:  # MX scales
        operand = core.pointer(Space.LEFT if type.layout == "ZZ" else Space.RIGHT, 0)
        return core.block.scales_of(operand).moved(address)
    return core.pointer(type.space, address)


@executes("pto.alloc_tile")
def _alloc_tile(op: Op) -> Action:
    type = op.tile("result")

    def allocate(core: Core, addr: int | None, valid_row: int, valid_col: int) -> Tile:
        start = _own_storage(core, op, type) if addr is None else _placed(core, type, addr)
        return Tile(type, start, valid_shape(type, valid_row, valid_col))

    return allocate


@executes("pto.alloc_multi_tile")
def _alloc_multi_tile(op: Op) -> Action:
    type, slots = (
        narrowed(op.result.type, MultiTileType).slot,
        range(narrowed(op.result.type, MultiTileType).count),
    )

    def allocate(core: Core, addr: int | None, valid_row: int, valid_col: int) -> list[Tile]:
        addresses = op.attr(PLANNED_ADDRESSES)
        if addr is not None:
            pitch = core.arch.memories[type.space].aligned(type.bytes)
            addresses = [addr + slot * pitch for slot in slots]
        valid = valid_shape(type, valid_row, valid_col)
        if addresses:
            return [Tile(type, _placed(core, type, address), valid) for address in addresses]
        return [Tile(type, _own_storage(core, op, type, slot), valid) for slot in slots]

    return allocate


@action("pto.multi_tile_get")
def _multi_tile_get(source: list[Tile], slot: int) -> Tile:
    if not 0 <= slot < len(source):
        raise Fault("out-of-bounds", f"this picks slot {slot}, but the buffer has {len(source)}")
    return replace(source[slot])


@executes("pto.declare_tile")
def _declare_tile(op: Op) -> Action:
    type = op.tile("tile")
    return lambda: Tile(type, None, valid_shape(type))


@action("pto.tassign")
def _assign(core: Core, tile: Tile | View, addr: int) -> Tile | View:
    if isinstance(tile, View):
        tile.start = core.pointer(Space.GM, addr)
    else:
        tile.place = _placed(core, tile.type, addr)
    return tile


@action("pto.set_validshape")
def _set_validshape(source: Tile, valid_row: int, valid_col: int) -> None:
    source.valid = valid_shape(source.type, valid_row, valid_col)


action("pto.get_validshape")(lambda source: source.valid)
action("pto.tile_valid_rows")(lambda src: src.valid[0])
action("pto.tile_valid_cols")(lambda src: src.valid[1])


@executes("pto.subview")
def _subview(op: Op) -> Action:
    type = op.tile("result")

    def cut(source: Tile, offsets: list[int], valid_row: int | None, valid_col: int) -> Tile:
        given = () if valid_row is None else overlap((valid_row, valid_col), type.shape)
        valid = valid_shape(type, *given)
        source.check_window(valid, offsets)
        return Tile(type, source.at(*offsets), valid, source.axes)

    return cut


@executes("pto.treshape", "pto.bitcast")
def _reinterpret(op: Op) -> Action:
    type, skips_gaps = op.tile("result"), keeps_strides(op)

    def reinterpret(src: Tile) -> Tile:
        if src.has_gaps and not skips_gaps:
            raise op.unsupported("of a subview with gaps between its lines")
        # An open valid shape carries over where the tile is only turned, or stays as it is.
        carried = {src.type.shape[::-1]: src.valid[::-1], src.type.shape: src.valid}
        pairs = zip(carried.get(type.shape, type.shape), type.valid, strict=True)
        valid = valid_shape(type, *(given if stated is None else stated for given, stated in pairs))
        axes = src.parent_axes if skips_gaps else None
        return Tile(type, src.start, valid, axes[::-1] if axes and turns(op) else axes)

    return reinterpret
