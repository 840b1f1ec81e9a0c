"""Aligned loads and stores, gathers and scatters, between UB and vector or mask registers."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from compiler.chip import BLOCK_BYTES, REGISTER_BLOCKS, REGISTER_BYTES
from compiler.dialect.interfaces.reaches import Computed
from compiler.dialect.ir import Op
from compiler.dialect.vpto.vector.addressing import Addressing
from compiler.dialect.vpto.vector.spans import lane_bytes, store_distribution
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Addressable, Pointer
from compiler.simulator.numerics.data import BYTE, Array, Data
from compiler.simulator.numerics.elements import bits_dtype, dtype_of, unsigned
from compiler.simulator.numerics.lanes import (
    block_offsets,
    dealt,
    packed_bits,
    spread,
    strided_blocks,
    unpacked_bits,
    zipped,
)
from compiler.simulator.ops.vpto.masks import active, lanes_of


class Address:
    """Where an op's plain or post-update form reaches, and what it returns."""

    def __init__(self, op: Op) -> None:
        addressing = op.spec.required_fact(Addressing)
        reach = op.reaches().get(addressing.base)
        self.alignment = reach.alignment if isinstance(reach, Computed) else 1
        self.distance = partial(addressing.distance, op)
        self.adds_offset = addressing.adds_offset(op)
        self.is_post_update = addressing.is_post_update(op)

    def _moved(self, base: Addressable, offset: int) -> Pointer:
        return base.start.moved(self.distance(offset))

    def reached(self, core: Core, base: Addressable, offset: int) -> Pointer:
        """A misaligned address is reported, and then used as it is."""
        start = self._moved(base, offset if self.adds_offset else 0)
        try:
            return start.aligned(self.alignment)
        except Fault as fault:
            core.warn(fault.code, fault.message)
            return start

    def results(self, base: Addressable, offset: int, *values: object) -> object:
        if self.is_post_update:
            values = (*values, self._moved(base, offset))
        return values[0] if len(values) == 1 else values


class _Distribution(NamedTuple):
    """How a load fills a register from so many elements of `size` bytes."""

    size: int
    elements: int
    arrange: Callable[[Data], Data]


def _repeating(size: int, count: int) -> _Distribution:
    times = REGISTER_BYTES // size // count
    return _Distribution(size, count, lambda data: data.moved(lambda row: row.repeat(times)))


def _skipping(size: int, step: int) -> _Distribution:
    return _Distribution(size, REGISTER_BYTES // size * step, lambda data: data.at(np.s_[::step]))


def _widening(size: int, factor: int) -> _Distribution:
    return _Distribution(size, REGISTER_BYTES // size // factor, lambda data: spread(data, factor))


_LOADS = {
    "BRC_BLK": _Distribution(
        1, BLOCK_BYTES, lambda data: data.moved(lambda block: np.tile(block, REGISTER_BLOCKS))
    ),
    "UNPK4": _widening(1, 4),
    "SPLT4CHN": _skipping(1, 4),
    **{
        f"{name}_B{8 * size}": distribution
        for size in (1, 2, 4)
        for name, distribution in {
            "BRC": _repeating(size, 1),
            "E2B": _repeating(size, REGISTER_BLOCKS),
            "US": _repeating(size, REGISTER_BYTES // size // 2),
            "DS": _skipping(size, 2),
            "SPLT2CHN": _skipping(size, 2),
            "UNPK": _widening(size, 2),
        }.items()
    },
}


@executes("pto.vlds", "pto.uvld")
def _load(op: Op) -> Action:
    dtype, shape = dtype_of(op["result"].type), (op.lanes("result"),)
    if op.name == "pto.uvld" or op.attr("dist") not in _LOADS:
        plain = Address(op)
        return lambda core, source, offset: plain.results(
            source, offset, core.load(plain.reached(core, source, offset), dtype, shape)
        )
    size, count, arrange = _LOADS[op.attr("dist")]
    address = Address(op)

    def load(core: Core, source: Addressable, offset: int) -> object:
        data = core.load(address.reached(core, source, offset), bits_dtype(size), (count,))
        return address.results(source, offset, arrange(data).bitcast(dtype))

    return load


@executes("pto.vldsx2")
def _load_pair(op: Op) -> Action:
    address, dtype = Address(op), dtype_of(op["low"].type)
    run = BLOCK_BYTES if op.attr("dist") == "BDINTLV" else lane_bytes(op.attr("dist"))

    def load(core: Core, source: Addressable, offset: int) -> object:
        data = core.load(address.reached(core, source, offset), BYTE, (2 * REGISTER_BYTES,))
        low, high = dealt(data, 2, run)
        return address.results(source, offset, low.bitcast(dtype), high.bitcast(dtype))

    return load


@executes("pto.vsts")
def _store(op: Op) -> Action:
    kind, lane, kept = store_distribution(op)
    if kind.startswith("MRG"):
        raise op.unsupported(f"with `{op.attr('dist')}` in the simulator")
    packing, stored = lane // kept, bits_dtype(kept)
    address = Address(op)

    def store(core: Core, value: Data, destination: Addressable, offset: int, mask: Data) -> object:
        start, data = address.reached(core, destination, offset), value.bitcast(stored)
        if kind == "1PT":
            core.store(start, data.at(np.s_[:1]))
        else:
            _store_active(core, start, data.at(np.s_[::packing]), mask.values[::lane])
        return address.results(destination, offset)

    return store


def _store_active(core: Core, start: Pointer, data: Data, where: Array) -> None:
    """Most masks mark a prefix, which is a plain store."""
    count = np.count_nonzero(where)
    if count == where.size or not where[count:].any():
        core.store(start, data.at(np.s_[:count]))
    else:
        core.store(start, data, where=where)


@executes("pto.vstsx2")
def _store_pair(op: Op) -> Action:
    """The chip ignores the mask."""
    address, lane = Address(op), bits_dtype(lane_bytes(op.attr("dist")))
    return lambda core, low, high, destination, offset: core.store(
        address.reached(core, destination, offset), zipped(low.bitcast(lane), high.bitcast(lane))
    )


@executes("pto.vsldb")
def _load_blocks(op: Op) -> Action:
    address, dtype = Address(op), dtype_of(op["result"].type)

    def load(
        core: Core, source: Addressable, block_stride: int, repeat_stride: int, mask: Data
    ) -> object:
        offsets = strided_blocks(REGISTER_BLOCKS, block_stride, dtype.itemsize)
        wanted = (
            mask.values.reshape(REGISTER_BLOCKS, -1)
            .any(axis=1)
            .repeat(offsets.size // REGISTER_BLOCKS)
        )
        data = core.gather(address.reached(core, source, repeat_stride), dtype, offsets, wanted)
        return address.results(source, repeat_stride, data)

    return load


@executes("pto.vsstb")
def _store_blocks(op: Op) -> Action:
    address, size = Address(op), op.element("value").bytes

    def store(
        core: Core,
        value: Data,
        destination: Addressable,
        block_stride: int,
        repeat_stride: int,
        mask: Data,
    ) -> object:
        start = address.reached(core, destination, repeat_stride)
        core.scatter(
            start, strided_blocks(REGISTER_BLOCKS, block_stride, size), value, active(mask, value)
        )
        return address.results(destination, repeat_stride)

    return store


@executes("pto.vgather2", "pto.vgather2_bc")
def _gather(op: Op) -> Action:
    dtype = dtype_of(op.result.type)
    size = min(op.element("source").bytes, dtype.itemsize)

    def gather(core: Core, source: Pointer, offsets: Data, mask: Data) -> Data:
        distances, wanted = unsigned(offsets.values) * size, active(mask, offsets)
        data = core.gather(source.aligned(size), bits_dtype(size), distances, wanted)
        return spread(data, dtype.itemsize // size).bitcast(dtype)

    return gather


@executes("pto.vgatherb")
def _gather_blocks(op: Op) -> Action:
    dtype = dtype_of(op.result.type)

    def gather(core: Core, source: Pointer, offsets: Data, mask: Data) -> Data:
        starts, wanted = (
            unsigned(offsets.values)[:REGISTER_BLOCKS],
            active(mask, offsets)[:REGISTER_BLOCKS],
        )
        for start in starts[wanted].tolist():
            source.moved(start).aligned(BLOCK_BYTES, "the address of a block")
        each = block_offsets(starts, dtype.itemsize)
        return core.gather(source, dtype, each, wanted.repeat(each.size // REGISTER_BLOCKS))

    return gather


@executes("pto.vscatter")
def _scatter(op: Op) -> Action:
    size = op.element("value").bytes
    taken = np.s_[:: op.element("offsets").bytes // size]
    return lambda core, value, destination, offsets, mask: core.scatter(
        destination.aligned(size),
        unsigned(offsets.values) * size,
        value.at(taken),
        active(mask, offsets),
    )


_MASK_LOADS = {
    "NORM": _Distribution(1, REGISTER_BYTES // 8, lambda bits: bits),
    "US": _Distribution(1, REGISTER_BYTES // 16, lambda bits: zipped(bits, bits)),
    "DS": _Distribution(1, REGISTER_BYTES // 4, lambda bits: lanes_of(bits, 2)),
}


@executes("pto.plds", "pto.pldi")
def _load_mask(op: Op) -> Action:
    _, count, arrange = _MASK_LOADS[op.attr("dist")]
    address = Address(op)

    def load(core: Core, source: Addressable, offset: int) -> object:
        packed = core.load(address.reached(core, source, offset), BYTE, (count,))
        return address.results(source, offset, arrange(unpacked_bits(packed)))

    return load


@executes("pto.psts", "pto.psti")
def _store_mask(op: Op) -> Action:
    step = 2 if op.attr("dist") == "PK" else 1
    address = Address(op)

    def store(core: Core, value: Data, destination: Addressable, offset: int) -> object:
        core.store(address.reached(core, destination, offset), packed_bits(lanes_of(value, step)))
        return address.results(destination, offset)

    return store
