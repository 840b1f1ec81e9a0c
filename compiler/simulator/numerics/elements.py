"""How each element type is held in NumPy, and how scalars are held in slots.

An integer scalar is a Python `int`: signed unless its type is `uiN`, and 0 or 1 for `i1`. Any other
scalar is a NumPy scalar of `dtype_of` its type. Formats that NumPy lacks are held as their bits.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from compiler.dialect.types import Scalar, Type, VectorType, element_of, scalar
from compiler.simulator.faults import Fault
from compiler.simulator.numerics.data import Array, DType

HIF8 = scalar("!pto.hif8")  # which rounds to the nearest only with ties away from zero
_DTYPES: dict[str, Any] = {
    "i1": np.bool_,
    "index": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "tf32": np.float32,
    "f32": np.float32,
    "f64": np.float64,
    "f8E4M3": ml_dtypes.float8_e4m3fn,  # the chip has one E4M3 format
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E4M3B11FNUZ": ml_dtypes.float8_e4m3b11fnuz,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "!pto.f8E8M0": ml_dtypes.float8_e8m0fnu,
}


@cache
def dtype_of(type: Type) -> DType:
    """The NumPy type of a scalar, or of the elements of anything else."""
    element = element_of(type)
    if element.text in _DTYPES:
        return np.dtype(_DTYPES[element.text])  # type: ignore[no-any-return]
    if element.bits not in (8, 16, 32, 64):
        raise Fault("unsupported", f"pto-ls cannot hold elements of type {element} in memory")
    is_signed = element.is_integer and not element.is_unsigned
    return np.dtype(f"{'i' if is_signed else 'u'}{element.bytes}")


@cache
def bits_dtype(size: int) -> DType:
    """The unsigned integer of so many bytes."""
    return np.dtype(f"u{size}")


def unsigned(indices: Array) -> Array:
    """Integers of any kind, read as unsigned ones, in a type wide enough to compute offsets."""
    return indices.view(bits_dtype(indices.itemsize)).astype(np.int64)


def is_whole(type: Type) -> bool:
    """Whether values of this type are Python integers."""
    return isinstance(type, Scalar) and (type.is_integer or type.text == "index")


@cache
def wrapper(type: Scalar) -> Callable[[int], int]:
    """The function that wraps any integer into the range of this type."""
    mask = (1 << type.bits) - 1
    half = 0 if type.is_unsigned or type.bits == 1 else 1 << (type.bits - 1)
    return lambda value: ((value + half) & mask) - half


def as_scalar(value: Any, type: Type) -> Any:
    """A number or an array's element, as a slot holds a scalar of this type."""
    if is_whole(type):
        return wrapper(element_of(type))(int(value))
    return dtype_of(type).type(value)


def from_array(values: Array, type: Type) -> Any:
    """An array with the elements of a scalar or a short vector, as a slot holds that."""
    if isinstance(type, VectorType):
        return values.reshape([extent or 0 for extent in type.shape])
    return as_scalar(values.reshape(-1)[0], type)


def as_element(value: Any, dtype: DType) -> Array:
    """A scalar as an array without axes; an integer wraps around."""
    if isinstance(value, int) and dtype.kind in "iu":
        return np.array(value % (1 << 64), np.uint64).astype(dtype)
    return np.asarray(value).astype(dtype)


def limits(dtype: DType) -> Any:
    """The `iinfo` or `finfo` of any integer or float."""
    describe: Any = np.iinfo if dtype.kind in "iu" else ml_dtypes.finfo
    return describe(dtype)


def extremes(dtype: DType) -> tuple[Any, Any]:
    """The lowest and highest value; for a float that has them, the infinities."""
    if dtype.kind in "iu":
        return dtype.type(np.iinfo(dtype).min), dtype.type(np.iinfo(dtype).max)
    highest = dtype.type(np.inf)
    highest = highest if np.isinf(highest) else limits(dtype).max
    return -highest, highest


def _hif8(code: int) -> float:
    """After the sign, a prefix says how the other bits divide into exponent and fraction."""
    sign, rest = -1 if code & 0x80 else 1, code & 0x7F
    if rest < 8:
        return sign * 2.0 ** (rest - 23) if rest else math.nan if code else 0.0
    width = rest // 32 + 1 if rest >= 32 else rest // 16
    places = min(5 - width, 3)
    fraction, field = rest % (1 << places), (rest >> places) % (1 << width)
    top = (1 << width) // 2  # the field's first bit is its sign; the magnitude's is always 1
    exponent = (top | field) * (-1 if field & top else 1)
    if (exponent, fraction) == (15, 1):
        return sign * math.inf
    return sign * math.ldexp(1 + fraction / (1 << places), exponent)


def _with_sign_bit(*magnitudes: float) -> Array:
    return np.array([*magnitudes, *(-float(value) for value in magnitudes)], np.float32)


# The value of each code, for the formats that are held as bits. An `x2` byte holds two codes.
CODE_VALUES = {
    "!pto.hif8": np.array([_hif8(code) for code in range(256)], np.float32),
    "!pto.f4E2M1x2": _with_sign_bit(0, 0.5, 1, 1.5, 2, 3, 4, 6),
    "!pto.f4E1M2x2": _with_sign_bit(0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75),
}


def powers_of_two(exponents: Array) -> Array:
    """What the bytes of MX scales stand for."""
    return np.asarray(exponents.view(ml_dtypes.float8_e8m0fnu), np.float64)


def is_pair(element: Scalar) -> bool:
    """Whether each byte holds two 4-bit floats."""
    return element.text.startswith("!pto.f4")


def unpack_nibbles(packed: Array) -> Array:
    """Each byte of the last axis as its low and then its high four bits."""
    packed = packed.view(np.uint8)
    *outer, length = packed.shape
    return np.stack([packed & 15, packed >> 4], axis=-1).reshape(*outer, 2 * length)


def pack_nibbles(codes: Array) -> Array:
    return (codes[..., 0::2] & 15 | codes[..., 1::2] << 4).astype(np.uint8)


def numbers(values: Array, element: Scalar) -> Array:
    """What the elements stand for, in a type that NumPy computes with. Pairs are unpacked."""
    if (table := CODE_VALUES.get(element.text)) is not None:
        decoded: Array = table[unpack_nibbles(values) if is_pair(element) else values]
        return decoded
    if values.dtype.kind in "iub" or values.itemsize >= 4:
        return values
    return values.astype(np.float32)
