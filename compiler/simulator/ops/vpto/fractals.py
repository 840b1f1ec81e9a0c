"""Loads into the cube unit's memories, and the fractal layout that they all use.

A matrix is cut into columns one block wide. Each of them is stored whole, row after row, and 16
of its rows make a fractal. L0A holds the left operand so, and L0B the right one transposed.
"""

from typing import Any, NamedTuple

import numpy as np

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, MX_GROUP, Space
from compiler.dialect.ir import Op
from compiler.dialect.types import BF16, F16, Scalar
from compiler.rounding import ceil_div
from compiler.simulator.handles.scalars import start_of
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.cube import BYTES_PER_SCALE_BYTE, scales_of
from compiler.simulator.numerics.data import Data, DType, lanewise
from compiler.simulator.numerics.elements import (
    bits_dtype,
    dtype_of,
    is_pair,
    pack_nibbles,
    unpack_nibbles,
)
from compiler.simulator.numerics.lanes import reshaped
from compiler.simulator.ops.vpto.control import Registers, field
from compiler.simulator.ops.vpto.dma import Loop, copy, gapped, on_chip, read_bursts, write_bursts

FRACTAL_BYTES = FRACTAL_ROWS * BLOCK_BYTES
SCALES_PER_ROW = BLOCK_BYTES // FRACTAL_ROWS  # in a block of MX scales
_SMALL_C0 = 4
_PARAMETER_UNIT = 64  # the bytes in which copies to the fixpipe's buffer are counted


def read_columns(
    core: Core, start: Pointer, dtype: DType, shape: tuple[int, int], width: int, pitch: int
) -> Data:
    """A matrix whose columns are `width` elements wide and start `pitch` bytes apart."""
    (rows, cols), size = shape, dtype.itemsize
    count = ceil_div(cols, width)
    box = core.load(start, dtype, (rows, count, width), (width * size, pitch, size))
    return reshaped(box, rows, count * width).at(np.s_[:, :cols])


def write_columns(
    core: Core, start: Pointer, matrix: Data, width: int, pitch: int, row_pitch: int | None = None
) -> None:
    """The last column is filled up with zeros."""
    (rows, cols), size = matrix.values.shape, matrix.values.itemsize
    if spare := -cols % width:
        matrix = matrix.moved(lambda array: np.pad(array, ((0, 0), (0, spare))))
    strides = width * size if row_pitch is None else row_pitch, pitch, size
    core.store(start, reshaped(matrix, rows, ceil_div(cols, width), width), strides)


class _Placement(NamedTuple):
    """How many matrices go to L1, and how many blocks lie between their parts."""

    matrices: int
    row_stride: int
    column_stride: int
    matrix_stride: int


@executes(
    "pto.mte_gm_l1_frac", "pto.copy_gm_to_cbuf_multi_nd2nz", "pto.copy_gm_to_cbuf_multi_dn2nz"
)
def _to_fractals(op: Op) -> Action:
    size = op.element("source").bytes
    is_transposed = (op.attr("mode") or op.name).endswith("dn2nz")

    def load(
        core: Core,
        ends: tuple[Any, Any],
        shape: tuple[int, int],
        strides: tuple[int, int],
        placement: _Placement,
        is_small: int,
    ) -> None:
        source, destination = start_of(ends[0]), on_chip(core, ends[1], Space.MAT)
        line, between = strides
        steps = (size, line) if is_transposed else (line, size)
        row, column, step = (blocks * BLOCK_BYTES for blocks in placement[1:])
        for number in range(placement.matrices):
            matrix = core.load(source.moved(number * between), bits_dtype(size), shape, steps)
            start = destination.moved(number * step)
            if is_small:
                spare = (0, -shape[0] % (BLOCK_BYTES // size // _SMALL_C0)), (0, 0)
                filled = Data(np.pad(matrix.values, spare))
                write_columns(core, start, filled, _SMALL_C0, 0)
            else:
                write_columns(core, start, matrix, BLOCK_BYTES // size, column, row)

    def wrapper(core: Core, smallc0_en: int, src_outer_stride: int | None, *operands: Any) -> None:
        source, destination, n, d, line, *placement = operands[:9]
        strides = line, src_outer_stride or 0
        load(core, (source, destination), (n, d), strides, _Placement(*placement), smallc0_en)

    def instruction(core: Core, *operands: Any) -> None:
        source, destination, _, line, _, n, d, between, is_small = operands
        word = core.state(Registers)["mte2_nz_para"]
        placement = _Placement(*(field(word, low, 16) for low in range(0, 64, 16)))
        load(core, (source, destination), (n, d), (line, between), placement, is_small)

    return wrapper if op.has("mode") else instruction


class _Window(NamedTuple):
    """What an instruction takes from L1: where it starts, how many blocks, and both strides."""

    row: int
    column: int
    rows: int
    columns: int
    source_stride: int
    destination_stride: int


def _transposed(matrix: Data, element: Scalar) -> Data:
    if not is_pair(element):
        return matrix.moved(np.transpose)
    values = pack_nibbles(unpack_nibbles(matrix.values).T)
    if matrix.junk is None:
        return Data(values)
    junk = matrix.junk.repeat(2, -1).T
    return Data(values, junk[:, 0::2] | junk[:, 1::2])


def _load_blocks(
    core: Core, source: Pointer, target: Pointer, window: _Window, element: Scalar, transpose: bool
) -> None:
    width = BLOCK_BYTES // element.bytes
    start = source.moved((window.column * window.source_stride + window.row) * FRACTAL_BYTES)
    shape, pitch = (window.rows * FRACTAL_ROWS, window.columns * width), window.source_stride
    matrix = read_columns(
        core, start, bits_dtype(element.bytes), shape, width, pitch * FRACTAL_BYTES
    )
    matrix = _transposed(matrix, element) if transpose else matrix
    write_columns(core, target, matrix, width, window.destination_stride * FRACTAL_BYTES)


def _window_of(
    lines: int, depth: int, start: list[int], element: Scalar, transpose: bool
) -> _Window:
    """For an operand with `lines` rows (left) or columns (right), each `depth` long."""
    (row, column), pair = start, 2 if is_pair(element) else 1
    width = BLOCK_BYTES // element.bytes * pair
    if not transpose:
        rows = ceil_div(lines, FRACTAL_ROWS)
        return _Window(row, column // pair, rows, ceil_div(depth, width), rows, rows)
    square = max(width, FRACTAL_ROWS)  # the unit of transposition
    lines, depth = (ceil_div(extent, square) * square for extent in (lines, depth))
    rows = depth // FRACTAL_ROWS
    return _Window(row, column // pair, rows, lines // width, rows, lines // FRACTAL_ROWS)


def _operand_space(op: Op) -> Space:
    return Space.LEFT if "_l0a" in op.name or "_to_ca" in op.name else Space.RIGHT


@executes(
    "pto.mte_l1_l0a",
    "pto.mte_l1_l0b",
    *(f"pto.load_cbuf_to_{to}{kind}" for to in ("ca", "cb") for kind in ("", "_s4")),
)
def _to_operand(op: Op) -> Action:
    space, element, stated = _operand_space(op), op.element("source"), op.attr("transpose")
    by_shape = op.has("k")

    def load(
        core: Core, k: Any = None, m: int | None = None, n: int | None = None, *operands: Any
    ) -> None:
        source, destination, *fields = operands
        transpose = bool(fields.pop() if stated is None else stated)
        lines = m or n or 0
        window = (
            _window_of(lines, k, fields[2:], element, transpose) if by_shape else _Window(*fields)
        )
        ends = on_chip(core, source, Space.MAT), on_chip(core, destination, space)
        _load_blocks(core, *ends, window, element, transpose)

    return load


@executes(
    "pto.mte_l1_l0a_mx", "pto.mte_l1_l0b_mx", "pto.load_cbuf_to_ca_mx", "pto.load_cbuf_to_cb_mx"
)
def _to_scales(op: Op) -> Action:
    space, by_shape = _operand_space(op), op.has("k")
    # A wrapper points at the operand, and an instruction at its scales.
    unit = 1 if op.name.startswith("pto.mte") else BYTES_PER_SCALE_BYTE

    def load(
        core: Core, k: Any = None, m: int | None = None, n: int | None = None, *operands: Any
    ) -> None:
        source, destination, *fields = operands
        if by_shape:
            across = ceil_div(k, MX_GROUP * SCALES_PER_ROW)
            fields[:] = *fields[2:], ceil_div(m or n or 0, FRACTAL_ROWS), across, across, across
        row, column, rows, columns, source_stride, destination_stride = fields
        start = on_chip(core, source, Space.MAT).moved((row * source_stride + column) * BLOCK_BYTES)
        memory, offset = start_of(destination)
        memory = memory if memory.space is space else core.block.memory(space)
        loop = Loop(rows, source_stride * BLOCK_BYTES, destination_stride * BLOCK_BYTES)
        copy(
            core,
            start,
            scales_of(core, Pointer(memory, offset * unit)),
            columns * BLOCK_BYTES,
            [loop],
        )

    return load


def _bursts(op: Op, operands: tuple[Any, ...], unit: int) -> tuple[int, Loop]:
    """A burst's length in bytes, and their loop. A wrapper has the length before the count."""
    first, second, source_gap, destination_gap = operands[-4:]
    count, length = (second, first) if op.name.startswith("pto.mte") else (first, second)
    return length * unit, gapped(count, length, source_gap, destination_gap, unit)


@executes("pto.mte_l1_bt", "pto.copy_cbuf_to_bt")
def _to_bias(op: Op) -> Action:
    element = op.element("source")

    def load(core: Core, conv_control: int | None = None, *operands: Any) -> None:
        length, loop = _bursts(op, operands, BLOCK_BYTES)
        rows = read_bursts(core, on_chip(core, operands[0], Space.MAT), length, [loop])
        if element in (F16, BF16):  # each bias gets a 32-bit slot
            converts = element == BF16 or conv_control != 0
            narrow, wide = (dtype_of(element), "f4") if converts else (bits_dtype(2), "u4")
            rows = lanewise(lambda values: values.astype(wide), rows.bitcast(narrow))
            loop = loop._replace(destination_stride=loop.destination_stride + length)
        write_bursts(core, on_chip(core, operands[1], Space.BIAS), rows, [loop])

    return load


@executes("pto.mte_l1_fb", "pto.copy_cbuf_to_fbuf")
def _to_fixpipe(op: Op) -> Action:
    def load(core: Core, *operands: Any) -> None:
        length, loop = _bursts(op, operands, _PARAMETER_UNIT)
        ends = on_chip(core, operands[0], Space.MAT), on_chip(core, operands[1], Space.SCALING)
        copy(core, *ends, length, [loop])

    return load
