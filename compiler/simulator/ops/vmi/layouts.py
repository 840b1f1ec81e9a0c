"""The ops that change or expose how a logical value lies in registers."""

import numpy as np

from compiler.chip import BLOCK_BYTES, REGISTER_BYTES
from compiler.dialect.fields import vmi_type
from compiler.dialect.ir import Op
from compiler.dialect.types import VmiVectorType, as_vmi
from compiler.dialect.vmi.layouts import VmiType, lanes_per_register, register_count
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics.data import Array, Data
from compiler.simulator.numerics.elements import dtype_of
from compiler.simulator.numerics.lanes import joined
from compiler.simulator.ops.vmi.vectors import lane_type, vmi

action(*vmi("ensure_layout ensure_mask_layout ensure_mask_granularity"))(lambda source: source)


def _places(type: VmiType) -> Array:
    """Where each lane is in the value's registers, when those are laid end to end."""
    layout, lane, width = type.layout, np.arange(type.lanes), lanes_per_register(type)
    assert layout
    is_vector = isinstance(type, VmiVectorType)
    stride = layout.lane_stride if is_vector else 1
    if layout.kind == "num_groups":
        slots = layout.slots or width
        places = lane // slots * width + lane % slots * stride
    else:
        run = width * BLOCK_BYTES // REGISTER_BYTES if layout.kind == "block_deinterleaved" else 1
        part = lane // run % layout.factor
        within = (lane // (run * layout.factor) * run + lane % run) * stride
        registers = -(-np.bincount(part) * stride // width)
        places = (np.cumsum(registers) - registers)[part] * width + within
    # A mask register has a bool for each byte.
    return places if is_vector else places * (REGISTER_BYTES // width)


@executes("pto.vmi.pack")
def _pack(op: Op) -> Action:
    places, dtype = _places(vmi_type(op.result)), lane_type(op.result.type)
    return lambda parts: joined(*parts).at(places).bitcast(dtype)


@executes("pto.vmi.unpack")
def _unpack(op: Op) -> Action:
    type = op["source"].type
    places, count = _places(as_vmi(type)), register_count(as_vmi(type))
    dtype = dtype_of(type) if isinstance(type, VmiVectorType) else lane_type(type)

    def place(values: Array) -> Array:
        registers = np.zeros(count * REGISTER_BYTES // dtype.itemsize, values.dtype)
        registers[places] = values
        return registers

    def unpack(source: Data) -> Data | list[Data]:
        registers = source.bitcast(dtype).moved(place).reshaped(count, -1)
        return registers.at(0) if count == 1 else [registers.at(n) for n in range(count)]

    return unpack
