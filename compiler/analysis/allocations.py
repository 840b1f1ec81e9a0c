"""What a tile's allocation says of it, where no later op can change that."""

from functools import cache

from compiler.dialect.fields import tile_type
from compiler.dialect.interfaces.views import Rebinds, Relocates
from compiler.dialect.ir import Op, Value, allocation_of, resized_by, valid_shape_from
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import Shape


@cache
def _may_change_tile(spec: OpSpec) -> bool:
    return isinstance(spec.view, Rebinds) or spec.has_fact(Relocates)


def _moved_by(op: Op) -> Value | None:
    """The tile to which the op gives another address, if there is one."""
    if isinstance(view := op.spec.view, Rebinds) and not resized_by(op):
        return op[view.source]
    relocates = op.spec.fact(Relocates)
    return op[relocates.operand] if relocates else None


class Allocations:
    """The tiles of one function or module."""

    def __init__(self, root: Op) -> None:
        ops = [op for op in root.nested() if _may_change_tile(op.spec)]
        self._moved = set(map(_moved_by, ops))
        self._resized = set(map(resized_by, ops))

    def replace(self, old: Value, new: Value) -> None:
        """Note that a pass has put a new tile in the place of an old one."""
        if old in self._moved:
            self._moved.add(new)

    def address(self, tile: Value) -> Value | None:
        """The tile's `addr`; None if it has none, or if some op may move it."""
        allocation = allocation_of(tile)
        return allocation.get("addr") if allocation and tile not in self._moved else None

    def valid_shape(self, tile: Value) -> Shape:
        """The tile's valid extents that are constants, and None for the others."""
        return tile_type(tile).valid if tile in self._resized else allocated_shape(tile)


def allocated_shape(tile: Value) -> Shape:
    """The constant valid extents that a tile starts with, and None for the others."""
    type = tile_type(tile)
    allocation = allocation_of(tile)
    return valid_shape_from(allocation, type.valid) if allocation else type.valid
