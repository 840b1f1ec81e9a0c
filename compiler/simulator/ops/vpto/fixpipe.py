"""Stores of the accumulator: the `mte_l0c_*` wrappers, and their instructions."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Space
from compiler.dialect import enums
from compiler.dialect.ir import Op
from compiler.dialect.types import F16, Scalar
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, executes
from compiler.simulator.machine.memory import Addressable, Pointer
from compiler.simulator.numerics.arithmetic import leaky_relu
from compiler.simulator.numerics.conversions import from_numbers
from compiler.simulator.numerics.cube import WORD, column_words, quantised, rectified
from compiler.simulator.numerics.data import Array, Data, DType, lanewise, select
from compiler.simulator.numerics.elements import as_element, bits_dtype, dtype_of
from compiler.simulator.ops.vpto import control
from compiler.simulator.ops.vpto.control import Registers, field, with_fields
from compiler.simulator.ops.vpto.dma import Loop, in_space
from compiler.simulator.ops.vpto.fractals import read_columns

_F32 = np.dtype(np.float32)
# `set_fpc` counts rows of 16 parameters. The slopes have a part of the buffer to themselves.
_FACTOR_ROW, _SLOPE_ROW, _SLOPES_START = 128, 64, 1 << 16
_ONLY_CONVERTING = ("no_convert", "f32_f16", "f32_bf16")
# The documents do not say how these pack 4-bit results, or what their first stage does.
_UNDOCUMENTED = ("req4", "qf322s4", "qf162")
_ONCE = Loop(1, 0, 0)


@dataclass
class _Store:
    """Source strides count rows of a fractal, and destination strides elements."""

    m: int
    n: int
    source_stride: int
    destination_stride: int
    layout: str
    splits_channels: bool
    row_step: int  # of the source, for nz2dn
    repeat: Loop
    quantisation: str
    factors: Any  # a scalar, or a pointer to one for each column
    activation: str
    slopes: Any  # likewise
    clip: Any
    cores: str  # one of `ACC_STORE_UB_DST_MODE`
    subblock: int
    ctrl: int


def _parameters(core: Core, given: Any, dtype: DType, count: int) -> Data:
    if isinstance(given, Pointer):
        table = core.load(given, dtype, (1, count))
        return column_words(table) if dtype == WORD else table
    return Data(np.reshape(given if given.dtype == WORD else given.astype(_F32), (1, 1)))


def _activated(core: Core, store: _Store, data: Data) -> Data:
    if store.activation == "no_relu":
        return data
    if store.activation == "normal_relu":
        return rectified(data)
    if store.activation not in ("scalar_relu", "vector_relu"):
        raise core.op.unsupported(f"with {store.activation} in the simulator")
    return lanewise(leaky_relu, data, _parameters(core, store.slopes, _F32, store.n))


def _processed(core: Core, store: _Store, data: Data, target: Scalar) -> Data:
    if store.quantisation.startswith(_UNDOCUMENTED):
        raise core.op.unsupported(f"with {store.quantisation} in the simulator")
    is_scaled = store.quantisation not in _ONLY_CONVERTING
    factors = _parameters(core, store.factors, WORD, store.n) if is_scaled else None
    saturates = target.is_integer or not field(store.ctrl, *control.NO_SATURATION)
    activate, is_nan = partial(_activated, core, store), np.isnan(data.values)
    data = quantised(data, target, factors, activate, saturates and target.bits < 32)
    if target.is_low_precision and field(store.ctrl, *control.KEEP_NAN):
        data = select(is_nan, Data(from_numbers(np.array([np.nan]), target)), data)
    if store.clip is not None:
        data = lanewise(np.minimum, data, as_element(store.clip, data.values.dtype))
    return data


def _write(core: Core, store: _Store, start: Pointer, matrix: Data) -> None:
    (rows, cols), size = matrix.values.shape, matrix.values.itemsize
    stride = store.destination_stride * size
    strides: tuple[int, ...] = (stride, size)
    if store.layout == "nz2dn":
        matrix = matrix.moved(np.transpose)
    elif store.layout == "nz2nz":
        width = BLOCK_BYTES // size if size < 4 or store.splits_channels else FRACTAL_ROWS
        filled = matrix.moved(lambda array: np.pad(array, ((0, 0), (0, -cols % width))))
        matrix, strides = filled.reshaped(rows, -1, width), (width * size, stride, size)
    if start.memory.space is Space.GM:
        control.store_to_global(core, start, matrix, strides, store.ctrl)
    else:
        core.store(start, matrix, strides)


def _run(core: Core, op: Op, store: _Store, source: Addressable, destination: Addressable) -> None:
    dtype, target = dtype_of(op["source"].type), op.element("destination")
    if store.quantisation == "no_convert":
        target = op.element("source")
    row, step = FRACTAL_ROWS * dtype.itemsize, store.row_step if store.layout == "nz2dn" else 1
    if op.name.endswith("gm"):
        starts = [destination.start]
    elif op.name.endswith("ub"):
        cores = [store.subblock] if store.cores == "single" else [0, 1]
        starts = [in_space(core, destination, Space.VEC, subblock) for subblock in cores]
    else:
        starts = [in_space(core, destination, Space.MAT)]
    if not (store.m and store.n):
        return
    axis = int(store.cores == "split_n")
    if (halved := (store.m, store.n)[axis]) % len(starts):
        raise Fault("invalid-value", f"this halves an extent of {halved}, which must be even")
    for turn in range(store.repeat.times):
        origin = in_space(core, source, Space.ACC).moved(turn * store.repeat.source_stride * row)
        shape = (store.m - 1) * step + 1, store.n
        data = read_columns(core, origin, dtype, shape, FRACTAL_ROWS, store.source_stride * row)
        data = _processed(core, store, data.at(np.arange(store.m) * step), target)
        distance = turn * store.repeat.destination_stride
        shares = np.split(np.arange(data.values.shape[axis]), len(starts))
        for start, share in zip(starts, shares, strict=True):
            part = data.at(np.s_[:, share] if axis else share)
            _write(core, store, start.moved(distance * target.bytes), part)


def _ctrl_fields(op: Op) -> dict[tuple[int, int], int]:
    """What a wrapper's clauses change in CTRL while it runs."""
    fields = {}
    if mode := op.attr("sat_mode"):
        fields[control.NO_SATURATION] = int(mode == "nosat")
        fields[control.KEEP_NAN] = int(mode == "sat_preserve_nan")
    if op.has("atomic_type"):
        fields[control.ATOMIC_TYPE] = enums.ACC_STORE_ATOMIC_TYPE.cases[op.attr("atomic_type")]
        fields[control.ATOMIC_OP] = enums.ACC_STORE_ATOMIC_OP.cases[op.attr("atomic_op")]
    return fields


@executes("pto.mte_l0c_gm", "pto.mte_l0c_l1", "pto.mte_l0c_ub")
def _wrapper(op: Op) -> Action:
    fields = _ctrl_fields(op)

    def run(
        core: Core, source: Addressable, destination: Addressable, given: dict[str, Any]
    ) -> None:
        repeat = _ONCE
        if "loop3_count" in given:
            repeat = Loop(
                given["loop3_count"], given["loop3_src_stride"], given["loop3_dst_stride"]
            )
        store = _Store(
            m=given["m"],
            n=given["n"],
            source_stride=given["src_stride"],
            destination_stride=given["dst_stride"],
            layout=op.attr("mode") or "nz2nd",
            splits_channels=bool(given.get("split")),
            row_step=given.get("loop0_src_stride", 0),
            repeat=repeat,
            quantisation=op.attr("pre_quant_mode") or "no_convert",
            factors=given.get("pre_quant"),
            activation=op.attr("pre_relu_mode") or "no_relu",
            slopes=given.get("pre_relu"),
            clip=given.get("clip_value"),
            cores=op.attr("dst_mode") or "single",
            subblock=given.get("sub_blockid", 0) % 2,
            ctrl=with_fields(core.state(Registers)["ctrl"], fields),
        )
        _run(core, op, store, source, destination)

    return run


def _case(enum: enums.Enum, number: int) -> str:
    if (case := enum.case_numbered(number)) is None:
        message = f"the instruction's {enum.name} is {number}, which means nothing"
        raise Fault("invalid-value", message)
    return case


@executes("pto.copy_matrix_cc_to_gm", "pto.copy_matrix_cc_to_cbuf", "pto.copy_matrix_cc_to_ub")
def _instruction(op: Op) -> Action:
    to_ub, target = op.name.endswith("ub"), op.element("destination")

    def run(core: Core, *operands: Any) -> None:
        (source, destination, xm, xt), registers = operands, core.state(Registers)
        quantisation = _case(enums.QUANT_PRE_MODE, field(xt, 29, 1) << 5 | field(xt, 34, 5))
        activation = _case(enums.RELU_PRE_MODE, field(xt, 39, 3))
        tables, fpc = core.block.memory(Space.SCALING), registers["fpc"]
        factors: Array | Pointer = as_element(registers["quant_pre"], WORD)
        if quantisation.endswith("_vec"):
            factors = Pointer(tables, field(fpc, 8, 8) * _FACTOR_ROW)
        slopes: Array | Pointer = as_element(registers["relu_alpha"], bits_dtype(4)).view(_F32)
        if activation == "vector_relu":
            slopes = Pointer(tables, _SLOPES_START + field(fpc, 0, 8) * _SLOPE_ROW)
        clip = as_element(registers["fix_clip_relu"], np.dtype(np.int16))
        clip = clip.view(np.float16) if target == F16 else clip
        layout = "nz2nd" if field(xt, 43, 1) else "nz2dn" if field(xt, 62, 1) else "nz2nz"
        loop3 = registers["loop3_para"]
        repeat = Loop(field(loop3, 0, 16), field(loop3, 16, 16), field(loop3, 32, 32))
        store = _Store(
            m=field(xm, 16, 16),
            n=field(xm, 4, 12),
            source_stride=field(xt, 0, 16),
            destination_stride=field(xm, 32, 32),
            layout=layout,
            splits_channels=bool(field(xt, 42, 1)),
            row_step=field(registers["channel_para"], 48, 16),
            repeat=_ONCE if layout == "nz2nz" else repeat,
            quantisation=quantisation,
            factors=factors,
            activation=activation,
            slopes=slopes,
            clip=clip if field(xt, 30, 2) else None,
            cores=_case(enums.ACC_STORE_UB_DST_MODE, field(xt, 16, 2) * to_ub),
            subblock=field(xt, 18, 1),
            ctrl=registers["ctrl"],
        )
        _run(core, op, store, source, destination)

    return run
