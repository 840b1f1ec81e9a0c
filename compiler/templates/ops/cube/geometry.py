"""What the cube's templates share: views as matrices, windows, and how fractals are spaced."""

from compiler.analysis.alignment import remainders
from compiler.analysis.integers import constant_through_casts
from compiler.analysis.strides import view_layout, view_shape, view_strides
from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS
from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Value
from compiler.dialect.types import COMPACT_MODES, Shape
from compiler.templates.builder.buffers import Tile, View
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Size, round_up
from compiler.templates.constraints import Answer, Constraint, each

Pair = tuple[Size, Size]


def is_compact(tile: Tile) -> bool:
    """Whether its fractals are spaced by its valid extents, and not by its shape."""
    return COMPACT_MODES[tile.type.compact] == "normal"


def holds_scales(tile: Value) -> bool:
    """MX scales come in boxes of one block."""
    return bool(tile_type(tile).fractal == BLOCK_BYTES)


def column_height(accumulator: Tile) -> Size:
    """The rows from one column of its fractals to the next."""
    rows = accumulator.rows if is_compact(accumulator) else accumulator.storage[0]
    return round_up(rows, FRACTAL_ROWS)


def window_origin(t: Emitter, row_unit: int, col_unit: int) -> Pair:
    """The op's offsets, which the hardware takes only in these units. `tmov` has none."""
    return _offset(t, "index_row", row_unit), _offset(t, "index_col", col_unit)


def _offset(t: Emitter, name: str, unit: int) -> Size:
    if not t.op.has(name):
        return 0
    if past := max(remainders(t.op[name], unit, t.op, t.integers), default=0):
        found = constant_through_casts(t.op[name]) or f"{past} past a multiple of {unit}"
        message = f"`{name}` is {found}, but this copy can only start at a multiple of {unit}"
        raise t.op.error("alignment", message)
    t.trap_unless_multiple(t.op[name], unit)
    return t.size(name)


def _matrix_axes(shape: Shape) -> tuple[int, int] | None:
    """The axes of a view's rows and columns; None unless all its other dimensions are 1."""
    long = [axis for axis in range(-len(shape), -1) if shape[axis] != 1] or [-2]
    return (long[0], -1) if len(long) == 1 and len(shape) > 1 else None


def as_matrix(view: View) -> tuple[Pair, Pair]:
    """A view's numbers of rows and columns, and their strides in elements."""
    axes = _matrix_axes(view_shape(view.value))
    assert axes
    row, col = axes
    view.require_contiguous(col if view_layout(view.value) == "nd" else row)
    return (view.shape[row], view.shape[col]), (view.strides[row], view.strides[col])


def matrix_view(name: str, layout: str) -> Constraint:
    """`layout` is "nd" or "dn". Where the stride that it names is not known, it promises 1."""

    def test(view: Value) -> Answer:
        shape, found = view_shape(view), view_layout(view)
        axes = _matrix_axes(shape)
        if axes is None or found != layout:
            return None if found is None else False
        along = axes[layout == "nd"]
        return shape[along] == 1 or view_strides(view)[along] in (1, None)

    lines = "rows" if layout == "nd" else "columns"
    return each(name, f"to be one matrix with layout {layout} and contiguous {lines}", test)
