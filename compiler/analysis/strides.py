"""The strides of tiles and views, and the shapes of views, as far as all paths agree on them."""

from collections.abc import Sequence
from dataclasses import replace
from operator import or_
from typing import NamedTuple

from compiler.analysis.integers import constant_through_casts
from compiler.analysis.propagation import answers_to, propagate
from compiler.analysis.value_flow import viewed_by
from compiler.dialect.fields import tile_type
from compiler.dialect.interfaces.views import Reinterprets, Shapes, Slices
from compiler.dialect.ir import Op, Value, owner
from compiler.dialect.tile.storage.subviews import is_one_line, keeps_strides, turns
from compiler.dialect.types import Dim, Shape, TileType, rank_of, shape_of

TileShapes = frozenset[tuple[int, int]]


def storage_shapes(tile: Value) -> TileShapes:
    """The shapes of the tiles that this one may be cut from, whose strides it keeps."""
    return propagate(tile, answers_to(storage_shapes), _larger_tile, _storage, or_)


def _storage(tile: Value, inherited: TileShapes | None) -> TileShapes:
    if inherited and isinstance(owner(tile).spec.view, Reinterprets) and turns(owner(tile)):
        return frozenset((cols, rows) for rows, cols in inherited)
    return inherited or frozenset([tile_type(tile).shape])


def viewed_tile(tile: Value) -> Value | None:
    """The tile that this one is a subview or a reinterpretation of."""
    source = viewed_by(tile)
    is_view = source and isinstance(owner(tile).spec.view, Slices | Reinterprets)
    return source if source and is_view and isinstance(source.type, TileType) else None


def _larger_tile(tile: Value) -> Value | None:
    source, op = viewed_tile(tile), owner(tile)
    return source if source and (isinstance(op.spec.view, Slices) or keeps_strides(op)) else None


def strides_of(tile: TileType, storage: tuple[int, int]) -> tuple[int, int]:
    """The elements from row to row and from column to column, or between the corners of boxes."""
    return replace(tile, shape=storage).strides


def has_gaps(tile: Value) -> bool:
    """Whether, on some path, it is a subview with elements of its parent between its lines."""
    strides = {strides_of(tile_type(tile), storage) for storage in storage_shapes(tile)}
    return strides != {tile_type(tile).strides} and not is_one_line(tile_type(tile))


def window_axes(window: Op) -> list[int | None] | None:
    """For each dimension of a `pto.partition_view`, the source's; None for an added one.

    A window of lower rank drops dimensions of size 1, outermost first. None if it has too few.
    """
    sizes = window.all("sizes")
    extra = len(sizes) - rank_of(window["result"].type)
    units = [axis for axis, size in enumerate(sizes) if constant_through_casts(size) == 1]
    dropped = units[: max(extra, 0)]
    kept = [axis for axis in range(len(sizes)) if axis not in dropped]
    return [*[None] * -extra, *kept] if len(units) >= extra else None


class _Geometry(NamedTuple):
    """The shape, strides and layout of a view. None stands for what is not known."""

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


def _larger_view(view: Value) -> Value | None:
    return viewed_by(view) if isinstance(owner(view).spec.view, Slices) else None


def _own_geometry(view: Value, source: _Geometry | None) -> _Geometry:
    dims: Sequence[Dim] = shape_of(view.type)
    strides: Sequence[Dim] = [None] * len(dims)
    layout, op = None, owner(view)
    if isinstance(declared := op.spec.view, Shapes):
        dims = [constant_through_casts(size) for size in op.all(declared.shape)]
        strides = [constant_through_casts(stride) for stride in op.all(declared.strides)]
        *_, row, col = None, *strides
        layout = op.attr("layout") or ("dn" if row == 1 and col != 1 else "nd")
    elif source and (axes := window_axes(op)):
        sizes = [constant_through_casts(size) for size in op.all("sizes")]
        dims = [1 if axis is None else sizes[axis] for axis in axes]
        strides = [0 if axis is None else source.strides[axis] for axis in axes]
        layout = source.layout
    shape = tuple(dim or stated for dim, stated in zip(dims, shape_of(view.type), strict=True))
    return _Geometry(shape, tuple(strides), layout)


def _geometry(view: Value) -> _Geometry:
    return propagate(view, answers_to(_geometry), _larger_view, _own_geometry, _agreed)


def view_shape(view: Value) -> Shape:
    return _geometry(view).shape


def view_strides(view: Value) -> Shape:
    return _geometry(view).strides


def view_layout(view: Value) -> str | None:
    """The layout that is written for a view. Without one, contiguous columns alone mean dn."""
    return _geometry(view).layout
