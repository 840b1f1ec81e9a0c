"""Copies of bursts between global memory, UB and L1: the wrappers, and their instructions."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.ir import Op
from compiler.simulator.faults import Fault
from compiler.simulator.handles.scalars import start_of
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.machine.memory import Pointer
from compiler.simulator.numerics.data import BYTE, Array, Data
from compiler.simulator.numerics.elements import as_element, bits_dtype, dtype_of
from compiler.simulator.ops.vpto.control import (
    LOOP_COUNT_BITS,
    LOOP_STRIDE_BITS,
    Registers,
    field,
    store_to_global,
)
from compiler.wording import in_bytes

_MOST_BYTES = 1 << 28  # only strides of zero let a copy within bounds be larger


class Loop(NamedTuple):
    """Strides are in bytes, from start to start."""

    times: int
    source_stride: int
    destination_stride: int


class _Padding(NamedTuple):
    value: Array
    left: int  # both count elements
    right: int


def on_chip(core: Core, buffer: Any, space: Space, subblock: int | None = None) -> Pointer:
    """An instruction takes only the address from a pointer, and itself decides the memory."""
    start = start_of(buffer)
    if start.memory.space is not space or (subblock is not None and not start.memory.base):
        memory = core.block.memory(space, core.subblock if subblock is None else subblock)
        start = Pointer(memory, start.offset)
    return start.aligned(BLOCK_BYTES, f"the {space.hardware_name.upper()} address")


def read_bursts(core: Core, source: Pointer, length: int, loops: Sequence[Loop]) -> Data:
    """Rows of `length` bytes. `loops` go from the innermost out."""
    shape = (*(loop.times for loop in reversed(loops)), length)
    if (size := prod(shape)) > _MOST_BYTES:
        raise Fault("invalid-value", f"this copies {in_bytes(size)}, more than any one copy can")
    return core.load(source, BYTE, shape, (*(loop.source_stride for loop in reversed(loops)), 1))


def write_bursts(core: Core, destination: Pointer, rows: Data, loops: Sequence[Loop]) -> None:
    strides = (*(loop.destination_stride for loop in reversed(loops)), rows.values.itemsize)
    if destination.memory.space is Space.GM:
        store_to_global(core, destination, rows, strides)
    else:
        core.store(destination, rows, strides)


def copy(
    core: Core, source: Pointer, destination: Pointer, length: int, loops: Sequence[Loop]
) -> None:
    write_bursts(core, destination, read_bursts(core, source, length, loops), loops)


def gapped(count: int, length: int, source_gap: int, destination_gap: int, unit: int) -> Loop:
    return Loop(count, (length + source_gap) * unit, (length + destination_gap) * unit)


def _configured_loops(core: Core, path: str) -> list[Loop]:
    registers, loops = core.state(Registers), []
    for level in (1, 2):
        count = field(
            registers[f"loop_size_{path}"], (level - 1) * LOOP_COUNT_BITS, LOOP_COUNT_BITS
        )
        if count != 1:
            strides = registers[f"loop{level}_stride_{path}"]
            low, high = field(strides, 0, LOOP_STRIDE_BITS), strides >> LOOP_STRIDE_BITS
            loops.append(Loop(count, low, high))
    return loops


def _listed_loops(*columns: Iterable[int]) -> list[Loop]:
    return [Loop(*loop) for loop in zip(*columns, strict=True)]


def _to_ub(
    core: Core, source: Any, destination: Any, length: int, loops: list[Loop], pad: _Padding | None
) -> None:
    rows = read_bursts(core, start_of(source), length, loops)
    if pad is not None and rows.values.size:
        left, right = (count * pad.value.itemsize for count in (pad.left, pad.right))
        if not (0 <= left <= BLOCK_BYTES >= right >= 0):
            message = f"the padding takes {left} and {right} bytes, but 0 to {BLOCK_BYTES} fit"
            raise Fault("invalid-value", message)
        size = left + length + right
        # Rows that follow each other without a gap are not filled up to a whole block.
        is_compact = loops[0].times > 1 and loops[0].destination_stride == size
        filler = np.resize(
            pad.value.reshape(1).view(BYTE), size + (0 if is_compact else -size % BLOCK_BYTES)
        )
        padded = np.tile(filler, (*rows.values.shape[:-1], 1))
        padded[..., left : left + length] = rows.values
        rows = Data(padded)
    write_bursts(core, on_chip(core, destination, Space.VEC), rows, loops)


@executes("pto.mte_gm_ub", "pto.mte_ub_gm", "pto.mte_gm_l1", "pto.mte_l1_ub")
def _strided_wrapper(op: Op) -> Action:
    padding_type = dtype_of(op["pad_value"].type) if op.has("pad_value") else None

    def run(
        core: Core,
        source: Any,
        destination: Any,
        len_burst: int,
        n_burst: int,
        nburst_src_stride: int,
        nburst_dst_stride: int,
        loop_counts: list[int],
        loop_src_strides: list[int],
        loop_dst_strides: list[int],
        pad_value: Any = None,
        left_padding_count: int | None = None,
        right_padding_count: int | None = None,
    ) -> None:
        outer = _listed_loops(loop_counts, loop_src_strides, loop_dst_strides)
        loops = [Loop(n_burst, nburst_src_stride, nburst_dst_stride), *outer]
        if op.name == "pto.mte_gm_ub":
            sides = left_padding_count or 0, right_padding_count or 0
            pad = padding_type and _Padding(as_element(pad_value, padding_type), *sides)
            _to_ub(core, source, destination, len_burst, loops, pad)
        elif op.name == "pto.mte_ub_gm":
            copy(core, on_chip(core, source, Space.VEC), start_of(destination), len_burst, loops)
        elif op.name == "pto.mte_gm_l1":
            copy(core, start_of(source), on_chip(core, destination, Space.MAT), len_burst, loops)
        else:
            # Its fields are the instruction's, which count blocks and gaps.
            loops[0] = gapped(n_burst, len_burst, nburst_src_stride, nburst_dst_stride, BLOCK_BYTES)
            ends = on_chip(core, source, Space.MAT), on_chip(core, destination, Space.VEC)
            copy(core, *ends, len_burst * BLOCK_BYTES, loops)

    return run


@action("pto.copy_gm_to_ubuf")
def _global_to_ub(
    core: Core,
    source: Any,
    destination: Any,
    n_burst: int,
    len_burst: int,
    left_padding_count: int,
    right_padding_count: int,
    data_select_bit: int,
    gm_stride: int,
    ub_stride: int,
) -> None:
    loops = [Loop(n_burst, gm_stride, ub_stride), *_configured_loops(core, "outtoub")]
    pad = _Padding(core.state(Registers)["mov_pad_val"], left_padding_count, right_padding_count)
    is_padded = data_select_bit or left_padding_count or right_padding_count
    _to_ub(core, source, destination, len_burst, loops, pad if is_padded else None)


@action("pto.copy_ubuf_to_gm")
def _ub_to_global(
    core: Core,
    source: Any,
    destination: Any,
    n_burst: int,
    len_burst: int,
    burst_dst_stride: int,
    burst_src_stride: int,
) -> None:
    loops = [Loop(n_burst, burst_src_stride, burst_dst_stride), *_configured_loops(core, "ubtoout")]
    copy(core, on_chip(core, source, Space.VEC), start_of(destination), len_burst, loops)


@action("pto.copy_gm_to_cbuf")
def _global_to_l1(
    core: Core,
    source: Pointer,
    destination: Pointer,
    n_burst: int,
    len_burst: int,
    src_stride: int,
    dst_stride: int,
) -> None:
    loops = [Loop(n_burst, src_stride, dst_stride), *_configured_loops(core, "outtol1")]
    copy(core, source, on_chip(core, destination, Space.MAT), len_burst, loops)


_ON_CHIP_PATHS = {
    "pto.mte_ub_ub": (Space.VEC, Space.VEC),
    "pto.copy_ubuf_to_ubuf": (Space.VEC, Space.VEC),
    "pto.mte_ub_l1": (Space.VEC, Space.MAT),
    "pto.copy_ubuf_to_cbuf": (Space.VEC, Space.MAT),
    "pto.copy_cbuf_to_ubuf": (Space.MAT, Space.VEC),
}


@executes(*_ON_CHIP_PATHS)
def _block_copy(op: Op) -> Action:
    origin, target = _ON_CHIP_PATHS[op.name]

    def run(
        core: Core,
        source: Pointer,
        destination: Pointer,
        n_burst: int,
        len_burst: int,
        src_stride: int,
        dst_stride: int,
        sid: int | None = None,
    ) -> None:
        subblock = sid % 2 if origin is Space.MAT and sid is not None else None
        ends = on_chip(core, source, origin), on_chip(core, destination, target, subblock)
        loop = gapped(n_burst, len_burst, src_stride, dst_stride, BLOCK_BYTES)
        copy(core, *ends, len_burst * BLOCK_BYTES, [loop])

    return run


@executes("pto.raw_fill_l1", "pto.create_cbuf_matrix")
def _fill(op: Op) -> Action:
    word = bits_dtype(op.attr("fill_word_bits") // 8)

    def fill(
        core: Core,
        dst: Any,
        raw_value: int,
        repeat_times: int,
        block_num_32b: int,
        dst_gap_32b: int,
        byte_offset: int | None = None,
    ) -> None:
        start = on_chip(core, start_of(dst).moved(byte_offset or 0), Space.MAT)
        times, blocks, gap = (field(n, 0, 15) for n in (repeat_times, block_num_32b, dst_gap_32b))
        shape = times, blocks * BLOCK_BYTES // word.itemsize
        rows = Data(np.broadcast_to(as_element(raw_value, word), shape))
        write_bursts(core, start, rows, [gapped(times, blocks, 0, gap, BLOCK_BYTES)])

    return fill
