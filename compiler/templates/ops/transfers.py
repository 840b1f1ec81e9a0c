"""Loads and stores between global memory and tiles in UB or L1 that keep their layout."""

from collections.abc import Sequence
from typing import NamedTuple

from compiler.analysis.strides import view_layout, view_shape, view_strides
from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.ir import Op, Value
from compiler.dialect.registry import lookup
from compiler.dialect.types import (
    PAD_VALUES,
    ROW_MAJOR,
    Fp4ValueTileType,
    Scalar,
    Shape,
    TileType,
    rank_of,
)
from compiler.dialect.vpto.instructions import DMA_LOOPS, signless
from compiler.templates.builder.buffers import Tile, View
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Pointer, Size, smaller
from compiler.templates.constraints import (
    Answer,
    Constraint,
    equal,
    in_space,
    laid_out,
    with_attribute,
    without,
)
from compiler.templates.ops.limits import pad_value
from compiler.templates.selection import template

_NZ_RANK = 5


def _tile_and_view(op: Op) -> tuple[str, str]:
    return ("dst", "src") if isinstance(op["dst"].type, TileType) else ("src", "dst")


def _line_axis(op: Op, shape: Shape) -> int:
    """The view's dimension that runs along the tile's lines, counted from the end."""
    tile = op.tile(_tile_and_view(op)[0])
    by_rows = tile.blayout == ROW_MAJOR
    long = [axis for axis in range(-len(shape), 0) if shape[axis] != 1]
    if tile.shape[not by_rows] == 1 and len(long) == 1:
        return long[0]  # a single line may lie either way
    return -1 if by_rows or len(shape) == 1 else -2


def _lines_are_contiguous(op: Op) -> Answer:
    view = op[_tile_and_view(op)[1]]
    shape = view_shape(view)
    axis = _line_axis(op, shape)
    stride = 1 if shape[axis] == 1 else view_strides(view)[axis]
    if stride is not None:
        return stride == 1
    # A layout is the promise that this stride is 1.
    return view_layout(view) == ("nd" if axis == -1 else "dn") or None


PLAIN_LOAD = without("left_padding_num right_padding_num"), with_attribute("init_out_buffer", False)
CONTIGUOUS_LINES = Constraint("a view with stride 1 along the tile's lines", _lines_are_contiguous)
_NZ_VIEW = Constraint(
    f"a view of rank {_NZ_RANK}", lambda op: rank_of(op[_tile_and_view(op)[1]].type) == _NZ_RANK
)


class Level(NamedTuple):
    """One level of a nested copy. Its strides count elements."""

    times: Size
    in_view: Size
    in_tile: Size


def _by_lines(t: Emitter) -> None:
    """The view's other dimensions, taken together, number the tile's lines."""
    tile_name, view_name = _tile_and_view(t.op)
    tile, view = t.tile(tile_name), t.view(view_name)
    (lines, length), stores = tile.lines, view_name == "dst"
    dimensions = list(zip(view.shape, view.strides, strict=True))
    axis = _line_axis(t.op, view_shape(view.value))
    view.require_contiguous(axis)
    length = smaller(length, dimensions.pop(axis)[0])
    across = [(size, stride) for size, stride in dimensions if size != 1] or [(1, 0)]
    if len(across) == 1:
        across = [(smaller(size, lines), stride) for size, stride in across]
    levels: list[Level] = []
    count: Size = 1
    for size, stride in reversed(across):
        levels.append(Level(size, stride, count * tile.pitch))
        count = count * size
    if len(levels) == 1:
        copy_levels(t, tile, view, length, levels, stores=stores)
        return
    for _ in t.when(count - lines < 1):
        copy_levels(t, tile, view, length, levels, stores=stores)
    # A nested copy cannot stop halfway, so a tile with fewer lines than the view gets them singly.
    for _ in t.when(count - lines > 0):
        for line in t.range(lines):
            starts = _start_in_view(line, levels), line * tile.pitch
            copy_levels(t, tile, view, length, [Level(1, 0, 0)], starts, stores=stores)


def _start_in_view(line: Size, levels: Sequence[Level]) -> Size:
    start: Size = 0
    for level in levels:
        outer = line // level.times
        start, line = start + (line - outer * level.times) * level.in_view, outer
    return start


def _by_fractals(t: Emitter) -> None:
    """The view is batches x box columns x box rows x 16 x 32 bytes; a burst is a box column."""
    tile_name, view_name = _tile_and_view(t.op)
    tile, view = t.tile(tile_name), t.view(view_name)
    width = BLOCK_BYTES // tile.element.bytes
    (batches, columns, *_), column = view.shape, tile.pitch * width
    levels = [Level(columns, view.strides[1], column)]
    if batches != 1:
        levels.append(Level(batches, view.strides[0], columns * column))
    copy_levels(t, tile, view, tile.rows * width, levels, stores=view_name == "dst")


def copy_levels(
    t: Emitter,
    tile: Tile,
    view: View,
    length: Size,
    levels: Sequence[Level],
    starts: tuple[Size, Size] = (0, 0),
    *,
    stores: bool = False,
) -> None:
    """`levels` go from the bursts outwards. Those that the instruction lacks become loops.

    `starts` are where the copy begins in the view and in the tile. It loads, unless it `stores`.
    """
    if isinstance(tile.type, Fp4ValueTileType):
        raise t.op.unsupported("line by line into a tile that counts FP4 values")
    size = tile.element.bytes

    def nest(gm: Pointer, ub: Pointer, levels: Sequence[Level]) -> None:
        if len(levels) > 1 + DMA_LOOPS:
            outer = levels[-1]
            for step in t.range(outer.times):
                nest(gm + step * outer.in_view, ub + step * outer.in_tile, levels[:-1])
            return
        counts = [level.times for level in levels]
        in_gm = [level.in_view * size for level in levels]
        in_ub = [level.in_tile * size for level in levels]
        source, destination = (in_ub, in_gm) if stores else (in_gm, in_ub)
        bursts = {
            "len_burst": length * size,
            "n_burst": counts[0],
            "nburst_src_stride": source[0],
            "nburst_dst_stride": destination[0],
            "loop_counts": counts[1:],
            "loop_src_strides": source[1:],
            "loop_dst_strides": destination[1:],
        }
        if tile.type.space is Space.MAT:
            t.emit("mte_gm_l1", gm, ub, **bursts)
        elif stores:
            t.emit("mte_ub_gm", ub, gm, **bursts)
        else:
            t.emit("mte_gm_ub", gm, ub, l2_cache_ctl=0, pad_value=_padding(t, tile), **bursts)

    if stores and _adds(t.op):
        t.emit(f"set_atomic_{atomic_type(view.element)}")
        t.emit("set_atomic_add")
    nest(view.pointer + starts[0], tile.pointer + starts[1], levels)
    if stores and _adds(t.op):
        t.emit("set_atomic_none")


def _adds(op: Op) -> bool:
    return bool(op.attr("atomicType") == "atomic_add")


def _padding(t: Emitter, tile: Tile) -> Value | None:
    """What fills each line's last 32-byte block."""
    kind, element = PAD_VALUES[tile.type.pad], tile.element
    if (value := pad_value(kind, element)) is None:
        return None
    if value == 0 or element.is_low_precision:  # which pto-isa pads only with zeros
        return t.constant(0, signless(min(element.bits, 32)))
    return t.constant(value, element)


_LOADS = in_space("dst", Space.VEC, Space.MAT), *PLAIN_LOAD
_BOXED_FOR_L1 = Constraint(
    "a view with layout nz, to fill a tile in mat",
    lambda op: op.tile("dst").space is Space.VEC or equal(view_layout(op["src"]), "nz"),
)


@template("tload", "load-lines", *_LOADS, laid_out("dst", "ND DN"), CONTIGUOUS_LINES)
def load_lines(t: Emitter) -> None:
    """One burst from global memory for each row, or each column of a column-major tile."""
    _by_lines(t)


@template("tload", "load-fractals", *_LOADS, laid_out("dst", "NZ"), _NZ_VIEW, _BOXED_FOR_L1)
def load_fractals(t: Emitter) -> None:
    """One burst from global memory for each column of boxes."""
    _by_fractals(t)


def atomic_type(element: Scalar) -> str:
    return f"s{element.bits}" if element.is_signless or element.is_signed else element.spelling


def _has_lines(op: Op) -> bool:
    tile = op.tile("src")
    return tile.layout in ("ND", "DN") or (tile.rows == 1 and tile.blayout == ROW_MAJOR)


CAN_ADD = Constraint(
    "floats or signed integers of up to 32 bits, to add atomically",
    lambda op: not _adds(op) or bool(lookup(f"pto.set_atomic_{atomic_type(op.element('dst'))}")),
)
_STORES = in_space("src", Space.VEC), CAN_ADD
_IN_LINES = Constraint("`src` laid out ND or DN, or of one row", _has_lines)


@template("tstore", "store-lines", *_STORES, _IN_LINES, CONTIGUOUS_LINES)
def store_lines(t: Emitter) -> None:
    """One burst to global memory for each row, or each column of a column-major tile."""
    _by_lines(t)


@template("tstore", "store-fractals", *_STORES, laid_out("src", "NZ"), _NZ_VIEW)
def store_fractals(t: Emitter) -> None:
    """One burst to global memory for each column of boxes."""
    _by_fractals(t)
