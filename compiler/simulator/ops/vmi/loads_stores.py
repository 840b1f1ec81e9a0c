"""Loads and stores of logical vectors. They need no alignment: that is the lowering's task."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from compiler.chip import BLOCK_BYTES
from compiler.dialect.ir import Op
from compiler.rounding import ceil_div
from compiler.simulator.handles.scalars import start_of
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.numerics.data import Array, Data
from compiler.simulator.numerics.elements import bits_dtype
from compiler.simulator.numerics.lanes import active_before, choose, dealt, spread, zipped
from compiler.simulator.ops.vmi.vectors import lane_type, vmi
from compiler.simulator.ops.vpto.loads_stores import strided_blocks, unsigned

# From the strides, in the order of `_STRIDES`, and the mask: each lane's distance in bytes.
Pattern = Callable[[Sequence[int], Data | None], Array]
_STRIDES = ("stride", "row_stride", "source_group_stride", "block_stride", "repeat_stride")


def _pattern(op: Op, count: int, size: int) -> Pattern:
    """Where `count` lanes lie among elements of `size` bytes."""
    lane, groups = np.arange(count), op.attr("group") or op.attr("num_groups")
    repeats = op.attr("dist_mode") == "brc" or op.name == "pto.vmi.group_broadcast_load"
    if groups:
        row, column = np.divmod(lane, count // groups)
        return lambda strides, _: (row * strides[0] + (0 if repeats else column)) * size
    if op.has("block_stride"):
        blocks = ceil_div(count * size, BLOCK_BYTES)
        return lambda strides, _: (
            strided_blocks(blocks, strides[0], size)[:count]
            + sum(strides[1:]) % 2**16 * BLOCK_BYTES
        )
    if op.name in vmi("expand_load compress_store"):
        return lambda _, mask: (
            active_before(mask.values, lane.dtype).values * size if mask else lane
        )
    fixed = lane * (0 if repeats else size)
    return lambda _, mask: fixed


def _strides(op: Op) -> slice:
    """Their place among the operands, which is right after the offset."""
    first = op.layout["offset"][2]
    return slice(first, first + sum(map(op.has, _STRIDES)))


@executes(
    *vmi("vload load deinterleave_load group_load group_slot_load group_broadcast_load"),
    *vmi("stride_load masked_load expand_load"),
)
def _load(op: Op) -> Action:
    type, vectors, size = op.results[0].type, len(op.results), op.element("source").bytes
    pattern, strides, dtype = (
        _pattern(op, type.lanes * vectors, size),
        _strides(op),
        lane_type(type),
    )
    if size > dtype.itemsize:
        raise op.unsupported("into narrower elements")

    def load(
        core: Core,
        source: Any,
        offset: int,
        mask: Data | None = None,
        passthru: Data | None = None,
        *operands: Any,
    ) -> Data | list[Data]:
        start, offsets = start_of(source).moved(offset * size), pattern(operands[strides], mask)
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
    pattern, strides = _pattern(op, op.operands[0].type.lanes * vectors, size), _strides(op)
    low_bytes = np.s_[:: lane_type(op.operands[0].type).itemsize // size]

    def store(
        core: Core, destination: Any, offset: int, mask: Data | None = None, *operands: Any
    ) -> None:
        data = zipped(*operands[:vectors]).bitcast(bits_dtype(size)).at(low_bytes)
        start, offsets = (
            start_of(destination).moved(offset * size),
            pattern(operands[strides], mask),
        )
        core.scatter(start, offsets, data, mask.values.repeat(vectors) if mask else None)

    return store


@executes(*vmi("gather vgather vgatherb"))
def _gather(op: Op) -> Action:
    dtype, count = lane_type(op.result.type), op.result.type.lanes
    unit = 1 if op.name == "pto.vmi.vgatherb" else dtype.itemsize
    # Where there are fewer offsets than lanes, each starts a run of elements.
    run = -(-count // op.operands[1].type.lanes)
    which, within = np.divmod(np.arange(count), run)

    def gather(core: Core, mask: Data, passthru: Data | None = None, *operands: Any) -> Data:
        source, indices = operands[:2]
        offsets = unsigned(indices)[which] * unit + within * dtype.itemsize
        data = core.gather(start_of(source), dtype, offsets, mask.values)
        return choose(mask, data, passthru) if passthru else data

    return gather


@executes(*vmi("scatter vscatter"))
def _scatter(op: Op) -> Action:
    size = op.element("value").bytes

    def scatter(core: Core, *operands: Any) -> None:
        value, destination, indices, mask = operands
        core.scatter(start_of(destination), unsigned(indices) * size, value, mask.values)

    return scatter
