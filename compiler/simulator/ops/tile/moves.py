"""Copies between tiles: whole, out of a larger one, into one, turned, joined and padded."""

from dataclasses import replace
from typing import Any

import numpy as np

from compiler.chip import FRACTAL_ROWS, Space
from compiler.dialect.ir import Op
from compiler.dialect.tile.moves import packs_exponents
from compiler.dialect.types import PAD_VALUES
from compiler.rounding import ceil_div
from compiler.simulator.faults import Fault
from compiler.simulator.handles.tiles import Pair, Tile, overlap
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.conversions import convert_data
from compiler.simulator.numerics.data import Array, Data, rearranged, select
from compiler.simulator.numerics.elements import as_element, as_scalar
from compiler.simulator.ops.tile.fixpipe import drained
from compiler.simulator.ops.tile.transfers import pad_value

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
        parts = dict(enumerate(halves(data, _SPLIT_AXES[mode])))
    if not parts:
        dst.write(core, data, origin)
    for subblock, part in parts.items():
        there = replace(dst, place=core.block.on_vector_core(dst.start, subblock))
        there.write(core, part, origin)


def halves(data: Data, axis: int) -> list[Data]:
    """Of an odd number of lines, the first half gets the spare one."""
    middle = ceil_div(data.values.shape[axis], 2)
    return [data.at((slice(None),) * axis + (cut,)) for cut in (slice(middle), slice(middle, None))]


def _taken(op: Op, shape: Pair) -> Pair:
    """How much of the source fills this shape, which each of two cores may hold half of."""
    axis = _SPLIT_AXES.get(op.attr("accToVecMode"))
    return shape[0] * (2 if axis == 0 else 1), shape[1] * (2 if axis == 1 else 1)


def boxed_exponents(exponents: Array) -> Array:
    """A matrix of MX exponents as one run of 16x2 boxes, in ZZ order."""
    rows, cols = exponents.shape
    padded = np.pad(exponents, [(0, -rows % FRACTAL_ROWS), (0, cols % 2)])
    boxes = padded.reshape(len(padded) // FRACTAL_ROWS, FRACTAL_ROWS, -1, 2)
    return boxes.swapaxes(1, 2).ravel()


@executes("pto.tmov")
def _move(op: Op) -> Action:
    def move(core: Core, src: Tile, dst: Tile, fp: Tile | None, pre_quant_scalar: int) -> None:
        wanted = src.valid if src.type.space is Space.ACC else dst.valid
        shape = overlap(overlap(wanted, src.type.shape), _taken(op, dst.type.shape))
        if src.type.space is dst.type.space:
            shape = overlap(shape, src.valid)
        _deliver(core, op, src.read(core, shape), dst, fp, pre_quant_scalar, (0, 0))

    def pack(core: Core, src: Tile, dst: Tile) -> None:
        is_turned = op.attr("grpAxis") == "axis0"
        by_row = src.read(core).moved(lambda a: a.T if is_turned else a.reshape(dst.valid))
        core.store(dst.start, by_row.moved(boxed_exponents))

    return pack if packs_exponents(op) else move


@executes("pto.textract")
def _extract(op: Op) -> Action:
    def extract(
        core: Core,
        src: Tile,
        index_row: int,
        index_col: int,
        dst: Tile,
        fp: Tile,
        pre_quant_scalar: int,
    ) -> None:
        data = src.read(core, _taken(op, dst.valid), (index_row, index_col))
        _deliver(core, op, data, dst, fp, pre_quant_scalar, (0, 0))

    return extract


@executes("pto.tinsert")
def _insert(op: Op) -> Action:
    return lambda core, src, index_row, index_col, dst, fp, pre_quant_scalar: _deliver(
        core, op, src.read(core), dst, fp, pre_quant_scalar, (index_row, index_col)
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
            dst.write(core, Data(np.full(dst.type.shape, pad_value(kind, dst.dtype))))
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
    first, second = (
        np.clip(counts.read(core, (rows, 1)).values.astype(np.int64), 0, tile.valid[1])
        for tile, counts in ((src0, src0_idx), (src1, src1_idx))
    )
    parts = [tile.read(core, (rows, tile.valid[1])) for tile in (src0, src1)]
    column = np.arange(cols)
    picks = np.where(column < first, column, column - first + src0.valid[1])
    is_written = column < first + second
    joined = rearranged(
        lambda *both: np.take_along_axis(np.hstack(both), picks * is_written, 1), *parts
    )
    dst.write(core, select(is_written, joined, dst.read(core)))


def element_at(tile: Tile, offsets: Any) -> Any:
    """The distances in bytes of the elements that these linear offsets count to."""
    rows, cols = tile.axes
    count = (
        int(rows.offset(tile.type.rows - 1) + cols.offset(tile.type.cols - 1))
    ) // tile.dtype.itemsize + 1
    flat = np.ravel(offsets)
    if (outside := flat[(flat < 0) | (flat >= count)]).size:
        message = f"this touches element {outside[0]} of a tile that has {count}"
        raise Fault("out-of-bounds", message)
    return np.asarray(offsets, np.int64) * tile.dtype.itemsize


def _single(tile: Tile, offset: int) -> Pointer:
    return tile.start.moved(int(element_at(tile, offset)))


@executes("pto.tgetval")
def _get_value(op: Op) -> Action:
    def get(core: Core, src: Tile, offset: int) -> Any:
        values, junk = core.load(_single(src, offset), src.dtype, (1,))
        if junk is not None:
            core.warn(
                "unwritten-data", f"element {offset} comes from memory that was never written"
            )
        return as_scalar(values[0], op.result.type)

    return get


@action("pto.tsetval")
def _set_value(core: Core, dst: Tile, offset: int, val: Any) -> None:
    core.store(_single(dst, offset), Data(as_element(val, dst.dtype).reshape(1)))
