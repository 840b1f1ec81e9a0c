"""Sorting, merging and counting."""

import numpy as np

from compiler.dialect.ir import Op
from compiler.dialect.tile.vector.sorting import histogram_byte
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics.data import BYTE, Array, Data
from compiler.simulator.numerics.records import (
    RECORD,
    RUN,
    WAYS,
    merged,
    records_of,
    sorted_in_runs,
)


@action("pto.tsort32")
def _sort(core: Core, src: Tile, idx: Tile, dst: Tile) -> None:
    rows, cols = dst.valid[0], src.valid[1]
    indices = idx.read(core, (1 if idx.valid[0] == 1 else rows, cols)).values
    records = records_of(src.read(core, (rows, cols)), indices)
    result = sorted_in_runs(records, src.dtype, RUN)
    core.store(dst.start, result, (dst.row_pitch, RECORD.itemsize))


def _records(core: Core, tile: Tile) -> Data:
    count = tile.valid[1] * tile.dtype.itemsize // RECORD.itemsize
    return core.load(tile.start, RECORD, (count,))


@executes("pto.tmrgsort")
def _merge(op: Op) -> Action:
    def within_one(core: Core, srcs: list[Tile], block_len: int, dsts: Tile) -> None:
        length = max(WAYS * block_len * dsts.dtype.itemsize // RECORD.itemsize, 1)
        records = _records(core, srcs[0])
        whole = records.at(slice(records.values.size // length * length))
        core.store(dsts.start, sorted_in_runs(whole, dsts.dtype, length))

    def of_several(core: Core, srcs: list[Tile], dsts: Tile, excuted: Array) -> None:
        lists = [_records(core, tile) for tile in srcs]
        records, excuted[:] = merged(lists, dsts.dtype, op.attr("exhausted"))
        room = dsts.valid[1] * dsts.dtype.itemsize // RECORD.itemsize
        core.store(dsts.start, records.at(slice(room)))

    return within_one if op.has("block_len") else of_several


@executes("pto.thistogram")
def _histogram(op: Op) -> Action:
    byte = histogram_byte(op)

    def count(core: Core, src: Tile, idx: Tile, dst: Tile) -> None:
        (rows, cols), size = src.valid, src.dtype.itemsize
        data = src.read(core)
        digits = data.values.view(BYTE).reshape(rows, cols, size)
        counted = np.ones((rows, cols), bool)
        for position, higher in enumerate(range(size - 1, byte, -1)):
            # 16-bit elements have a filter for each row, wider ones a row for each byte.
            wanted = idx.read(core, (rows, 1) if size == 2 else (1, 1), (position, 0))
            counted &= digits[..., higher] == wanted.values.view(BYTE)
        bins = (np.arange(rows)[:, None] * 256 + digits[..., byte])[counted]
        totals = np.bincount(bins, minlength=rows * 256).reshape(rows, 256).cumsum(axis=1)
        junk = np.broadcast_to(data.marks.any(axis=1, keepdims=True), totals.shape)
        dst.write(core, Data(totals.astype(dst.dtype), junk))

    return count
