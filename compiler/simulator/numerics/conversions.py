"""Conversions between element types, with exact rounding and saturation, for all levels."""

from collections.abc import Callable
from enum import Enum
from functools import cache

import numpy as np

from compiler.dialect.types import Scalar
from compiler.simulator.numerics.data import Array, Data, DType
from compiler.simulator.numerics.elements import (
    CODE_VALUES,
    dtype_of,
    is_pair,
    limits,
    numbers,
    pack_nibbles,
)


class Rounding(Enum):
    """By the letters that the instructions use."""

    EVEN = "R"  # to the nearest, ties to even
    AWAY = "A"  # to the nearest, ties away from zero
    FLOOR = "F"
    CEIL = "C"
    TRUNC = "Z"
    ODD = "O"  # an inexact result gets an odd last digit


def rounding_of(letter: str | None) -> Rounding:
    """The hybrid mode `H` adds a dither that is not documented to rounding ties away."""
    return Rounding.AWAY if letter == "H" else Rounding(letter or "R")


def _away(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


def _odd(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where((whole != values) & (whole % 2 == 0), whole + np.sign(values), whole)


TO_WHOLE: dict[Rounding, Callable[[Array], Array]] = {
    Rounding.EVEN: np.rint,
    Rounding.AWAY: _away,
    Rounding.FLOOR: np.floor,
    Rounding.CEIL: np.ceil,
    Rounding.TRUNC: np.trunc,
    Rounding.ODD: _odd,
}


def convert(
    values: Array,
    source: Scalar,
    target: Scalar,
    rounding: Rounding = Rounding.EVEN,
    saturate: bool = False,
) -> Array:
    """Pairs of 4-bit floats are unpacked from, or packed along, the last axis.

    Without `saturate` an integer result wraps around, and a float result overflows. With it,
    NaN gives zero, except as an f32 or f64.
    """
    return from_numbers(numbers(np.asarray(values), source), target, rounding, saturate)


def as_numbers(data: Data, element: Scalar) -> Data:
    """What the elements stand for, in a type that NumPy computes with. Pairs are unpacked."""
    junk = data.junk.repeat(2, -1) if data.junk is not None and is_pair(element) else data.junk
    return Data(numbers(data.values, element), junk)


def convert_data(
    data: Data,
    source: Scalar,
    target: Scalar,
    rounding: Rounding = Rounding.EVEN,
    saturate: bool = False,
) -> Data:
    values, junk = as_numbers(data, source)
    if junk is not None and is_pair(target):
        junk = junk[..., 0::2] | junk[..., 1::2]
    return Data(from_numbers(values, target, rounding, saturate), junk)


def from_numbers(
    values: Array, target: Scalar, rounding: Rounding = Rounding.EVEN, saturate: bool = False
) -> Array:
    """Integers, f32 or f64 as elements of `target`."""
    dtype, is_whole = dtype_of(target), values.dtype.kind in "iub"
    if saturate and not is_whole and target.bits < 32:
        values = np.where(np.isnan(values), 0, values)
    if target.text in CODE_VALUES:
        codes = _nearest_codes(values.astype(np.float64), target.text, rounding, saturate)
        return pack_nibbles(codes) if is_pair(target) else codes
    if dtype.kind in "iu":
        if not is_whole:
            return _float_to_integer(TO_WHOLE[rounding](values), dtype, saturate)
        if saturate and values.dtype.kind != "b":
            have, want = np.iinfo(values.dtype), np.iinfo(dtype)
            values = np.clip(values, max(have.min, want.min), min(have.max, want.max))
        return values.astype(dtype)
    if rounding is Rounding.EVEN and not saturate and values.dtype == np.float32:
        return values.astype(dtype)
    wide = values.astype(np.longdouble if is_whole and values.itemsize == 8 else np.float64)
    return _float_to_float(wide, dtype, rounding, saturate)


def round_fraction(values: Array, places: int, least_exponent: int, rounding: Rounding) -> Array:
    """Keep so many binary places after the leading digit, as a float with that range would."""
    unit = np.maximum(np.frexp(values)[1] - 1, least_exponent) - places
    rounded: Array = np.ldexp(TO_WHOLE[rounding](np.ldexp(values, -unit)), unit)
    return rounded


def _float_to_float(values: Array, dtype: DType, rounding: Rounding, saturate: bool) -> Array:
    format = limits(dtype)
    rounded = round_fraction(values, format.nmant, format.minexp, rounding)
    largest = float(format.max)
    clipped = np.clip(rounded, -largest, largest)
    # Rounding towards zero never makes a finite value infinite.
    inwards = {
        Rounding.TRUNC: True,
        Rounding.ODD: True,
        Rounding.FLOOR: values > 0,
        Rounding.CEIL: values < 0,
    }.get(rounding, False)
    result = np.where(saturate | (inwards & np.isfinite(values)), clipped, rounded)
    return result.astype(np.float64).astype(dtype)


def _float_to_integer(whole: Array, dtype: DType, saturate: bool) -> Array:
    if not saturate and dtype.itemsize < 8:
        return _float_to_integer(whole, np.dtype(np.int64), True).astype(dtype)
    span, whole = np.iinfo(dtype), np.nan_to_num(whole.astype(np.float64))
    too_high = whole >= float(span.max)  # 2**63 - 1 is no float
    inside = np.where(too_high, 0, np.maximum(whole, span.min)).astype(dtype)
    return np.where(too_high, dtype.type(span.max), inside)


@cache
def _ladder(format: str) -> tuple[Array, Array]:
    """The positive codes of a format in rising order, and their values."""
    table = CODE_VALUES[format].astype(np.float64)
    codes = np.argsort(table[: table.size // 2]).astype(np.uint8)
    steps = table[codes]
    # Infinity stands where the next finite value would.
    return codes, np.where(np.isinf(steps), 1.5 * steps[-2], steps)


def _nearest_codes(values: Array, format: str, rounding: Rounding, saturate: bool) -> Array:
    table, (codes, steps) = CODE_VALUES[format], _ladder(format)
    sign_bit = table.size // 2
    if saturate and np.isinf(table[codes[-1]]):
        codes, steps = codes[:-1], steps[:-1]
    rung = np.interp(np.nan_to_num(np.abs(values)), steps, np.arange(steps.size))
    found = codes[np.abs(TO_WHOLE[rounding](np.copysign(rung, values))).astype(np.intp)]
    is_negative = np.signbit(values)
    if np.isnan(table[sign_bit]):  # the code of minus zero means NaN
        is_negative = is_negative & (found != 0) | np.isnan(values)
    return np.asarray(found | is_negative * sign_bit, np.uint8)
