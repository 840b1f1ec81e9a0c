"""Copies between tiles and views of global memory."""

from dataclasses import replace
from math import prod

import numpy as np

from compiler.analysis.fp4_units import moves_fp4, view_unit
from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.ir import Op
from compiler.dialect.tile.movement.loads_stores import is_displaced
from compiler.dialect.types import COL_MAJOR, NONE_BOX, PAD_VALUES
from compiler.rounding import round_up
from compiler.simulator.handles.fp4 import in_pairs
from compiler.simulator.handles.tiles import Pair, Tile, overlap, pad_value
from compiler.simulator.handles.views import View
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics.data import Array, Data, lanewise
from compiler.simulator.ops.tile.fixpipe import drained

_VIEW_RANK = 5  # the library adds leading axes up to this
# Of a view's five axes, those that count a tile's rows, and those that count its columns.
_BY_ROWS, _BY_COLUMNS = ((0, 1, 2, 3), (4,)), ((3,), (0, 1, 2, 4))
_BOXED = {"nz": ((2, 3), (0, 1, 4)), "mx_a_zz": ((0, 1, 3), (2, 4)), "mx_b_nn": ((2, 4), (0, 1, 3))}


class _Matrix:
    """A view as the rows and columns that it shares with a tile's valid part."""

    def __init__(self, view: View, tile: Tile) -> None:
        missing = _VIEW_RANK - len(view.shape)
        extents, strides = (1,) * missing + view.shape, [0] * missing + view.byte_strides
        groups = _grouping(view, tile)
        rows, cols = (prod(extents[axis] for axis in group) for group in groups)
        self.view = view
        self.shape: Pair = overlap((rows, cols), tile.valid)
        # The extent and stride of each axis that counts rows, and of each that counts columns.
        self.lines = [
            [(extents[axis], strides[axis]) for axis in group if extents[axis] != 1]
            for group in groups
        ]
        if 1 in tile.valid and (cols, rows) == tile.valid:
            self.shape, self.lines = tile.valid, self.lines[::-1]  # a row serves as a column

    def read(self, core: Core) -> Data:
        if strides := self._strides():
            return core.load(self.view.start, self.view.dtype, self.shape, strides)
        return core.gather(self.view.start, self.view.dtype, self._offsets())

    def write(self, core: Core, data: Data) -> None:
        if strides := self._strides():
            core.store(self.view.start, data, strides)
        else:
            core.scatter(self.view.start, self._offsets(), data)

    def _strides(self) -> list[int] | None:
        if any(len(axes) > 1 for axes in self.lines) and min(self.shape) > 0:
            return None
        return [axes[0][1] if axes else 0 for axes in self.lines]

    def _offsets(self) -> Array:
        offsets = []
        for count, axes in zip(self.shape, self.lines, strict=True):
            extents, strides = zip(*axes or [(1, 0)], strict=True)
            offsets.append(np.dot(strides, np.unravel_index(np.arange(count), extents)))
        return np.add.outer(*offsets)  # type: ignore[no-any-return]


def _grouping(view: View, tile: Tile) -> tuple[tuple[int, ...], ...]:
    if len(view.shape) > _VIEW_RANK:
        return tuple(range(len(view.shape) - 1)), (-1,)
    if len(view.shape) == _VIEW_RANK and view.layout in _BOXED:
        return _BOXED[view.layout]
    if len(view.shape) == _VIEW_RANK and tile.type.layout == "NZ":
        is_boxed = view.layout is None and tile.type.box[1] == view.shape[4] < tile.valid[1]
        return _BOXED["nz"] if is_boxed else _BY_ROWS
    is_tall = len(view.shape) > 1 and view.shape[-2] < tile.valid[0]
    return _BY_COLUMNS if tile.type.layout in ("DN", "ZN") and not is_tall else _BY_ROWS


def _pad_last_block(core: Core, tile: Tile, loaded: Pair) -> None:
    """A load writes whole 32-byte blocks, and fills the rest of each line's last one."""
    type, shape, origin = tile.type, list(loaded), [0, 0]
    axis = int((type.blayout if type.slayout == NONE_BOX else type.slayout) != COL_MAJOR)
    end = min(round_up(loaded[axis], BLOCK_BYTES // tile.dtype.itemsize), type.shape[axis])
    origin[axis], shape[axis] = loaded[axis], end - loaded[axis]
    if shape[axis]:
        has_choice = type.slayout == NONE_BOX and not tile.element.is_low_precision
        value = pad_value(core, PAD_VALUES[type.pad] if has_choice else "zero", tile.dtype)
        tile.write(core, Data(np.full(shape, value)), (origin[0], origin[1]))


def _require_view_of_pairs(op: Op) -> None:
    if moves_fp4(op) and view_unit(op) == "values":
        raise op.unsupported("with a view that counts FP4 values in the simulator; count pairs")


@executes("pto.tload")
def _load(op: Op) -> Action:
    # No back end reads `pad_mode` and `pad_value`, which only say what these three pad with.
    if op.has("left_padding_num") or op.has("right_padding_num") or op.attr("init_out_buffer"):
        raise op.unsupported("with explicit padding in the simulator")
    _require_view_of_pairs(op)
    adds_offset = is_displaced(op)

    def load(core: Core, src: View, dst: Tile, offset: int) -> None:
        if adds_offset:
            src = replace(src, start=src.start.moved(offset))
        dst = in_pairs(dst)
        matrix = _Matrix(src, dst)
        dst.write(core, matrix.read(core))
        if dst.type.pad or (dst.type.space is Space.MAT and dst.type.fractal != BLOCK_BYTES):
            _pad_last_block(core, dst, matrix.shape)

    return load


@action("pto.tprefetch")
def _prefetch(core: Core, src: View, dst: Tile) -> None:
    """The tile is only a way through: what it holds afterwards means nothing."""
    values = _Matrix(src, dst).read(core).values
    dst.write(core, Data(values, np.ones(values.shape, bool)))


@executes("pto.tstore")
def _store(op: Op) -> Action:
    _require_view_of_pairs(op)
    adds = op.attr("atomicType") == "atomic_add"

    def store(core: Core, src: Tile, dst: View, fp: Tile | None, pre_quant_scalar: int) -> None:
        matrix = _Matrix(dst, src)
        data = src.as_taken(core, "src").read(core, matrix.shape)
        if src.type.space is Space.ACC:
            data = drained(core, op, data, op.element("dst"), fp, pre_quant_scalar)
        if adds:
            data = lanewise(np.add, matrix.read(core), data.bitcast(dst.dtype))
        matrix.write(core, data)

    return store
