"""MX scales on their way from global memory, through L1, to beside the cube unit's operands.

A box holds two scales for each of 16 lines: rows of a left operand (ZZ), or columns of a right one
(NN). The boxes of the same lines are adjacent. The scales of a single row lie in one piece.
"""

from compiler.analysis.strides import view_shape, view_strides
from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Space
from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import I64, PointerType
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import ceil_div, smaller
from compiler.templates.constraints import Answer, Constraint, each, in_space, laid_out, route
from compiler.templates.ops.cube.geometry import holds_scales, is_compact
from compiler.templates.ops.transfers import CONTIGUOUS_LINES, PLAIN_LOAD, Level, copy_levels
from compiler.templates.selection import template

_PER_LINE = BLOCK_BYTES // FRACTAL_ROWS  # of a box
_SCALES = each("dst", "to hold MX scales", holds_scales), laid_out("dst", "ZZ NN")
_TO_L1 = in_space("dst", Space.MAT), *_SCALES, *PLAIN_LOAD


def _is_boxed(view: Value) -> Answer:
    """A stride that is not known is taken on trust, as the library takes all of them."""
    shape = view_shape(view)
    if len(shape) != 5 or shape[0] != 1 or shape[3:] != (FRACTAL_ROWS, _PER_LINE):
        return None if len(shape) == 5 and None in shape else False
    dense = zip(view_strides(view)[2:], (BLOCK_BYTES, _PER_LINE, 1), strict=True)
    return all(stride in (wanted, None) for stride, wanted in dense)


@template(
    "tload",
    "load-scales",
    *_TO_L1,
    each("dst", "to have several rows", lambda tile: tile_type(tile).rows > 1),
    each("src", f"to be 1 x m x k dense boxes of {FRACTAL_ROWS} x {_PER_LINE}", _is_boxed),
)
def load_scales(t: Emitter) -> None:
    """One burst from global memory for the boxes of each 16 lines."""
    view, tile = t.view("src"), t.tile("dst")
    lines, length = tile.lines
    bursts = smaller(view.shape[1], ceil_div(lines, FRACTAL_ROWS))
    boxes = smaller(view.shape[2], ceil_div(length, _PER_LINE))
    level = Level(bursts, view.strides[1], tile.pitch * FRACTAL_ROWS)
    copy_levels(t, tile, view, boxes * BLOCK_BYTES, [level])


@template(
    "tload",
    "load-row-of-scales",
    *_TO_L1,
    each("dst", "to have one row", lambda tile: tile_type(tile).rows == 1),
    CONTIGUOUS_LINES,
)
def load_row_of_scales(t: Emitter) -> None:
    """One burst from global memory."""
    tile = t.tile("dst")
    copy_levels(t, tile, t.view("src"), tile.cols, [Level(1, 0, 0)])


def _boxed_alike(op: Op) -> bool:
    return op.tile("src").layout == op.tile("dst").layout and holds_scales(op["src"])


@template(
    "tmov",
    "move-scales",
    *route(Space.MAT, Space.SCALING),
    *_SCALES,
    Constraint("`src` boxed as `dst` is", _boxed_alike),
)
def move_scales(t: Emitter) -> None:
    """One load from L1, which packs the boxes as densely as the multiply expects from its k."""
    src, dst = t.tiles("src dst")
    lines, length = dst.lines
    if not is_compact(dst):
        lines, _ = dst.all_lines
    per_box = BLOCK_BYTES if dst.type.rows == 1 else _PER_LINE
    boxes = ceil_div(length, per_box)
    side, space = ("ca", Space.LEFT) if dst.type.layout == "ZZ" else ("cb", Space.RIGHT)
    address = t.emit("castptr", dst.pointer, result=I64).result
    t.emit(
        f"load_cbuf_to_{side}_mx",
        src.pointer,
        t.emit("castptr", address, result=PointerType(dst.element, space)).result,
        x_start_position=0,
        y_start_position=0,
        x_step=ceil_div(lines, FRACTAL_ROWS),
        y_step=boxes,
        src_stride=ceil_div(src.pitch, per_box),
        dst_stride=boxes,
    )
