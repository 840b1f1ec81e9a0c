"""What a tile's `pto.alloc_tile` says of it, where no later op can change that."""

from compiler.dialect.ir import Op, Value, constant_of, producer
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.types import Shape, TileType

# The ops that give a tile another address, and the operand that is this tile.
_MOVES = {"pto.tassign": "tile", "pto.tpop": "tile", "pto.tget_scale_addr": "dst"}


class Allocations:
    """The tiles of one function or module."""

    def __init__(self, root: Op) -> None:
        self._moved = {op[_MOVES[op.name]] for op in root.nested(*_MOVES)}
        self._resized = {op["source"] for op in root.nested("pto.set_validshape")}

    def replace(self, old: Value, new: Value) -> None:
        """Note that a pass has put a new tile in the place of an old one."""
        if old in self._moved:
            self._moved.add(new)

    def address(self, tile: Value) -> Value | None:
        """The tile's `addr`; None if it has none, or if some op may move it."""
        allocation = producer(tile, "pto.alloc_tile")
        return allocation.get("addr") if allocation and tile not in self._moved else None

    def valid_shape(self, tile: Value) -> Shape:
        """The valid extents that are constants, and None for the others."""
        type: TileType = tile.type
        allocation = producer(tile, "pto.alloc_tile")
        if allocation is None or tile in self._resized:
            return type.valid
        return tuple(
            constant_of(allocation[name]) if allocation.has(name) else stated
            for name, stated in zip(VALID_OPERANDS, type.valid, strict=True)
        )
