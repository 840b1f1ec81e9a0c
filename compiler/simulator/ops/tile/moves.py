"""Copies between tiles: whole, out of a larger one, into one, turned, joined and padded."""

from dataclasses import replace
from math import prod

import numpy as np

from compiler.chip import FRACTAL_ROWS, Space
from compiler.dialect.interfaces.indexing import Padding
from compiler.dialect.ir import Op
from compiler.dialect.tile.movement.copies import packs_exponents
from compiler.dialect.types import PAD_VALUES, Fp4ValueTileType
from compiler.rounding import ceil_div
from compiler.simulator.faults import Fault
from compiler.simulator.handles.fp4 import copy_values
from compiler.simulator.handles.scalars import load_value, store_value
from compiler.simulator.handles.tiles import Pair, Tile, overlap, pad_value
from compiler.simulator.machine.backends import is_for_vpto
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.conversions import convert_data
from compiler.simulator.numerics.data import Array, Data, rearranged, select
from compiler.simulator.numerics.elements import unsigned
from compiler.simulator.ops.tile.fixpipe import drained

_SPLIT_AXES = {"dual_mode_split_m": 0, "dual_mode_split_n": 1}


def _deliver(
    core: Core, op: Op, data: Data, dst: Tile, fp: Tile | None, word: int | None, origin: Pair
) -> None:
    source, mode = op.tile("src"), op.attr("accToVecMode")
    if source.space is Space.ACC:
        data = drained(core, op, data, dst.element, fp, word)
    elif data.values.itemsize != dst.dtype.itemsize:  # a bias is widened on its way
        data = convert_data(data, op.element("src"), dst.element)
    parts = {1: data} if mode == "single_mode_vec1" else {}
    if mode in _SPLIT_AXES:
        parts = dict(enumerate(_halves(data, _SPLIT_AXES[mode])))
    if not parts:
        dst.as_taken(core, "dst").write(core, data, origin)
    for subblock, part in parts.items():
        there = replace(dst, place=core.block.on_vector_core(dst.start, subblock))
        there.write(core, part, origin)


def _halves(data: Data, axis: int) -> list[Data]:
    """Of an odd number of lines, the first half gets the spare one."""
    middle = ceil_div(data.values.shape[axis], 2)
    return [data.at((slice(None),) * axis + (cut,)) for cut in (slice(middle), slice(middle, None))]


def _room(op: Op) -> Pair:
    """How much the destination takes, if each of two cores may hold half."""
    (rows, cols), axis = op.tile("dst").shape, _SPLIT_AXES.get(op.attr("accToVecMode"))
    return rows * (2 if axis == 0 else 1), cols * (2 if axis == 1 else 1)


def _with_padding(core: Core, src: Tile, dst: Tile, shape: Pair, corner: Pair) -> Pair:
    """The library fills all of an operand of the cube unit that is not compact."""
    indexing = core.op.indexing(core.arch)
    if not indexing or indexing.padding is not Padding.COPIED or is_for_vpto(core):
        return shape
    rows, cols = overlap(dst.type.shape, (src.type.rows - corner[0], src.type.cols - corner[1]))
    return max(rows, shape[0]), max(cols, shape[1])


def boxed_exponents(exponents: Array) -> Array:
    """A matrix of MX exponents as one run of 16x2 boxes, in ZZ order."""
    rows, cols = exponents.shape
    padded = np.pad(exponents, [(0, -rows % FRACTAL_ROWS), (0, cols % 2)])
    boxes = padded.reshape(ceil_div(rows, FRACTAL_ROWS), FRACTAL_ROWS, ceil_div(cols, 2), 2)
    return boxes.swapaxes(1, 2).ravel()


@executes("pto.tmov")
def _move(op: Op) -> Action:
    if isinstance(op["src"].type, Fp4ValueTileType):
        return lambda core, src, dst: copy_values(core, src, (0, 0), dst)
    room = _room(op)

    def move(core: Core, src: Tile, dst: Tile, fp: Tile | None, pre_quant_scalar: int) -> None:
        wanted = src.valid if src.type.space is Space.ACC else dst.valid
        shape = overlap(overlap(wanted, src.type.shape), room)
        if src.type.space is dst.type.space:
            shape = overlap(shape, src.valid)
        shape = _with_padding(core, src, dst, shape, (0, 0))
        _deliver(
            core, op, src.as_taken(core, "src").read(core, shape), dst, fp, pre_quant_scalar, (0, 0)
        )

    def pack(core: Core, src: Tile, dst: Tile) -> None:
        data, is_turned = src.read(core), op.attr("grpAxis") == "axis0"
        if not is_turned and prod(src.valid) != prod(dst.valid):
            message = f"this packs {prod(src.valid)} exponents into a tile for {prod(dst.valid)}"
            raise Fault("invalid-value", message)
        by_row = data.moved(np.transpose) if is_turned else data.reshaped(*dst.valid)
        core.store(dst.start, by_row.moved(boxed_exponents))

    return pack if packs_exponents(op) else move


@executes("pto.textract")
def _extract(op: Op) -> Action:
    if isinstance(op["src"].type, Fp4ValueTileType):
        return lambda core, src, index_row, index_col, dst: copy_values(
            core, src, (index_row, index_col), dst
        )
    is_split = op.attr("accToVecMode") in _SPLIT_AXES  # then the source says how much is taken

    def extract(
        core: Core,
        src: Tile,
        index_row: int,
        index_col: int,
        dst: Tile,
        fp: Tile,
        pre_quant_scalar: int,
    ) -> None:
        corner = index_row, index_col
        shape = _with_padding(core, src, dst, src.valid if is_split else dst.valid, corner)
        data = src.as_taken(core, "src").read(core, shape, corner)
        _deliver(core, op, data, dst, fp, pre_quant_scalar, (0, 0))

    return extract


@executes("pto.tinsert")
def _insert(op: Op) -> Action:
    return lambda core, src, index_row, index_col, dst, fp, pre_quant_scalar: _deliver(
        core,
        op,
        src.as_taken(core, "src").read(core),
        dst,
        fp,
        pre_quant_scalar,
        (index_row, index_col),
    )


@action("pto.ttrans")
def _transpose(core: Core, src: Tile, dst: Tile) -> None:
    dst.write(core, src.read(core).moved(np.transpose))


@executes("pto.tfillpad")
def _fill_padding(op: Op) -> Action:
    kind = op.attr("padValue") or PAD_VALUES[op.tile("dst").pad]

    def fill(core: Core, src: Tile, dst: Tile) -> None:
        if 0 not in dst.valid:
            data = src.read(core)
            # In vec, the library fills all columns, but only the rows that are valid in a tile.
            is_by_rows = dst.type.space is Space.VEC and dst.type.layout == "ND"
            rows = max(src.valid[0], dst.valid[0]) if is_by_rows else dst.type.rows
            value = pad_value(core, "zero" if dst.element.is_low_precision else kind, dst.dtype)
            dst.write(core, Data(np.full((rows, dst.type.cols), value)))
            dst.write(core, data)

    return fill


@action("pto.tconcat")
def _concatenate(core: Core, src0: Tile, src1: Tile, dst: Tile) -> None:
    parts = [tile.read(core, (dst.valid[0], tile.valid[1])) for tile in (src0, src1)]
    dst.write(core, rearranged(lambda *arrays: np.hstack(arrays), *parts))


@action("pto.tconcatidx")
def _concatenate_by_counts(
    core: Core, src0: Tile, src1: Tile, src0_idx: Tile, src1_idx: Tile, dst: Tile
) -> None:
    rows, cols = dst.valid

    def taken(tile: Tile, sizes: Tile) -> Array:
        """The library divides each size by that of its own element."""
        counts: Array = unsigned(sizes.read(core, (rows, 1)).values) // sizes.dtype.itemsize
        return counts.clip(max=tile.valid[1])

    first, second = taken(src0, src0_idx), taken(src1, src1_idx)
    parts = [tile.read(core, (rows, tile.valid[1])) for tile in (src0, src1)]
    column = np.arange(cols)
    picks = np.where(column < first, column, column - first + src0.valid[1])
    is_written = column < first + second
    joined = rearranged(
        lambda *both: np.take_along_axis(np.hstack(both), picks * is_written, 1), *parts
    )
    dst.write(core, select(is_written, joined, dst.read(core)))


@action("pto.tinterleave")
def _interleave(core: Core, src0: Tile, src1: Tile, dst0: Tile, dst1: Tile) -> None:
    rows, cols = dst0.valid
    sources = (tile.read(core, dst0.valid) for tile in (src0, src1))
    woven = rearranged(lambda *both: np.stack(both, -1), *sources).reshaped(rows, 2 * cols)
    for tile, half in zip((dst0, dst1), _halves(woven, 1), strict=True):
        tile.write(core, half)


@action("pto.tdeinterleave")
def _deinterleave(core: Core, src0: Tile, src1: Tile | None, dst0: Tile, dst1: Tile) -> None:
    sources = [tile.read(core) for tile in (src0, src1) if tile]
    joined = rearranged(lambda *arrays: np.hstack(arrays), *sources)
    for first, tile in enumerate((dst0, dst1)):
        tile.write(core, joined.at(np.s_[:, first::2]))


def _single(tile: Tile, offset: int) -> Pointer:
    return tile.start.moved(int(tile.element_offsets(offset)))


@executes("pto.tgetval")
def _get_value(op: Op) -> Action:
    return lambda core, src, offset: load_value(core, _single(src, offset), op.result.type)


@action("pto.tsetval")
def _set_value(core: Core, dst: Tile, offset: int, val: int | float | np.generic) -> None:
    store_value(core, _single(dst, offset), dst.element, val)
