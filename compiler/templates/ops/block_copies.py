"""Copies of whole 32-byte blocks out of UB: to L1 for the cube, or between rows and fractals."""

from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.fields import tile_type
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Pointer, Size, ceil_div, smaller
from compiler.templates.constraints import UNCHANGED, Constraint, each, laid_out, route
from compiler.templates.ops.cube.geometry import window_origin
from compiler.templates.selection import template


def _block_strides(tile: Tile, width: int) -> tuple[int, int]:
    """The strides from row to row and from block to block of a row, in blocks of 32 bytes."""
    return tile.strides[0] // width, tile.strides[1]


_BLOCKS = (
    laid_out("src dst", "ND NZ"),
    each("src dst", "to have no boxes of 1024 bytes", lambda tile: tile_type(tile).fractal != 1024),
    *UNCHANGED,
)
_BOXED = Constraint(
    "`src` or `dst` laid out NZ", lambda op: "NZ" in (op.tile("src").layout, op.tile("dst").layout)
)


@template("tmov textract tinsert", "stage-in-l1", *route(Space.VEC, Space.MAT), *_BLOCKS)
@template("tmov textract tinsert", "copy-blocks", *route(Space.VEC, Space.VEC), *_BLOCKS, _BOXED)
def copy_blocks(t: Emitter) -> None:
    """Bursts of 32-byte blocks. Between rows and fractals, one copy for each column of blocks."""
    src, dst = t.tiles("src dst")
    width = BLOCK_BYTES // src.element.bytes
    row, col = window_origin(t, 1, width)
    if t.name == "tinsert":
        source, target, (rows, cols) = src.pointer, dst.at(row, col), src.valid
        if isinstance(cols, int) and cols % width:
            raise t.op.unsupported(f"of rows that are no multiple of {BLOCK_BYTES} bytes")
        t.trap_unless_zero(cols % width)
    else:
        source, target, (rows, cols) = src.at(row, col), dst.pointer, dst.valid
    if t.name == "tmov" and dst.type.space is Space.VEC:
        rows, cols = smaller(rows, src.rows), smaller(cols, src.cols)
    instruction = "mte_ub_l1" if dst.type.space is Space.MAT else "mte_ub_ub"
    blocks = ceil_div(cols, width)
    (src_row, src_block), (dst_row, dst_block) = (_block_strides(x, width) for x in (src, dst))

    def copy(ends: tuple[Pointer, Pointer], count: Size, length: Size, *strides: int) -> None:
        t.emit(instruction, *ends, count, length, *(stride - length for stride in strides))

    if src.type.layout == dst.type.layout == "ND":
        copy((source, target), rows, blocks, src_row, dst_row)
    elif src.type.layout == dst.type.layout:
        copy((source, target), blocks, rows, src_block, dst_block)
    else:
        for block in t.range(blocks):
            ends = source + block * (src_block * width), target + block * (dst_block * width)
            copy(ends, rows, 1, src_row, dst_row)
