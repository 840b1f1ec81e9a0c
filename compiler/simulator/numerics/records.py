"""Sorts and merges 8-byte records, largest first. Each is a value, and its index at byte 4."""

from collections.abc import Sequence

import numpy as np

from compiler.simulator.numerics.data import Array, Data, DType, rearranged

RUN, WAYS = 32, 4  # the records that one sort takes, and the lists that one merge does
RECORD: DType = np.dtype(np.uint64)


def records_of(scores: Data, indices: Array) -> Data:
    bits = scores.values.view(f"u{scores.values.itemsize}")
    return Data(bits | indices.view(np.uint32).astype(RECORD) << np.uint64(32), scores.junk)


def _descending(records: Array, dtype: DType) -> Array:
    """The order that sorts the last axis; of equal values, the earlier stays first."""
    keys = np.ascontiguousarray(records).view(dtype)[..., :: RECORD.itemsize // dtype.itemsize]
    return np.argsort(-keys.astype(np.float64), axis=-1, kind="stable")


def sorted_in_runs(records: Data, dtype: DType, length: int) -> Data:
    """Each run of so many records along the last axis, sorted; the last run may be shorter."""
    order = _descending(records.values, dtype)
    order = np.take_along_axis(order, np.argsort(order // length, axis=-1, kind="stable"), -1)
    return records.moved(lambda array: np.take_along_axis(array, order, -1))


def merged(lists: Sequence[Data], dtype: DType, stops_early: bool) -> tuple[Data, Array]:
    """The records in order, and how many each list gave."""
    sizes = [records.values.size for records in lists]
    joined = rearranged(lambda *arrays: np.concatenate(arrays), *lists)
    order, ends = _descending(joined.values, dtype), np.cumsum(sizes)
    if stops_early:  # when it has taken the last record of any list
        order = order[: np.isin(order, ends - 1).argmax() + 1 if min(sizes) else 0]
    return joined.at(order), np.bincount(np.searchsorted(ends, order, "right"), minlength=WAYS)
