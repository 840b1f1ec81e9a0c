"""The fractals that the cube unit's loads, products and stores touch.

A matrix is cut into columns one block wide. Each of them is stored whole, row after row, and 16
of its rows make a fractal. L0A holds the left operand so, and L0B the right one transposed.
"""

from collections.abc import Mapping
from typing import NamedTuple

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, MX_GROUP
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.reaches import (
    Bursts,
    Computed,
    OperandNumbers,
    Reach,
    repeated,
    times,
)
from compiler.dialect.rules import FP4
from compiler.dialect.types import Scalar
from compiler.rounding import ceil_div, round_up

OPERAND_BOX_BYTES = FRACTAL_ROWS * BLOCK_BYTES
SCALES_PER_ROW = BLOCK_BYTES // FRACTAL_ROWS  # in a block of MX scales
_ACCUMULATOR_ROW_BYTES = FRACTAL_ROWS * 4  # in one column of fractals
_BLOCK_FIELDS = "m_start k_start m_step k_step src_stride dst_stride".split()


class L1Window(NamedTuple):
    """What an instruction takes from L1: where it starts, how many blocks, and both strides."""

    row: int
    column: int
    rows: int
    columns: int
    source_stride: int
    destination_stride: int


def _values_in(element: Scalar) -> int:
    return 2 if element in FP4 else 1


def _block_width(element: Scalar) -> int:
    """The values in one block."""
    return BLOCK_BYTES // max(element.bytes, 1) * _values_in(element)


def _lines(given: Mapping[str, int]) -> int:
    """The rows of a left operand, or the columns of a right one."""
    return given["m"] if "m" in given else given["n"]


def window_of(given: Mapping[str, int], element: Scalar, transpose: bool) -> L1Window:
    """From the six fields, or else from the shape of the operand."""
    if "k" not in given:
        return L1Window(*(given[name] for name in _BLOCK_FIELDS))
    row, column = given["start_row"], given["start_col"] // _values_in(element)
    lines, depth, width = _lines(given), given["k"], _block_width(element)
    if not transpose:
        rows = ceil_div(lines, FRACTAL_ROWS)
        return L1Window(row, column, rows, ceil_div(depth, width), rows, rows)
    square = max(width, FRACTAL_ROWS)  # the unit of transposition
    lines, depth = (round_up(extent, square) for extent in (lines, depth))
    rows = depth // FRACTAL_ROWS
    return L1Window(row, column, rows, lines // width, rows, lines // FRACTAL_ROWS)


def scale_window_of(given: Mapping[str, int]) -> L1Window:
    if "k" not in given:
        return L1Window(*list(given.values())[-len(L1Window._fields) :])
    rows = ceil_div(_lines(given), FRACTAL_ROWS)
    across = ceil_div(given["k"], MX_GROUP * SCALES_PER_ROW)
    return L1Window(given["start_row"], given["start_col"], rows, across, across, across)


def _controls(op: OpLike, number: OperandNumbers) -> dict[str, int] | None:
    """All the integer operands of a load, if all are known."""
    names = [name for name, kind in op.spec.operands.items() if op.get(name) and not kind.effect]
    known = {name: found for name in names if (found := number(name)) is not None}
    return known if len(known) == len(names) else None


def _is_transposed(op: OpLike, given: Mapping[str, int]) -> bool:
    return bool(given.get("transpose", op.attr("transpose")))


def _taken_fractals(op: OpLike, number: OperandNumbers) -> Bursts | None:
    if not (given := _controls(op, number)):
        return None
    window = window_of(given, op.element("source"), _is_transposed(op, given))
    pitch = window.source_stride * OPERAND_BOX_BYTES
    offset = window.column * pitch + window.row * OPERAND_BOX_BYTES
    return Bursts(offset, window.rows * OPERAND_BOX_BYTES, ((window.columns, pitch),))


def _placed_fractals(op: OpLike, number: OperandNumbers) -> Bursts:
    if not (given := _controls(op, number)):
        return Bursts(0, 1)
    element, is_transposed = op.element("source"), _is_transposed(op, given)
    window, width = window_of(given, element, is_transposed), _block_width(element)
    rows, columns = window.rows * FRACTAL_ROWS, window.columns
    if is_transposed:
        rows, columns = columns * width, ceil_div(rows, width)
    pitch = window.destination_stride * OPERAND_BOX_BYTES
    return Bursts(0, rows * BLOCK_BYTES, ((columns, pitch),))


def _taken_scales(op: OpLike, number: OperandNumbers) -> Bursts | None:
    if not (given := _controls(op, number)):
        return None
    window = scale_window_of(given)
    pitch = window.source_stride * BLOCK_BYTES
    offset = window.row * pitch + window.column * BLOCK_BYTES
    return Bursts(offset, window.columns * BLOCK_BYTES, ((window.rows, pitch),))


OPERAND_LOAD: Mapping[str, Reach] = {
    "source": Computed(_taken_fractals, BLOCK_BYTES),
    "destination": Computed(_placed_fractals, BLOCK_BYTES),
}
# Scales go beside their operand, where no pointer reaches.
SCALE_LOAD: Mapping[str, Reach] = {"source": Computed(_taken_scales, BLOCK_BYTES)}


def _columns(rows: int | None, cols: int | None, width: int, row_bytes: int) -> Bursts:
    """A matrix whose columns of `width` elements follow each other."""
    pitch = rows and round_up(rows, FRACTAL_ROWS) * row_bytes
    return repeated(times(rows, row_bytes), (cols and ceil_div(cols, width), pitch))


def _operand(role: str, lines: str) -> Computed:
    def bursts(op: OpLike, number: OperandNumbers) -> Bursts:
        count = number(lines)
        depth = 1 if count == 1 else number("k")  # a single row may be laid out as a plain vector
        return _columns(count, depth, _block_width(op.element(role)), BLOCK_BYTES)

    return Computed(bursts, BLOCK_BYTES)


def _product(op: OpLike, number: OperandNumbers) -> Bursts:
    return _columns(number("m"), number("n"), FRACTAL_ROWS, _ACCUMULATOR_ROW_BYTES)


PRODUCT: Mapping[str, Reach] = {
    "lhs": _operand("lhs", "m"),
    "rhs": _operand("rhs", "n"),
    "dst": Computed(_product, BLOCK_BYTES),
}


def _drained(op: OpLike, number: OperandNumbers) -> Bursts:
    rows, cols = number("m"), number("n")
    if op.attr("mode") == "nz2dn" and number("loop0_src_stride") != 1:
        rows = rows and 1
    turns = number("loop3_count"), times(number("loop3_src_stride"), _ACCUMULATOR_ROW_BYTES)
    pitch = times(number("src_stride"), _ACCUMULATOR_ROW_BYTES)
    columns = cols and ceil_div(cols, FRACTAL_ROWS)
    return repeated(times(rows, _ACCUMULATOR_ROW_BYTES), (columns, pitch), turns)


def _stored(op: OpLike, number: OperandNumbers) -> Bursts:
    converts = op.attr("pre_quant_mode") not in (None, "no_convert")
    size = op.element("destination" if converts else "source").bytes
    lines, length = (
        n and n // (2 if op.attr("dst_mode") == f"split_{name}" else 1)
        for name, n in (("m", number("m")), ("n", number("n")))
    )
    if op.attr("mode") == "nz2dn":
        lines, length = length, lines
    elif op.attr("mode") == "nz2nz":
        is_wide = size == 4 and (not op.has("split") or number("split") == 0)
        width = FRACTAL_ROWS if is_wide else BLOCK_BYTES // max(size, 1)
        lines, length = length and ceil_div(length, width), times(lines, width)
    turns = number("loop3_count"), times(number("loop3_dst_stride"), size)
    return repeated(times(length, size), (lines, times(number("dst_stride"), size)), turns)


ACCUMULATOR_STORE: Mapping[str, Reach] = {
    "source": Computed(_drained, BLOCK_BYTES),
    "destination": Computed(_stored, BLOCK_BYTES),
}
