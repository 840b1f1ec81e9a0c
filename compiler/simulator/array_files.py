"""The buffers of a launch as the content of `.npy` and raw files, and their comparison."""

from io import BytesIO
from math import prod
from typing import NamedTuple

import numpy as np

from compiler.dialect.types import Scalar
from compiler.simulator.arguments import Unsuitable
from compiler.simulator.numerics.data import BYTE, Array
from compiler.simulator.numerics.elements import dtype_of, numbers
from compiler.wording import in_bytes


class Buffer(NamedTuple):
    array: Array
    element: Scalar  # of the parameter that it is for
    is_raw: bool

    @staticmethod
    def from_file(content: bytes, element: Scalar, is_raw: bool) -> "Buffer":
        dtype = dtype_of(element)
        if is_raw:
            return Buffer(np.frombuffer(content, BYTE).copy(), element, is_raw)
        try:
            array = np.lib.format.read_array(BytesIO(content), allow_pickle=False)
        except (ValueError, MemoryError) as error:
            raise Unsuitable(f"it cannot be read as a .npy file: {error}") from None
        # A .npy file cannot name bf16 or the 8-bit floats: they come as bare bytes, or as bits.
        if _is_unnamed(element) and array.dtype.kind in "Vu" and array.itemsize == dtype.itemsize:
            array = array.view(dtype)
        return Buffer(np.array(array, order="C", ndmin=1), element, is_raw)

    @staticmethod
    def zeros(shape: list[int], element: Scalar) -> "Buffer":
        try:
            return Buffer(np.zeros(shape, dtype_of(element)), element, False)
        except (ValueError, MemoryError):
            raise Unsuitable(f"{prod(shape):,} elements do not fit in memory") from None

    def content(self) -> bytes:
        """As a file of the kind that it came from."""
        if self.is_raw:
            return self.array.tobytes()
        array, stream = self.array, BytesIO()
        np.save(stream, array.view(f"V{array.itemsize}") if _is_unnamed(self.element) else array)
        return stream.getvalue()

    def elements(self) -> Array:
        """Flat, and in the parameter's element type."""
        dtype, flat = dtype_of(self.element), self.array.reshape(-1).view(BYTE)
        return flat[: flat.size - flat.size % dtype.itemsize].view(dtype)

    def numbers(self) -> Array:
        """In the array's shape and type, unless that only holds bytes or bits."""
        if self.is_raw or self.array.dtype == BYTE:
            return numbers(self.elements(), self.element)
        return numbers(self.array, self.element)


def _is_unnamed(element: Scalar) -> bool:
    return dtype_of(element).type.__module__ != "numpy"


def difference(got: Buffer, wanted: Buffer, rtol: float, atol: float) -> str | None:
    """How a buffer differs from what is expected of it. Integers must be equal."""
    found, expected = got.numbers(), wanted.numbers()
    if expected.dtype.kind not in "iubf":
        return f"the expected array holds {expected.dtype}, not numbers"
    if found.size != expected.size:
        size = in_bytes(got.array.nbytes)
        return f"it has {found.size} elements in {size}, but {expected.size} are expected"
    found = found.reshape(expected.shape)
    if found.dtype.kind == "f":
        is_close = np.isclose(found, expected, rtol, atol, equal_nan=True)
    else:
        is_close = found == expected
    wrong = np.argwhere(~is_close)
    if not len(wrong):
        return None
    first = tuple(wrong[0])
    return (
        f"{len(wrong)} of {found.size} elements differ; the first, {wrong[0].tolist()}, "
        f"is {found[first]!s} but should be {expected[first]!s}"
    )
