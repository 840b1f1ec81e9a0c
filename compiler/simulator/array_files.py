"""The buffers of a launch as the content of `.npy` and raw files, and their comparison."""

from io import BytesIO
from math import prod
from tokenize import TokenError
from typing import NamedTuple

import numpy as np

from compiler.dialect.types import Scalar
from compiler.simulator.arguments import Unsuitable, differ_only_in_sign
from compiler.simulator.numerics.data import BYTE, Array, DType
from compiler.simulator.numerics.elements import dtype_of, numbers
from compiler.wording import counted


def _is_foreign(dtype: DType) -> bool:
    """A `.npy` file cannot name bf16 or the 8-bit floats: they come as bare bytes, or as bits."""
    return dtype.type.__module__ != "numpy"


class Buffer(NamedTuple):
    array: Array  # as its file holds it
    element: Scalar  # of the parameter that it is for
    is_raw: bool = False

    @staticmethod
    def from_raw(content: bytes, element: Scalar) -> "Buffer":
        return Buffer(np.frombuffer(content, BYTE).copy(), element, is_raw=True)

    @staticmethod
    def from_npy(content: bytes, element: Scalar) -> "Buffer":
        try:
            array = np.lib.format.read_array(BytesIO(content), allow_pickle=False)
        except (ValueError, OverflowError, MemoryError, TokenError) as error:
            raise Unsuitable(f"it cannot be read as a .npy file: {error}") from None
        return Buffer(np.array(array, array.dtype.newbyteorder("="), order="C", ndmin=1), element)

    @staticmethod
    def zeros(shape: list[int], element: Scalar) -> "Buffer":
        dtype = dtype_of(element)
        try:
            array = np.zeros(shape, f"V{dtype.itemsize}" if _is_foreign(dtype) else dtype)
        except (ValueError, MemoryError):
            raise Unsuitable(f"{prod(shape):,} elements do not fit in memory") from None
        return Buffer(array, element)

    def content(self) -> bytes:
        """As a file of the kind that it came from."""
        if self.is_raw:
            return self.array.tobytes()
        stream = BytesIO()
        np.save(stream, self.array)
        return stream.getvalue()

    def argument(self) -> Array:
        """The same memory, in the parameter's element type if the array holds the bits of that."""
        given, wanted = self.array.dtype, dtype_of(self.element)
        are_bits = _is_foreign(wanted) and given.kind in "Vu" and given.itemsize == wanted.itemsize
        if are_bits or differ_only_in_sign(given, wanted):
            return self.array.view(wanted)
        return self.array

    def numbers(self) -> Array:
        array, dtype = self.argument(), dtype_of(self.element)
        if array.dtype == BYTE != dtype:  # raw bytes, whose shape means nothing
            array = np.frombuffer(array, dtype, array.size // dtype.itemsize)
        return numbers(array, self.element) if array.dtype == dtype else array


def check_comparable(got: Buffer, wanted: Buffer) -> None:
    found, expected = got.numbers(), wanted.numbers()
    if expected.dtype.kind not in "iubf":
        raise Unsuitable(f"it holds {expected.dtype}, not numbers")
    if found.size != expected.size:
        have = counted(expected.size, "element")
        raise Unsuitable(f"it has {have}, but the buffer has {found.size}")


def difference(got: Buffer, wanted: Buffer, rtol: float, atol: float) -> str | None:
    """How a buffer differs from what is expected of it. Integers must be equal."""
    expected = wanted.numbers()
    found = got.numbers().reshape(expected.shape)
    if found.dtype.kind == "f":
        is_right = np.isclose(found.astype(np.float64), expected, rtol, atol, equal_nan=True)
    else:
        is_right = found == expected
    if is_right.all():
        return None
    first = np.unravel_index(is_right.argmin(), is_right.shape)
    return (
        f"{np.count_nonzero(~is_right)} of {found.size} elements differ; the first, "
        f"{[int(index) for index in first]}, is {found[first]!s} but should be {expected[first]!s}"
    )
