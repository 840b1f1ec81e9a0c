"""Loads into the cube unit's memories. `dialect.vpto.cube.geometry` describes their layout."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from compiler.chip import BLOCK_BYTES, FIXPIPE_PARAMETER_BYTES, FRACTAL_ROWS, Space
from compiler.dialect.ir import Op
from compiler.dialect.types import BF16, F16, Scalar
from compiler.dialect.vpto.cube.geometry import (
    OPERAND_BOX_BYTES,
    L1Window,
    scale_window_of,
    window_of,
)
from compiler.rounding import ceil_div
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import BYTES_PER_SCALE_BYTE, Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Addressable, Pointer
from compiler.simulator.numerics.data import Data, DType, lanewise
from compiler.simulator.numerics.elements import (
    bits_dtype,
    dtype_of,
    is_pair,
    pack_nibbles,
    unpack_nibbles,
)
from compiler.simulator.ops.vpto.control import Registers, field
from compiler.simulator.ops.vpto.dma import Loop, copy, gapped, in_space, read_bursts, write_bursts

_SMALL_C0 = 4
_Ends = tuple[Addressable, Addressable]  # a source and a destination


def read_columns(
    core: Core, start: Pointer, dtype: DType, shape: tuple[int, int], width: int, pitch: int
) -> Data:
    """A matrix whose columns are `width` elements wide and start `pitch` bytes apart."""
    (rows, cols), size = shape, dtype.itemsize
    count = ceil_div(cols, width)
    box = core.load(start, dtype, (rows, count, width), (width * size, pitch, size))
    return box.reshaped(rows, count * width).at(np.s_[:, :cols])


def write_columns(
    core: Core, start: Pointer, matrix: Data, width: int, pitch: int, row_pitch: int | None = None
) -> None:
    """The last column is filled up with zeros."""
    (rows, cols), size = matrix.values.shape, matrix.values.itemsize
    if spare := -cols % width:
        matrix = matrix.moved(lambda array: np.pad(array, ((0, 0), (0, spare))))
    strides = width * size if row_pitch is None else row_pitch, pitch, size
    core.store(start, matrix.reshaped(rows, ceil_div(cols, width), width), strides)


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
        ends: _Ends,
        given: Mapping[str, int],
        line: int,
        between: int,
        where: _Placement,
    ) -> None:
        """The source's lines and its matrices start `line` and `between` bytes apart."""
        source, destination = ends[0].start, in_space(core, ends[1], Space.MAT)
        shape, width = (given["n_value"], given["d_value"]), BLOCK_BYTES // size
        strides = (size, line) if is_transposed else (line, size)
        if given["smallc0_en"] and shape[1] > _SMALL_C0:
            message = (
                f"the rows have {shape[1]} elements, but `smallc0_en` takes {_SMALL_C0} at most"
            )
            raise Fault("invalid-value", message)
        for number in range(where.matrices):
            matrix = core.load(source.moved(number * between), bits_dtype(size), shape, strides)
            start = destination.moved(number * where.matrix_stride * BLOCK_BYTES)
            if given["smallc0_en"]:
                spare = (0, -shape[0] % (width // _SMALL_C0)), (0, 0)
                write_columns(core, start, Data(np.pad(matrix.values, spare)), _SMALL_C0, 0)
            else:
                pitches = where.column_stride * BLOCK_BYTES, where.row_stride * BLOCK_BYTES
                write_columns(core, start, matrix, width, *pitches)

    def wrapper(
        core: Core, source: Addressable, destination: Addressable, given: Mapping[str, int]
    ) -> None:
        where = _Placement(given["group_count"], *(given[f"dst_loop{n}_stride"] for n in (2, 3, 4)))
        load(
            core,
            (source, destination),
            given,
            given["src_inner_stride"],
            given.get("src_outer_stride", 0),
            where,
        )

    def instruction(
        core: Core, source: Addressable, destination: Addressable, given: Mapping[str, int]
    ) -> None:
        word = core.state(Registers)["mte2_nz_para"]
        where = _Placement(*(field(word, low, 16) for low in range(0, 64, 16)))
        load(
            core,
            (source, destination),
            given,
            given["loop1_src_stride"],
            given["loop4_src_stride"],
            where,
        )

    return wrapper if op.has("mode") else instruction


def _transposed(matrix: Data, element: Scalar) -> Data:
    if not is_pair(element):
        return matrix.moved(np.transpose)
    values = pack_nibbles(unpack_nibbles(matrix.values).T)
    if matrix.junk is None:
        return Data(values)
    junk = matrix.junk.repeat(2, -1).T
    return Data(values, junk[:, 0::2] | junk[:, 1::2])


def _load_blocks(
    core: Core, source: Pointer, target: Pointer, window: L1Window, element: Scalar, transpose: bool
) -> None:
    width = BLOCK_BYTES // element.bytes
    start = source.moved((window.column * window.source_stride + window.row) * OPERAND_BOX_BYTES)
    shape, pitch = (window.rows * FRACTAL_ROWS, window.columns * width), window.source_stride
    matrix = read_columns(
        core, start, bits_dtype(element.bytes), shape, width, pitch * OPERAND_BOX_BYTES
    )
    matrix = _transposed(matrix, element) if transpose else matrix
    write_columns(core, target, matrix, width, window.destination_stride * OPERAND_BOX_BYTES)


def _operand_space(op: Op) -> Space:
    return Space.LEFT if "_l0a" in op.name or "_to_ca" in op.name else Space.RIGHT


@executes(
    "pto.mte_l1_l0a",
    "pto.mte_l1_l0b",
    *(f"pto.load_cbuf_to_{to}{kind}" for to in ("ca", "cb") for kind in ("", "_s4")),
)
def _to_operand(op: Op) -> Action:
    space, element, stated = _operand_space(op), op.element("source"), op.attr("transpose")

    def load(core: Core, source: Pointer, destination: Pointer, given: Mapping[str, int]) -> None:
        transpose = bool(given.get("transpose", stated))
        ends = in_space(core, source, Space.MAT), in_space(core, destination, space)
        _load_blocks(core, *ends, window_of(given, element, transpose), element, transpose)

    return load


@executes(
    "pto.mte_l1_l0a_mx", "pto.mte_l1_l0b_mx", "pto.load_cbuf_to_ca_mx", "pto.load_cbuf_to_cb_mx"
)
def _to_scales(op: Op) -> Action:
    space = _operand_space(op)
    # A wrapper points at the operand, and an instruction at its scales.
    unit = 1 if op.name.startswith("pto.mte") else BYTES_PER_SCALE_BYTE

    def load(core: Core, source: Pointer, destination: Pointer, given: Mapping[str, int]) -> None:
        window = scale_window_of(given)
        first = window.row * window.source_stride + window.column
        start = in_space(core, source, Space.MAT).moved(first * BLOCK_BYTES)
        memory, offset = destination.start
        memory = memory if memory.space is space else core.block.memory(space)
        scales = core.block.scales_of(Pointer(memory, offset * unit))
        strides = window.source_stride * BLOCK_BYTES, window.destination_stride * BLOCK_BYTES
        copy(core, start, scales, window.columns * BLOCK_BYTES, [Loop(window.rows, *strides)])

    return load


def _bursts(given: Mapping[str, int], unit: int) -> tuple[int, Loop]:
    """A burst's length in bytes, and their loop. The last two operands are the gaps."""
    *_, source_gap, destination_gap = given.values()
    length = given["len_burst"]
    return length * unit, gapped(given["n_burst"], length, source_gap, destination_gap, unit)


@executes("pto.mte_l1_bt", "pto.copy_cbuf_to_bt")
def _to_bias(op: Op) -> Action:
    element = op.element("source")

    def load(core: Core, source: Pointer, destination: Pointer, given: Mapping[str, int]) -> None:
        length, loop = _bursts(given, BLOCK_BYTES)
        rows = read_bursts(core, in_space(core, source, Space.MAT), length, [loop])
        if element in (F16, BF16):  # each bias gets a 32-bit slot
            converts = element == BF16 or given.get("conv_control", True)
            narrow, wide = (dtype_of(element), "f4") if converts else (bits_dtype(2), "u4")
            rows = lanewise(lambda values: values.astype(wide), rows.bitcast(narrow))
            loop = loop._replace(destination_stride=loop.destination_stride + length)
        write_bursts(core, in_space(core, destination, Space.BIAS), rows, [loop])

    return load


@executes("pto.mte_l1_fb", "pto.copy_cbuf_to_fbuf")
def _to_fixpipe(op: Op) -> Action:
    def load(core: Core, source: Pointer, destination: Pointer, given: Mapping[str, int]) -> None:
        length, loop = _bursts(given, FIXPIPE_PARAMETER_BYTES)
        ends = in_space(core, source, Space.MAT), in_space(core, destination, Space.SCALING)
        copy(core, *ends, length, [loop])

    return load
