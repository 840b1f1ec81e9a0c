"""What the cube's templates share: views as matrices, windows, and how fractals are spaced."""

import operator
from itertools import takewhile

from compiler.chip import FRACTAL_ROWS, Space
from compiler.dialect.ir import Op, Value, owner
from compiler.dialect.types import COMPACT_MODES, Shape
from compiler.templates.buffers import Tile, View
from compiler.templates.constraints import Answer, Constraint, each, in_space
from compiler.templates.emitter import Emitter
from compiler.templates.operands import Operand, constant, view_layout, view_shape, view_strides
from compiler.templates.values import Size, round_up

Pair = tuple[Size, Size]
OFFSETS = ("index_row", "index_col")
_ARITHMETIC = {"arith.addi": operator.add, "arith.subi": operator.sub, "arith.muli": operator.mul}
_DEPTH = 6  # of the arithmetic that is looked through


def route(source: Space, *targets: Space) -> tuple[Constraint, Constraint]:
    return in_space("src", source), in_space("dst", *targets)


def is_compact(tile: Tile) -> bool:
    """Whether its fractals are spaced by its valid extents, and not by its shape."""
    return COMPACT_MODES[tile.type.compact] == "normal"


def column_height(accumulator: Tile) -> Size:
    """The rows from one column of its fractals to the next."""
    rows = accumulator.rows if is_compact(accumulator) else accumulator.storage[0]
    return round_up(rows, FRACTAL_ROWS)


def window_origin(t: Emitter, row_unit: int, col_unit: int) -> Pair:
    """The op's offsets, which the hardware takes only in these units. `tmov` has none."""
    row, col = (t.size(name) if t.op.has(name) else 0 for name in OFFSETS)
    for name, unit in zip(OFFSETS, (row_unit, col_unit), strict=True):
        for offset in t.op.all(name):
            if past := max(_remainders(offset, unit, t.op) or {0}):
                found = constant(offset) or f"{past} past a multiple of {unit}"
                message = f"`{name}` is {found}, but this copy can only start at a multiple of"
                raise t.op.error("alignment", f"{message} {unit}")
    return row, col


def _remainders(value: Value, unit: int, user: Op, depth: int = _DEPTH) -> set[int]:
    """Some remainders, modulo `unit`, that the value is sure to have when `user` runs."""
    if (number := constant(value)) is not None:
        return {number % unit}
    source = owner(value)
    if source.name == "scf.for" and value is source.body.args[0]:
        lower, upper, step = map(constant, source.operands[:3])
        around = takewhile(lambda op: op is not source, user.ancestors())
        if lower is None or upper is None or not step or any(op.name != "scf.for" for op in around):
            return set()
        return {trip % unit for trip in range(lower, upper, step)[:2]}
    if source.name not in _ARITHMETIC or not depth:
        return set()
    lhs, rhs = (_remainders(operand, unit, user, depth - 1) for operand in source.operands)
    if source.name == "arith.muli" and {0} in (lhs, rhs):
        return {0}
    if len(lhs) > 1 and len(rhs) > 1:  # two that vary may cancel
        return set()
    return {_ARITHMETIC[source.name](a, b) % unit for a in lhs for b in rhs}


def _matrix_axes(shape: Shape) -> tuple[int, int] | None:
    """Of a view whose other dimensions are 1: the one that counts rows, and the columns'."""
    long = [axis for axis in range(-len(shape), -1) if shape[axis] != 1] or [-2]
    return (long[0], -1) if len(long) == 1 and len(shape) > 1 else None


def as_matrix(view: View) -> tuple[Pair, Pair]:
    """Its rows and columns, and their strides in elements."""
    axes = _matrix_axes(view_shape(view.value))
    assert axes
    row, col = axes
    return (view.shape[row], view.shape[col]), (view.strides[row], view.strides[col])


def matrix_view(name: str, layout: str) -> Constraint:
    """`layout` is "nd" or "dn". Where the stride that it names is not known, it promises 1."""

    def test(view: Operand) -> Answer:
        shape, found = view_shape(view), view_layout(view)
        axes = _matrix_axes(shape)
        if axes is None or found != layout:
            return None if found is None else False
        along = axes[layout == "nd"]
        return shape[along] == 1 or view_strides(view)[along] in (1, None)

    lines = "rows" if layout == "nd" else "columns"
    return each(name, f"to be one matrix with layout {layout} and contiguous {lines}", test)
