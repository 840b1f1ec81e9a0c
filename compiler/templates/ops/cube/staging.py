"""Copies from UB to L1, by which a vector core hands an operand to the cube."""

from compiler.chip import BLOCK_BYTES, Space
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Pointer, Size, ceil_div
from compiler.templates.constraints import each, laid_out
from compiler.templates.ops.cube.geometry import route, window_origin
from compiler.templates.selection import template


def _block_strides(tile: Tile, width: int) -> tuple[int, int]:
    """In blocks of 32 bytes: from row to row, and from one block of a row to the next."""
    return tile.strides[0] // width, tile.strides[1]


@template(
    "tmov textract tinsert",
    "stage-in-l1",
    *route(Space.VEC, Space.MAT),
    laid_out("src dst", "ND NZ"),
    each("src dst", "to have no boxes of 1024 bytes", lambda tile: tile.type.fractal != 1024),
)
def stage(t: Emitter) -> None:
    """Bursts of 32-byte blocks. Between rows and fractals, one copy for each column of blocks."""
    src, dst = t.tiles("src dst")
    width = BLOCK_BYTES // src.element.bytes
    row, col = window_origin(t, 1, width)
    if t.name == "tinsert":
        source, target, (rows, cols) = src.pointer, dst.at(row, col), src.valid
        if isinstance(cols, int) and cols % width:
            raise t.op.unsupported(f"into L1 of rows that are no multiple of {BLOCK_BYTES} bytes")
    else:
        source, target, (rows, cols) = src.at(row, col), dst.pointer, dst.valid
    blocks = ceil_div(cols, width)
    (src_row, src_block), (dst_row, dst_block) = (_block_strides(x, width) for x in (src, dst))

    def copy(ends: tuple[Pointer, Pointer], count: Size, length: Size, *strides: int) -> None:
        t.emit("mte_ub_l1", *ends, count, length, *(stride - length for stride in strides))

    if src.type.layout == dst.type.layout == "ND":
        copy((source, target), rows, blocks, src_row, dst_row)
    elif src.type.layout == dst.type.layout:
        copy((source, target), blocks, rows, src_block, dst_block)
    else:
        for block in t.range(blocks):
            ends = source + block * (src_block * width), target + block * (dst_block * width)
            copy(ends, rows, 1, src_row, dst_row)
