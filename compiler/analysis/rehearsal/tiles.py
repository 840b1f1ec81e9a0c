"""What is known of a tile or view at one moment of a run, and how ops make one from another."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from compiler.analysis.regions import Region, slot_stride
from compiler.chip import Arch
from compiler.dialect.ir import Op, Value
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.types import ROW_MAJOR, Dim, Shape, TileType, element_of
from compiler.rounding import ceil_div

Known = Mapping[Any, Any]  # an int, `Tile` or `View` for a value; None or nothing if unknown


@dataclass(frozen=True, eq=False)
class Tile:
    """Also stands for all slots of a multi-buffer tile, by the first."""

    type: TileType
    frame: TileType  # gives the strides: a subview keeps those of the whole
    allocation: Op
    root: Value | None  # as in `Region`
    start: int | None
    valid: Shape
    sized_by: Op  # what last gave it its valid shape
    cut: "Cut | None" = None

    @cached_property
    def surely(self) -> Region | None:
        """The bytes of its valid part, with an unknown extent taken as 1."""
        return self.part((0, 0), [1 if extent is None else extent for extent in self.valid])

    @cached_property
    def whole(self) -> Region | None:
        return self.part((0, 0), self.type.shape)

    def part(self, corner: Sequence[int], shape: Sequence[int]) -> Region | None:
        """The bytes of a rectangle, in whole boxes; None if it is empty, or in an unknown place."""
        if self.start is None or min(shape) <= 0:
            return None
        frame, size = self.frame, element_of(self.frame).bytes
        major = 0 if frame.blayout == ROW_MAJOR else 1
        depth = frame.box[major]
        lines, length = (min(shape[axis], self.type.shape[axis]) for axis in (major, 1 - major))
        count, run = ceil_div(lines, depth), length * depth * size
        pitch = frame.strides[major] * depth * size if count > 1 else run
        start = self.start + _offset(frame, corner)
        return Region(frame.space, self.root).lines(start, count, run, pitch, is_exact=True)


@dataclass(frozen=True, eq=False)
class View:
    shape: Shape
    cut: "Cut | None" = None


@dataclass(frozen=True, eq=False)
class Cut:
    """How a subview or window lies in its parent."""

    op: Op
    offsets: Shape
    parent_shape: Shape


def _offset(frame: TileType, corner: Sequence[int]) -> int:
    (row, col), (down, across) = corner, frame.strides
    return (row * down + col * across) * element_of(frame).bytes


def _numbers(op: Op, name: str, known: Known) -> Shape:
    return tuple(map(known.get, op.all(name)))


def _valid(op: Op, type: TileType, known: Known) -> Shape:
    return tuple(
        known.get(op.get(name)) if extent is None else extent
        for name, extent in zip(VALID_OPERANDS, type.valid, strict=True)
    )


def _allocated(op: Op, known: Known, _: Arch) -> Tile | None:
    type, address = getattr(op.result.type, "slot", op.result.type), op.get("addr")
    if not isinstance(type, TileType):
        return None
    if address is None and op.name != "pto.declare_tile":
        return Tile(type, type, op, op.result, 0, _valid(op, type, known), op)
    return Tile(type, type, op, None, known.get(address), _valid(op, type, known), op)


def _slot(op: Op, known: Known, arch: Arch) -> Tile | None:
    buffer, slot = known.get(op["source"]), known.get(op["slot"])
    if not isinstance(buffer, Tile):
        return None
    if buffer.start is None or slot is None or not 0 <= slot < op["source"].type.count:
        return replace(buffer, start=None)
    return replace(buffer, start=buffer.start + slot * slot_stride(buffer.type, arch))


def _subview(op: Op, known: Known, _: Arch) -> Tile:
    type, offsets = op.tile("result"), _numbers(op, "offsets", known)
    valid, cut = _valid(op, type, known), Cut(op, offsets, op.tile("source").shape)
    if not (whole := known.get(op["source"])):
        return Tile(type, op.tile("source"), op, None, None, valid, op, cut)
    corner = [offset for offset in offsets if offset is not None]
    is_placed = whole.start is not None and len(corner) == len(offsets)
    start = whole.start + _offset(whole.frame, corner) if is_placed else None
    return Tile(type, whole.frame, whole.allocation, whole.root, start, valid, op, cut)


def _reinterpreted(op: Op, known: Known, _: Arch) -> Tile | None:
    source, type = known.get(op["src"]), op.tile("result")
    return source and Tile(type, type, source.allocation, source.root, source.start, type.valid, op)


def _assigned(op: Op, known: Known, _: Arch) -> Tile | None:
    tile = known.get(op["tile"])
    return tile and replace(tile, root=None, start=known.get(op["addr"]), cut=None)


def _tensor(op: Op, known: Known, _: Arch) -> View:
    extents = zip(op.result.type.shape, _numbers(op, "shape", known), strict=True)
    return View(tuple(given if static is None else static for static, given in extents))


def _window(op: Op, known: Known, _: Arch) -> View:
    tensor = known.get(op["source"]) or op["source"].type
    return View(_numbers(op, "sizes", known), Cut(op, _numbers(op, "offsets", known), tensor.shape))


def _view_extent(op: Op, known: Known, _: Arch) -> Dim:
    view, axis = known.get(op["tensor_view"]), known.get(op["dim_index"])
    return view.shape[axis] if view and axis in range(len(view.shape)) else None


# What the one result of each of these ops is.
MAKERS: dict[str, Callable[[Op, Known, Arch], Tile | View | Dim]] = {
    "pto.alloc_tile": _allocated,
    "pto.alloc_multi_tile": _allocated,
    "pto.declare_tile": _allocated,
    "pto.multi_tile_get": _slot,
    "pto.subview": _subview,
    "pto.treshape": _reinterpreted,
    "pto.bitcast": _reinterpreted,
    "pto.tassign": _assigned,
    "pto.make_tensor_view": _tensor,
    "pto.partition_view": _window,
    "pto.get_tensor_view_dim": _view_extent,
}
