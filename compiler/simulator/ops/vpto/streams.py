"""Unaligned loads and stores, and the register AR that steers some of them.

A store stream writes up to the last 32-byte boundary. Its `!pto.align` holds the bytes beyond
that, so a stream that is never ended loses them, as on the chip.
"""

from dataclasses import dataclass

import numpy as np

from compiler.chip import BLOCK_BYTES
from compiler.dialect.ir import Op
from compiler.dialect.types import lane_count
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.machine.memory import Addressable, Pointer
from compiler.simulator.numerics.data import BYTE, Data
from compiler.simulator.numerics.elements import dtype_of
from compiler.simulator.numerics.lanes import compress, joined, packed_bits
from compiler.simulator.ops.vpto.loads_stores import Address
from compiler.simulator.ops.vpto.masks import active, lanes_of

_EMPTY = Data(np.zeros(0, BYTE))


@dataclass
class _Squeezing:
    """Both count bytes."""

    ar: int = 0
    kept: int = 0  # by the last `pto.vsqz`


action("pto.init_align", "pto.vldas")(lambda: _EMPTY)


@executes("pto.vldus")
def _load(op: Op) -> Action:
    address, type = Address(op), op["result"].type
    return lambda core, source, align, increment: address.results(
        source, increment, core.load(source, dtype_of(type), (lane_count(type),)), align
    )


def _append(core: Core, held: Data, at: Pointer, data: Data) -> Data:
    """Write what is held and then `data`, which belongs at `at`; give what is now held."""
    stream, start = joined(held, data.bitcast(BYTE)), at.moved(-held.values.size)
    size = stream.values.size
    written = max(size - (start.offset + size) % BLOCK_BYTES, 0)
    core.store(start, stream.at(np.s_[:written]))
    return stream.at(np.s_[written:])


def _flush(core: Core, held: Data, end: Pointer) -> None:
    core.store(end.moved(-held.values.size), held)


@executes("pto.vstus")
def _store(op: Op) -> Action:
    address, size = Address(op), op.element("base").bytes

    def store(core: Core, align_in: Data, offset: int, value: Data, base: Pointer) -> object:
        if not 0 <= offset <= (most := value.values.nbytes // size):
            raise Fault("invalid-value", f"this stores {offset} lanes, but can store 0 to {most}")
        data = value.bitcast(BYTE).at(np.s_[: offset * size])
        return address.results(base, offset, _append(core, align_in, base, data))

    return store


@executes("pto.pstu")
def _store_mask(op: Op) -> Action:
    size = op.element("base").bytes

    def store(core: Core, align_in: Data, value: Data, base: Pointer) -> tuple[Data, Pointer]:
        packed = packed_bits(lanes_of(value, size))
        return _append(core, align_in, base, packed), base.moved(packed.values.size)

    return store


@executes("pto.vstas")
def _end(op: Op) -> Action:
    address = Address(op)

    def end(core: Core, value: Data, destination: Addressable, offset: int) -> object:
        _flush(core, value, address.reached(core, destination, offset))
        return address.results(destination, offset)

    return end


@action("pto.vsqz")
def _squeeze(core: Core, input: Data, mask: Data) -> Data:
    taken = active(mask, input)
    core.state(_Squeezing).kept = int(np.count_nonzero(taken)) * input.values.itemsize
    return compress(input, taken)


@executes("pto.vstur")
def _store_squeezed(op: Op) -> Action:
    advances = op.attr("mode") == "POST_UPDATE"

    def store(core: Core, align_in: Data, value: Data, base: Pointer) -> Data:
        state = core.state(_Squeezing)
        at, data = base.moved(state.ar), value.bitcast(BYTE).at(np.s_[: state.kept])
        state.ar += state.kept * advances
        return _append(core, align_in, at, data)

    return store


@action("pto.vstar")
def _end_at_ar(core: Core, value: Data, destination: Addressable) -> None:
    _flush(core, value, destination.start.moved(core.state(_Squeezing).ar))


@action("pto.sprclr")
def _clear_ar(core: Core) -> None:
    core.state(_Squeezing).ar = 0


@executes("pto.sprsts", "pto.sprsti")
def _store_ar(op: Op) -> Action:
    address = Address(op)

    def store(core: Core, destination: Pointer, offset: int) -> object:
        count = Data(np.array([core.state(_Squeezing).ar], np.uint32))
        core.store(address.reached(core, destination, offset), count)
        return address.results(destination, offset)

    return store
