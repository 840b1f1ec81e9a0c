"""Gathers and scatters: within the vector memory, and between it and global memory."""

from math import prod
from typing import Any

import numpy as np

from compiler.chip import BLOCK_BYTES
from compiler.dialect.ir import Op
from compiler.rounding import ceil_div
from compiler.simulator.faults import Fault
from compiler.simulator.handles.tiles import Pair, Tile
from compiler.simulator.handles.views import View
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics.arithmetic import COMPARISONS, OPERATIONS
from compiler.simulator.numerics.data import BYTE, Array, Data
from compiler.simulator.numerics.elements import as_element, unsigned


def _pattern(op: Op) -> tuple[int, slice]:
    """The axis along which the op's mask pattern repeats, and what it keeps there."""
    bits = op.attr("maskPattern")[:0:-1]  # the first element's bit is written last
    return int(op.attr("axis") != "col"), slice(bits.index("1"), None, len(bits) // bits.count("1"))


@executes("pto.tgather")
def _gather(op: Op) -> Action:
    def by_mask(core: Core, src: Tile, dst: Tile) -> None:
        axis, kept = _pattern(op)
        if axis == 0:
            dst.write(core, src.read(core).at(kept))
        elif dst.has_gaps:
            dst.write(core, src.read(core).at(np.s_[:, kept]))
        elif 0 not in src.valid:  # the rows follow each other without a gap
            picked = src.read(core).at(np.s_[:, kept]).reshaped(-1)
            core.scatter(dst.start, dst.element_offsets(np.arange(picked.values.size)), picked)

    def by_index(core: Core, src: Tile, indices: Tile, dst: Tile) -> None:
        picks = indices.read(core, dst.valid)
        found = core.gather(src.start, src.dtype, src.element_offsets(unsigned(picks.values)))
        dst.write(core, found.depending_on(picks))

    def by_comparison(core: Core, src: Tile, k_value: Any, dst: Tile, cdst: Tile) -> None:
        compare = COMPARISONS[op.attr("cmpMode") or "eq"]
        passes = compare(src.read(core).values, as_element(k_value, src.dtype))
        for row, line in enumerate(passes):
            found = np.flatnonzero(line) + row * src.type.cols + (op.attr("offset") or 0)
            dst.write(core, Data(found[None, : dst.type.cols].astype(dst.dtype)), (row, 0))
        core.store(cdst.start, Data(passes.sum(axis=1).astype(cdst.dtype)))

    if op.has("maskPattern"):
        return by_mask
    return by_index if op.has("indices") else by_comparison


@action("pto.tgatherb")
def _gather_blocks(core: Core, src: Tile, offsets: Tile, dst: Tile) -> None:
    rows, cols = dst.valid
    blocks = ceil_div(cols * dst.dtype.itemsize, BLOCK_BYTES)
    starts = offsets.read(core, (rows, blocks)).values.astype(np.int64)
    spread = np.add.outer(starts, np.arange(BLOCK_BYTES)).reshape(rows, blocks * BLOCK_BYTES)
    src.element_offsets(spread // src.dtype.itemsize)  # checks the bounds
    dst.write(core, core.gather(src.start, BYTE, spread).bitcast(dst.dtype).at(np.s_[:, :cols]))


@executes("pto.tscatter")
def _scatter(op: Op) -> Action:
    def by_mask(core: Core, src: Tile, dst: Tile) -> None:
        axis, kept = _pattern(op)

        def spread(dense: Array) -> Array:
            rows, cols = dense.shape
            shape = (rows, cols * kept.step) if axis else (rows * kept.step, cols)
            sparse = np.zeros(shape, dense.dtype)
            sparse[np.s_[:, kept] if axis else kept] = dense
            return sparse

        data = src.read(core).moved(spread)
        dst.write(core, Data(np.zeros(dst.type.shape, dst.dtype)))
        dst.write(core, data)

    def by_index(core: Core, src: Tile, indexes: Tile, dst: Tile) -> None:
        data, places = src.read(core, indexes.valid), unsigned(indexes.read(core).values)
        dst.write(core, Data(np.zeros(dst.type.shape, dst.dtype)))
        core.scatter(dst.start, dst.element_offsets(places), data)

    return by_mask if op.has("maskPattern") else by_index


def _first(indices: Array, shape: Pair) -> Array:
    if indices.size < (needed := prod(shape)):
        raise Fault("out-of-bounds", f"this needs {needed} indices, but is given {indices.size}")
    return indices.ravel()[:needed].reshape(shape)


def _table_offsets(
    core: Core, op: Op, table: View, idx: Tile | View, shape: Pair, mode: str
) -> tuple[Array, Array | None]:
    """Where in a table each element of a tile is, in bytes, and which of them take part."""
    indices = unsigned(idx.read(core).values)
    is_elementwise = indices.shape == shape
    if op.attr("coalesce") == "row" or not (op.has("coalesce") or is_elementwise):
        count, indices = prod(table.shape[:-1]), _first(indices, (shape[0], 1))
        pitch = table.byte_strides[-2] if len(table.shape) > 1 else 0
        within = np.arange(shape[1]) * table.byte_strides[-1]
    else:
        count, indices = prod(table.shape), _first(indices, shape)
        pitch, within = table.dtype.itemsize, np.zeros(1, np.int64)
    if mode in ("clamp", "wrap"):
        indices = np.minimum(indices, count - 1) if mode == "clamp" else indices % count
    is_inside = np.broadcast_to(indices < count, shape) if mode in ("zero", "skip") else None
    return indices * pitch + within, is_inside


@executes("pto.mgather")
def _gather_from_table(op: Op) -> Action:
    def gather(core: Core, mem: View, idx: Tile | View, dst: Tile) -> None:
        if 0 not in dst.valid:
            offsets, where = _table_offsets(core, op, mem, idx, dst.valid, op.attr("gatherOob"))
            dst.write(core, core.gather(mem.start, mem.dtype, offsets, where))

    return gather


@executes("pto.mscatter")
def _scatter_to_table(op: Op) -> Action:
    combine = OPERATIONS.get(op.attr("scatterAtomicOp"))

    def scatter(core: Core, src: Tile, idx: Tile, mem: View) -> None:
        if 0 in src.valid:
            return
        offsets, where = _table_offsets(core, op, mem, idx, src.valid, op.attr("scatterOob"))
        data = src.read(core)
        if where is not None:
            offsets, data = offsets[where], data.at(where)
        if combine:
            core.combine(mem.start, offsets, data, combine)
        else:
            core.scatter(mem.start, offsets, data)

    return scatter
