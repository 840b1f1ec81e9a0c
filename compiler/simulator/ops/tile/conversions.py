"""Tile ops that change the element type: conversion and quantisation."""

import numpy as np

from compiler.chip import MX_GROUP
from compiler.dialect.ir import Op
from compiler.dialect.tile.vector.casting import cast_rounding, cast_saturates, clamps_in_vpto
from compiler.dialect.types import F32, scalar
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.machine.backends import follows_vpto
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics.conversions import TO_WHOLE, Rounding, convert_data
from compiler.simulator.numerics.data import Array, Data, lanewise
from compiler.simulator.numerics.elements import is_pair, powers_of_two
from compiler.simulator.ops.tile.moves import boxed_exponents

# The element type of each MX format, and its largest value.
_MX_FORMATS = {"MXFP8": (scalar("f8E4M3FN"), 448.0), "MXFP4_E2M1": (scalar("!pto.f4E2M1x2"), 6.0)}
_NAN_EXPONENT = 255
_F32_ONE = 1 << 23  # the leading digit of an f32, above the bits of its fraction


@executes("pto.tcvt")
def _convert(op: Op) -> Action:
    source, target = op.element("src"), op.element("dst")
    rounding = Rounding(cast_rounding(op))

    def compute(core: Core, src: Tile, dst: Tile) -> None:
        rows, cols = dst.valid
        data = src.read(core, (rows, cols * (1 + is_pair(target)) // (1 + is_pair(source))))
        if source == target and source.is_float:
            dst.write(core, lanewise(TO_WHOLE[rounding], data))
        else:
            saturate = cast_saturates(op, core.arch)
            result = convert_data(data, source, target, rounding, saturate)
            if not saturate and clamps_in_vpto(op):
                clamped = convert_data(data, source, target, rounding, saturate=True)
                difference = "the C++ library wraps these integers around, and VPTO clamps them"
                if (clamped.values != result.values).any() and follows_vpto(core, difference):
                    result = clamped
            dst.write(core, result)

    return compute


def _first_elements(core: Core, tile: Tile, count: int) -> Data:
    """As a column, whatever the tile's shape and layout."""
    return core.gather(tile.start, tile.dtype, tile.element_offsets(np.arange(count)[:, None]))


@executes("pto.tquant")
def _quantise(op: Op) -> Action:
    target = scalar("ui8" if op.attr("quant_type") == "INT8_ASYM" else "i8")

    def compute(core: Core, src: Tile, fp: Tile, offset: Tile | None, dst: Tile) -> None:
        rows = dst.valid[0]
        data = lanewise(np.multiply, src.read(core, dst.valid), _first_elements(core, fp, rows))
        if offset:
            data = lanewise(np.add, data, _first_elements(core, offset, rows))
        dst.write(core, convert_data(data, F32, target, saturate=True))

    return compute


@action("pto.tdequant")
def _dequantise(core: Core, src: Tile, scale: Tile, offset: Tile, dst: Tile) -> None:
    column = dst.valid[0], 1
    operands = src.read(core, dst.valid), offset.read(core, column), scale.read(core, column)
    dst.write(core, lanewise(lambda q, zero, unit: (q.astype(dst.dtype) - zero) * unit, *operands))


def _shared_exponents(peaks: Array, largest: float, rounds_up: bool) -> Array:
    """The biased power of two by which each group is divided to fit the format."""
    bits = (peaks * np.float32(1 / largest) if rounds_up else peaks).view(np.int32)
    exponents, fractions = np.divmod(bits, _F32_ONE)
    if rounds_up:
        is_above = fractions > np.where(exponents, 0, _F32_ONE // 2)  # 0 marks a subnormal
        exponents = np.minimum(exponents + is_above, _NAN_EXPONENT - 1)
    else:
        exponents = np.maximum(exponents - int(np.log2(largest)), 0)
    return np.where(np.isnan(peaks), _NAN_EXPONENT, exponents).astype(np.uint8)


@executes("pto.tquant.mx")
def _quantise_in_groups(op: Op) -> Action:
    format, largest = _MX_FORMATS[op.attr("quant_type")]
    axis, rounds_up = int(op.attr("grpAxis") == "axis1"), op.attr("quantScaleAlg") == "nv"
    if op.attr("storeMode") == "nd":
        raise op.unsupported("with storeMode nd in the simulator")

    def grouped(array: Array) -> Array:
        rows, cols = array.shape
        return array.reshape((rows, -1, MX_GROUP) if axis else (-1, MX_GROUP, cols))

    def interleaved(exponents: Array) -> Array:
        return exponents.reshape(len(exponents) // 2, 2, -1).swapaxes(1, 2)

    def compute(
        core: Core, src: Tile, dst: Tile, exp: Tile, max: Tile, scaling: Tile, exp_zz: Tile | None
    ) -> None:
        def put(tile: Tile, data: Data) -> None:
            tile.write(core, data.reshaped(*tile.valid))

        data = convert_data(src.read(core), src.element, F32)
        peaks = lanewise(np.abs, data).moved(grouped).reduced(np.max, axis + 1)
        exponents = lanewise(_shared_exponents, peaks, largest, rounds_up)
        factors = lanewise(lambda bits: 1 / powers_of_two(bits).astype(np.float32), exponents)
        scaled = lanewise(np.multiply, data, factors.moved(lambda f: f.repeat(MX_GROUP, axis)))
        put(dst, convert_data(scaled, F32, format, saturate=True))
        put(exp, exponents.moved(interleaved) if op.attr("interleave") else exponents)
        put(max, convert_data(peaks, F32, max.element, Rounding.TRUNC))
        put(scaling, convert_data(factors, F32, scaling.element))
        if exp_zz:
            core.store(exp_zz.start, exponents.moved(boxed_exponents))

    return compute
