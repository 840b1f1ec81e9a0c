"""Copies from L1 to the cube unit's own memories: operands, bias and fixpipe parameters.

The load instruction sees a tile as columns of fractals. Its m counts 16 rows, and its k 32 bytes
or 64 fp4 values. A ZN tile is the NZ tile of the transposed matrix, so for it the axes swap.
"""

from compiler.chip import BLOCK_BYTES, FIXPIPE_PARAMETER_BYTES, FRACTAL_ROWS, Space
from compiler.dialect.fields import tile_type
from compiler.dialect.rules import FP4
from compiler.dialect.types import COL_MAJOR, Scalar
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Pointer, Size, ceil_div, round_up
from compiler.templates.constraints import Constraint, each, laid_out, route
from compiler.templates.ops.cube.geometry import holds_scales, is_compact, window_origin
from compiler.templates.selection import template

_CONTROLS = ("m_start", "k_start", "m_step", "k_step", "src_stride", "dst_stride")

_TO_OPERAND = (
    *route(Space.MAT, Space.LEFT, Space.RIGHT),
    laid_out("src", "NZ ZN"),
    Constraint(
        "a left tile of several rows",
        lambda op: op.tile("dst").space is Space.RIGHT or op.tile("dst").rows > 1,
    ),
)


def _turning(is_wanted: bool) -> Constraint:
    return Constraint(
        f"fractals of {'different orders' if is_wanted else 'one order'} in `src` and `dst`",
        lambda op: (op.tile("src").slayout != op.tile("dst").slayout) == is_wanted,
    )


def _block_width(element: Scalar) -> int:
    return BLOCK_BYTES * (2 if element in FP4 else 1) // element.bytes


def _load(t: Emitter, target: Pointer, *controls: Size, transpose: bool = False) -> None:
    name = "mte_l1_l0a" if t.op.tile("dst").space is Space.LEFT else "mte_l1_l0b"
    fields = dict(zip(_CONTROLS, controls, strict=True))
    t.emit(name, t.tile("src").pointer, target, transpose=transpose, **fields)


def _source_window(t: Emitter) -> tuple[Size, Size, Size]:
    """`m_start`, `k_start` and `src_stride`."""
    src = t.tile("src")
    width, is_swapped = _block_width(src.element), src.type.slayout == COL_MAJOR
    if is_swapped:
        k, m = window_origin(t, width, FRACTAL_ROWS)
    else:
        m, k = window_origin(t, FRACTAL_ROWS, width)
    if src.storage[is_swapped] % FRACTAL_ROWS:
        raise t.op.unsupported("from an L1 tile that does not consist of whole fractals")
    return m // FRACTAL_ROWS, k // width, src.storage[is_swapped] // FRACTAL_ROWS


def _operand_extents(dst: Tile) -> tuple[Size, Size]:
    """The number of lines (rows of a left tile, columns of a right one), and their length K."""
    rows, cols = dst.valid if is_compact(dst) else dst.type.shape
    return (rows, cols) if dst.type.space is Space.LEFT else (cols, rows)


@template("textract tmov", "extract-fractals", *_TO_OPERAND, _turning(False))
def extract_fractals(t: Emitter) -> None:
    """One load of whole fractals from L1."""
    dst, (m_start, k_start, src_stride) = t.tile("dst"), _source_window(t)
    lines, depth = _operand_extents(dst)
    m_step, k_step = ceil_div(lines, FRACTAL_ROWS), ceil_div(depth, _block_width(dst.element))
    _load(t, dst.pointer, m_start, k_start, m_step, k_step, src_stride, m_step)


@template("textract tmov", "extract-transposed", *_TO_OPERAND, _turning(True))
def extract_transposed(t: Emitter) -> None:
    """Loads from L1 that transpose squares of fractals; for bytes and fp4, a row of them each."""
    dst, (m_start, k_start, src_stride) = t.tile("dst"), _source_window(t)
    lines, depth = _operand_extents(dst)
    width = _block_width(dst.element)
    side = max(width, FRACTAL_ROWS)
    k_step, dst_stride = (round_up(lines, side) // unit for unit in (width, FRACTAL_ROWS))
    squares = ceil_div(depth, side)
    rounds, m_step = (squares, side // FRACTAL_ROWS) if side > FRACTAL_ROWS else (1, squares)
    for step in t.range(rounds):
        target = dst.pointer + step * round_up(lines, FRACTAL_ROWS) * BLOCK_BYTES
        controls = m_start + step * m_step, k_start, m_step, k_step, src_stride, dst_stride
        _load(t, target, *controls, transpose=True)


@template(
    "textract tmov",
    "extract-vector",
    *route(Space.MAT, Space.LEFT),
    each("src", "to have one row", lambda tile: tile_type(tile).rows == 1),
)
def extract_vector(t: Emitter) -> None:
    """One load of a single row, which lies in one piece and is counted in 512 bytes."""
    dst = t.tile("dst")
    unit = FRACTAL_ROWS * _block_width(dst.element)
    _, col = window_origin(t, 1, unit)
    _load(t, dst.pointer, 0, col // unit, 1, ceil_div(dst.cols, unit), 1, 1)


def _load_table(t: Emitter, name: str, unit: int) -> None:
    src, dst = t.tiles("src dst")
    length = ceil_div(src.type.bytes, unit)
    t.emit(name, src.pointer, dst.pointer, length, 1, nburst_src_gap=0, nburst_dst_gap=0)


@template("tmov", "load-bias", *route(Space.MAT, Space.BIAS))
def load_bias(t: Emitter) -> None:
    """One burst from L1 to the bias table, which widens 16-bit floats."""
    _load_table(t, "mte_l1_bt", BLOCK_BYTES)


@template(
    "tmov",
    "load-parameters",
    *route(Space.MAT, Space.SCALING),
    each("dst", "not to hold MX scales", lambda tile: not holds_scales(tile)),
)
def load_parameters(t: Emitter) -> None:
    """One burst of quantisation parameters from L1 to the fixpipe's buffer."""
    _load_table(t, "mte_l1_fb", FIXPIPE_PARAMETER_BYTES)
