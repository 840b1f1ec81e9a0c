"""What is provable about an op's operands, alike for the IR and for a checked statement."""

from collections.abc import Sequence
from dataclasses import replace
from operator import or_
from typing import NamedTuple

from compiler.dialect.tile.storage.subviews import is_one_line, keeps_strides, turns
from compiler.dialect.types import Dim, Shape, TileType
from compiler.templates.facts.tracing import Operand, TileOp, made_by, traced

SIGNED_CASTS = ("arith.index_cast", "arith.extsi")


def constant(value: Operand) -> int | None:
    """The integer that it is, also through casts."""
    while cast := made_by(value, *SIGNED_CASTS):
        value = cast["input"]
    op = made_by(value, "arith.constant")
    number = op.attr("value") if op else None
    return number if isinstance(number, int) else None


Shapes = frozenset[tuple[int, int]]


def storage_shapes(tile: Operand) -> Shapes:
    """The shapes of the tiles that this one may be cut from, whose strides it keeps."""
    return traced(tile, _larger_tile, _storage, or_)


def _storage(tile: Operand, inherited: Shapes | None) -> Shapes:
    if inherited and (cast := made_by(tile, "pto.treshape")) and turns(cast):
        return frozenset((cols, rows) for rows, cols in inherited)
    return inherited or frozenset([tile.type.shape])


def _larger_tile(tile: Operand) -> Operand | None:
    if part := made_by(tile, "pto.subview"):
        source: Operand = part["source"]
        return source
    cast = made_by(tile, "pto.bitcast", "pto.treshape")
    return cast["src"] if cast and keeps_strides(cast) else None


def strides_of(tile: TileType, storage: tuple[int, int]) -> tuple[int, int]:
    """In elements, from row to row and column to column; with boxes, between their corners."""
    return replace(tile, shape=storage).strides


def has_gaps(tile: Operand) -> bool:
    """Whether, on some path, it is a subview with elements of its parent between its lines."""
    strides = {strides_of(tile.type, storage) for storage in storage_shapes(tile)}
    return strides != {tile.type.strides} and not is_one_line(tile.type)


def window_axes(window: TileOp) -> list[int | None] | None:
    """For each dimension of a `pto.partition_view`, the source's; None for an added one.

    A window of lower rank drops dimensions of size 1, outermost first. None if it has too few.
    """
    sizes = window.all("sizes")
    extra = len(sizes) - window["result"].type.rank
    units = [axis for axis, size in enumerate(sizes) if constant(size) == 1][: max(extra, 0)]
    kept = [axis for axis in range(len(sizes)) if axis not in units]
    return [*[None] * -extra, *kept] if len(units) >= extra else None


class _Geometry(NamedTuple):
    """Of a view. None stands for what is not known."""

    shape: Shape
    strides: Shape
    layout: str | None


def _agreed(first: _Geometry, second: _Geometry) -> _Geometry:
    def common(a: Shape, b: Shape) -> Shape:
        return tuple(x if x == y else None for x, y in zip(a, b, strict=True))

    layout = first.layout if first.layout == second.layout else None
    return _Geometry(
        common(first.shape, second.shape), common(first.strides, second.strides), layout
    )


def _larger_view(view: Operand) -> Operand | None:
    window = made_by(view, "pto.partition_view")
    return window["source"] if window else None


def _own_geometry(view: Operand, source: _Geometry | None) -> _Geometry:
    dims: Sequence[Dim] = view.type.shape
    strides: Sequence[Dim] = [None] * len(dims)
    layout, window = None, made_by(view, "pto.partition_view")
    if whole := made_by(view, "pto.make_tensor_view"):
        dims, strides = ([constant(n) for n in whole.all(name)] for name in ("shape", "strides"))
        *_, row, col = None, *strides
        layout = whole.attr("layout") or ("dn" if row == 1 and col != 1 else "nd")
    elif source and window and (axes := window_axes(window)):
        dims = [1 if axis is None else constant(window.all("sizes")[axis]) for axis in axes]
        strides = [0 if axis is None else source.strides[axis] for axis in axes]
        layout = source.layout
    shape = tuple(dim or stated for dim, stated in zip(dims, view.type.shape, strict=True))
    return _Geometry(shape, tuple(strides), layout)


def _geometry(view: Operand) -> _Geometry:
    return traced(view, _larger_view, _own_geometry, _agreed)


def view_shape(view: Operand) -> Shape:
    return _geometry(view).shape


def view_strides(view: Operand) -> Shape:
    return _geometry(view).strides


def view_layout(view: Operand) -> str | None:
    """As written on its `pto.make_tensor_view`; else dn if only its columns are contiguous."""
    return _geometry(view).layout
