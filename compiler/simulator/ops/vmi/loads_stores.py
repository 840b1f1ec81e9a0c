"""Loads and stores of logical vectors. They need no alignment: that is the lowering's task."""

from collections.abc import Callable
from typing import Any

import numpy as np

from compiler.chip import BLOCK_BYTES
from compiler.dialect.ir import Op
from compiler.dialect.types import lane_count
from compiler.rounding import ceil_div
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Addressable
from compiler.simulator.numerics.data import Array, Data
from compiler.simulator.numerics.elements import bits_dtype, unsigned
from compiler.simulator.numerics.lanes import (
    active_before,
    choose,
    dealt,
    spread,
    strided_blocks,
    zipped,
)
from compiler.simulator.ops.vmi.vectors import lane_type, masked, vmi

# From an op's operands by name: each lane's distance in bytes from the op's address.
_Pattern = Callable[[dict[str, Any]], Array]
_GROUP_STRIDES = ("stride", "row_stride", "source_group_stride")


def _pattern(op: Op, count: int, size: int) -> _Pattern:
    """Where `count` lanes lie among elements of `size` bytes."""
    lane, groups = np.arange(count), op.attr("group") or op.attr("num_groups")
    repeats = op.attr("dist_mode") == "brc" or op.name == "pto.vmi.group_broadcast_load"
    step = 0 if repeats else size

    def by_blocks(given: dict[str, Any]) -> Array:
        offsets = strided_blocks(ceil_div(count * size, BLOCK_BYTES), given["block_stride"], size)
        return offsets[:count] + int(given.get("repeat_stride", 0)) % 2**16 * BLOCK_BYTES

    if groups:
        row, column = np.divmod(lane, count // groups)
        stride = next(name for name in _GROUP_STRIDES if op.has(name))
        return lambda given: row * (given[stride] * size) + column * step
    if op.has("block_stride"):
        return by_blocks
    if op.name in vmi("expand_load compress_store"):
        return lambda given: active_before(given["mask"].values, lane.dtype).values * size
    return lambda _: lane * step


@executes(
    *vmi("vload load deinterleave_load group_load group_slot_load group_broadcast_load"),
    *vmi("stride_load masked_load expand_load"),
)
def _load(op: Op) -> Action:
    type, vectors, size = op.results[0].type, len(op.results), op.element("source").bytes
    pattern, dtype = _pattern(op, lane_count(type) * vectors, size), lane_type(type)
    if size > dtype.itemsize:
        raise op.unsupported("into narrower elements")

    def load(core: Core, source: Addressable, offset: int, given: dict[str, Any]) -> Any:
        start, offsets = source.start.moved(offset * size), pattern(given)
        mask, passthru = given.get("mask"), given.get("passthru")
        bits = core.gather(start, bits_dtype(size), offsets, mask.values if mask else None)
        data = spread(bits, dtype.itemsize // size).bitcast(dtype)
        if mask and passthru:
            return choose(mask, data, passthru)
        return data if vectors == 1 else dealt(data, vectors)

    return load


@executes(
    *vmi("vstore store interleave_store group_store masked_store compress_store"),
    *vmi("stride_store vsstb"),
)
def _store(op: Op) -> Action:
    vectors, size = op.layout["destination"][1], op.element("destination").bytes
    pattern = _pattern(op, lane_count(op.operands[0].type) * vectors, size)
    low_bytes = np.s_[:: lane_type(op.operands[0].type).itemsize // size]

    def store(core: Core, offset: int, given: dict[str, Any], *operands: Any) -> None:
        data = zipped(*operands[:vectors]).bitcast(bits_dtype(size)).at(low_bytes)
        where = given["mask"].values.repeat(vectors) if "mask" in given else None
        core.scatter(given["destination"].start.moved(offset * size), pattern(given), data, where)

    return store


@executes(*vmi("gather vgather vgatherb"))
def _gather(op: Op) -> Action:
    dtype, count = lane_type(op.result.type), lane_count(op.result.type)
    unit = 1 if op.name == "pto.vmi.vgatherb" else dtype.itemsize
    # Where there are fewer offsets than lanes, each starts a run of elements.
    run = ceil_div(count, lane_count(op.operands[1].type))
    which, within = np.divmod(np.arange(count), run)

    def gather(core: Core, mask: Data, passthru: Data | None = None, *operands: Any) -> Data:
        source, indices = operands[:2]
        offsets = unsigned(indices.values)[which] * unit + within * dtype.itemsize
        data = core.gather(source.start, dtype, offsets, mask.values)
        return choose(mask, data, passthru) if passthru else masked(op, data, mask)

    return gather


@executes(*vmi("scatter vscatter"))
def _scatter(op: Op) -> Action:
    size = op.element("value").bytes

    def scatter(core: Core, *operands: Any) -> None:
        value, destination, indices, mask = operands
        core.scatter(destination.start, unsigned(indices.values) * size, value, mask.values)

    return scatter
