"""Copies of bursts between global memory, UB and L1: the wrappers, and their instructions."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.ir import Op
from compiler.dialect.vpto.dma import FILL_FIELD_BITS
from compiler.rounding import round_up
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Access, Addressable, Pointer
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


def in_space(core: Core, buffer: Addressable, space: Space, subblock: int | None = None) -> Pointer:
    """An instruction takes only the address from a pointer, and itself decides the memory."""
    start = buffer.start
    if space is Space.GM:
        return start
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
    counts = registers[f"loop_size_{path}"]
    for level in (1, 2):
        count = field(counts, (level - 1) * LOOP_COUNT_BITS, LOOP_COUNT_BITS)
        if count != 1:
            strides = registers[f"loop{level}_stride_{path}"]
            low, high = field(strides, 0, LOOP_STRIDE_BITS), strides >> LOOP_STRIDE_BITS
            loops.append(Loop(count, low, high))
    return loops


def _padded(rows: Data, pad: _Padding, bursts: Loop) -> Data:
    length = rows.values.shape[-1]
    left, right = pad.left * pad.value.itemsize, pad.right * pad.value.itemsize
    if not (0 <= left <= BLOCK_BYTES and 0 <= right <= BLOCK_BYTES):
        message = f"the padding takes {left} and {right} bytes, but 0 to {BLOCK_BYTES} fit"
        raise Fault("invalid-value", message)
    size = left + length + right
    # Rows that follow each other without a gap are not filled up to a whole block.
    is_compact = bursts.times > 1 and bursts.destination_stride == size
    filler = np.resize(
        pad.value.reshape(1).view(BYTE), size if is_compact else round_up(size, BLOCK_BYTES)
    )
    padded = np.tile(filler, (*rows.values.shape[:-1], 1))
    padded[..., left : left + length] = rows.values
    return Data(padded)


def _spoil_tails(core: Core, start: Pointer, length: int, loops: Sequence[Loop]) -> None:
    """A copy into UB writes whole blocks. What fills up each row counts as never written."""
    rows, *outer = loops
    if rows.destination_stride == length:  # rows with no gap end only once
        length, loops = length * rows.times, outer
    shape = (*(loop.times for loop in reversed(loops)), -length % BLOCK_BYTES)
    strides = (*(loop.destination_stride for loop in reversed(loops)), 1)
    if min(shape) > 0:
        tails = Access(start.moved(length), BYTE, shape, strides)
        tails.check("writes")
        core.store(tails.start, Data(tails.read().values, np.ones(shape, bool)), strides)


class _Route(NamedTuple):
    source: Space
    destination: Space
    registers: str = ""  # how the names of its loop registers end

    def copy(
        self,
        core: Core,
        source: Addressable,
        destination: Addressable,
        length: int,
        loops: list[Loop],
        pad: _Padding | None,
    ) -> None:
        if self.source is Space.MAT:  # a wrapper's fields are the instruction's: blocks and gaps
            times, source_gap, destination_gap = loops[0]
            loops[0] = gapped(times, length, source_gap, destination_gap, BLOCK_BYTES)
            length *= BLOCK_BYTES
        rows = read_bursts(core, in_space(core, source, self.source), length, loops)
        if pad and rows.values.size:
            rows = _padded(rows, pad, loops[0])
        start = in_space(core, destination, self.destination)
        if self.destination is Space.VEC and rows.values.size:
            _spoil_tails(core, start, rows.values.shape[-1], loops)
        write_bursts(core, start, rows, loops)


_GM_TO_UB = _Route(Space.GM, Space.VEC, "outtoub")
_UB_TO_GM = _Route(Space.VEC, Space.GM, "ubtoout")
_GM_TO_L1 = _Route(Space.GM, Space.MAT, "outtol1")
_WRAPPERS = {
    "pto.mte_gm_ub": _GM_TO_UB,
    "pto.mte_ub_gm": _UB_TO_GM,
    "pto.mte_gm_l1": _GM_TO_L1,
    "pto.mte_l1_ub": _Route(Space.MAT, Space.VEC),
}
# With the operands that hold the source's stride and the destination's.
_INSTRUCTIONS = {
    "pto.copy_gm_to_ubuf": (_GM_TO_UB, "gm_stride", "ub_stride"),
    "pto.copy_ubuf_to_gm": (_UB_TO_GM, "burst_src_stride", "burst_dst_stride"),
    "pto.copy_gm_to_cbuf": (_GM_TO_L1, "src_stride", "dst_stride"),
}


def _padding_counts(given: Mapping[str, int]) -> tuple[int, int]:
    return given.get("left_padding_count", 0), given.get("right_padding_count", 0)


@executes(*_WRAPPERS)
def _wrapper(op: Op) -> Action:
    route = _WRAPPERS[op.name]

    def run(
        core: Core,
        source: Addressable,
        destination: Addressable,
        given: Mapping[str, int],
        loop_counts: list[int],
        loop_src_strides: list[int],
        loop_dst_strides: list[int],
    ) -> None:
        bursts = Loop(given["n_burst"], given["nburst_src_stride"], given["nburst_dst_stride"])
        outer, pad = map(Loop, loop_counts, loop_src_strides, loop_dst_strides), None
        if "pad_value" in given:
            value = as_element(given["pad_value"], dtype_of(op["pad_value"].type))
            pad = _Padding(value, *_padding_counts(given))
        route.copy(core, source, destination, given["len_burst"], [bursts, *outer], pad)

    return run


@executes(*_INSTRUCTIONS)
def _instruction(op: Op) -> Action:
    route, source_stride, destination_stride = _INSTRUCTIONS[op.name]

    def run(
        core: Core, source: Addressable, destination: Addressable, given: Mapping[str, int]
    ) -> None:
        bursts, pad = Loop(given["n_burst"], given[source_stride], given[destination_stride]), None
        if given.get("data_select_bit") or any(_padding_counts(given)):
            pad = _Padding(core.state(Registers).pad_value, *_padding_counts(given))
        route.copy(
            core,
            source,
            destination,
            given["len_burst"],
            [bursts, *_configured_loops(core, route.registers)],
            pad,
        )

    return run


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
        ends = in_space(core, source, origin), in_space(core, destination, target, subblock)
        loop = gapped(n_burst, len_burst, src_stride, dst_stride, BLOCK_BYTES)
        copy(core, *ends, len_burst * BLOCK_BYTES, [loop])

    return run


@executes("pto.raw_fill_l1", "pto.create_cbuf_matrix")
def _fill(op: Op) -> Action:
    word = bits_dtype(op.number("fill_word_bits") // 8)

    def fill(
        core: Core,
        dst: Addressable,
        raw_value: int,
        repeat_times: int,
        block_num_32b: int,
        dst_gap_32b: int,
        byte_offset: int | None = None,
    ) -> None:
        start = in_space(core, dst.start.moved(byte_offset or 0), Space.MAT)
        times, blocks, gap = (
            field(n, 0, FILL_FIELD_BITS) for n in (repeat_times, block_num_32b, dst_gap_32b)
        )
        shape = times, blocks * BLOCK_BYTES // word.itemsize
        rows = Data(np.broadcast_to(as_element(raw_value, word), shape))
        write_bursts(core, start, rows, [gapped(times, blocks, 0, gap, BLOCK_BYTES)])

    return fill
