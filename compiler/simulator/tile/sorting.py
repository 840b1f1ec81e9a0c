"""Sorting, merging and counting. Sorted data is 8-byte records: a value, and its index at byte 4."""

import numpy as np

from compiler.dialect.ir import Op
from compiler.dialect.tile.sorting import histogram_byte
from compiler.simulator.data import BYTE, Array, Data, DType, rearranged
from compiler.simulator.decoding import Action, action, executes
from compiler.simulator.machine import Core
from compiler.simulator.tiles import Tile

_RUN, _WAYS = 32, 4
_RECORD: DType = np.dtype(np.uint64)


def _descending(records: Array, dtype: DType) -> Array:
    """The order that sorts the last axis; of equal values, the earlier stays first."""
    keys = np.ascontiguousarray(records).view(dtype)[..., :: _RECORD.itemsize // dtype.itemsize]
    return np.argsort(-keys.astype(np.float64), axis=-1, kind="stable")


def _sorted_in_runs(records: Data, dtype: DType, length: int) -> Data:
    """Each run of so many records along the last axis, sorted; the last run may be shorter."""
    order = _descending(records.values, dtype)
    order = np.take_along_axis(order, np.argsort(order // length, axis=-1, kind="stable"), -1)
    return records.moved(lambda array: np.take_along_axis(array, order, -1))


@action("pto.tsort32")
def _sort(core: Core, src: Tile, idx: Tile, dst: Tile) -> None:
    rows, cols = dst.valid[0], src.valid[1]
    values, junk = src.read(core, (rows, cols))
    indices = idx.read(core, (1 if idx.valid[0] == 1 else rows, cols)).values.view(np.uint32)
    records = values.view(f"u{values.itemsize}") | indices.astype(_RECORD) << np.uint64(32)
    result = _sorted_in_runs(Data(records, junk), src.dtype, _RUN)
    core.store(dst.start, result, (dst.axes[0].outer, _RECORD.itemsize))


def _records(core: Core, tile: Tile) -> Data:
    count = tile.valid[1] * tile.dtype.itemsize // _RECORD.itemsize
    return core.load(tile.start, _RECORD, (count,))


@executes("pto.tmrgsort")
def _merge(op: Op) -> Action:
    def within_one(core: Core, srcs: list[Tile], block_len: int, dsts: Tile) -> None:
        length = max(_WAYS * block_len * dsts.dtype.itemsize // _RECORD.itemsize, 1)
        records = _records(core, srcs[0])
        whole = records.at(slice(records.values.size // length * length))
        core.store(dsts.start, _sorted_in_runs(whole, dsts.dtype, length))

    def of_several(core: Core, srcs: list[Tile], dsts: Tile, excuted: Array) -> None:
        lists = [_records(core, tile) for tile in srcs]
        sizes = [records.values.size for records in lists]
        joined = rearranged(lambda *arrays: np.concatenate(arrays), *lists)
        order = _descending(joined.values, dsts.dtype)
        ends = np.cumsum(sizes)
        if op.attr("exhausted"):
            # The merge stops when it has taken the last record of any list.
            order = order[: np.isin(order, ends - 1).argmax() + 1 if min(sizes) else 0]
        excuted[:] = np.bincount(np.searchsorted(ends, order, "right"), minlength=_WAYS)
        room = dsts.valid[1] * dsts.dtype.itemsize // _RECORD.itemsize
        core.store(dsts.start, joined.at(order[:room]))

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
