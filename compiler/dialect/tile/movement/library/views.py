"""Rules on how views lie in global memory. They hold for a view whose origin is not known."""

from collections.abc import Callable, Mapping

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS
from compiler.dialect.rules import FP4, describe, each, require, unless
from compiler.dialect.site import Fact, Fault, Faults, Rule, Site
from compiler.dialect.types import (
    ShapedType,
    ViewType,
    element_of,
    narrowed,
    rank_of,
    shape_of,
    spell_shape,
)
from compiler.wording import one_of

# For each layout of a tile, those of the views that go with it.
Pairs = Mapping[str, str]
UNCHANGED: Pairs = {"ND": "ND", "DN": "DN", "NZ": "NZ"}


def layout_of(view: Fact) -> str | None:
    return str(view.producer.attr("layout") or "nd").upper() if view.producer else None


def is_in(name: str, layouts: str) -> Callable[[Site], bool]:
    return lambda op: layout_of(op[name]) in layouts.split()


def in_layout(names: str, layouts: str) -> Rule:
    def rule(op: Site) -> Faults:
        for name, index, view in each(op, names):
            if (found := layout_of(view)) and found not in layouts.split():
                message = f"{describe(name, view)} is in layout {found}, but `{op.name}` needs"
                yield Fault("view-layout", f"{message} {one_of(layouts.split())}", name, index)

    return rule


def paired(views: str, tile_name: str, pairs: Pairs) -> Rule:
    """The library has a transfer between the layout of each view and that of the tile."""

    def rule(op: Site) -> Faults:
        tile = op.tile(tile_name)
        for name, _, view in each(op, views):
            if (found := layout_of(view)) and found not in pairs.get(tile.layout, "").split():
                fitting = [layout for layout in pairs if found in pairs[layout].split()]
                wanted = f"only a {tile.space} tile in {one_of(fitting)}" if fitting else "no tile"
                message = (
                    f"{describe(name, view)} is in layout {found}, which `{op.name}` pairs with "
                    f"{wanted}, but {describe(tile_name, op[tile_name])} is {tile.layout}"
                )
                yield Fault("tile-layout", message, tile_name)

    return rule


def one_matrix(name: str, reason: str) -> Rule:
    wanted = f"all but its last two sizes to be 1 {reason}"
    return require(
        name, "view-shape", wanted, lambda view: set(view.shape[:-2]) <= {1}, _shape, of=ShapedType
    )


def _shape(view: ShapedType) -> str:
    return spell_shape(view.shape)


def holds_fp4(name: str) -> Callable[[Site], bool]:
    """The library counts 4-bit floats one by one, so its extents are not those of our types."""
    return lambda op: op.element(name) in FP4


def ends_in_fractal(name: str, *, or_square: bool = False) -> Rule:
    """The last two sizes of an NZ view are one fractal. An accumulator's is 16x16."""

    def holds(view: ShapedType) -> bool:
        size = element_of(view).bytes
        is_square = or_square and size == 4 and view.shape[-2:] == (FRACTAL_ROWS, FRACTAL_ROWS)
        return is_square or view.shape[-2:] == (FRACTAL_ROWS, BLOCK_BYTES // size)

    wanted = f"its last two sizes to be one fractal, {FRACTAL_ROWS} rows of {BLOCK_BYTES} bytes"
    return unless(
        holds_fp4(name), require(name, "view-shape", wanted, holds, _shape, of=ShapedType)
    )


def has_valid_shape_of(views: str, tile_name: str) -> Rule:
    """Where both are static, the rows and columns of each view are the tile's valid ones."""

    def rule(op: Site) -> Faults:
        valid = op.tile(tile_name).valid
        for name, index, view in each(op, views):
            type = narrowed(view.type, ShapedType)
            *leading, cols = type.shape
            rows = ViewType(tuple(leading), type.element).count
            if any(a and b and a != b for a, b in zip((rows, cols), valid, strict=True)):
                message = (
                    f"{describe(name, view)} is {_shape(type)}, but `{op.name}` needs the "
                    f"valid shape of {describe(tile_name, op[tile_name])}, {spell_shape(valid)}"
                )
                yield Fault("view-shape", message, name, index)

    return unless(holds_fp4(tile_name), rule)


def has_no_gaps(views: str, axis_of: Callable[[Site, Fact], int]) -> Rule:
    """Along the axis that a transfer takes in bursts, -1 or -2, the elements are adjacent."""

    def rule(op: Site) -> Faults:
        for name, index, view in each(op, views):
            strides, axis = view.producer.all("strides") if view.producer else (), axis_of(op, view)
            if min(len(strides), rank_of(view.type)) < -axis or shape_of(view.type)[axis] == 1:
                continue
            if (stride := strides[axis].constant) not in (None, 1):
                message = (
                    f"the elements of a {'row' if axis == -1 else 'column'} of "
                    f"{describe(name, view)} are {stride} apart, but `{op.name}` needs no gaps"
                )
                yield Fault("view-layout", message, name, index)

    return rule
