"""Tensors as the content of files: their conversion, their saving, and their comparison."""

from io import BytesIO
from math import prod
from typing import NamedTuple

import numpy as np

from compiler.dialect.types import Scalar
from compiler.simulator.faults import Unsuitable
from compiler.simulator.numerics.conversions import from_numbers
from compiler.simulator.numerics.data import Array
from compiler.simulator.numerics.elements import dtype_of, is_pair, is_whole
from compiler.simulator.tensors import Tensor, is_foreign
from compiler.wording import counted


def needs_rounding(array: Array, element: Scalar) -> bool:
    """Whether the array holds f32 or f64 numbers for a parameter with narrower floats."""
    is_wide = array.dtype in (np.float32, np.float64)
    return is_wide and not is_whole(element) and array.itemsize > dtype_of(element).itemsize


def rounded(array: Array, element: Scalar) -> Array:
    if is_pair(element) and array.shape[-1] % 2:
        raise Unsuitable(f"two numbers make one {element}, but a row has {array.shape[-1]}")
    with np.errstate(all="ignore"):
        return from_numbers(array, element)


def content(tensor: Tensor) -> bytes:
    """As a raw file if it came from one, else as a `.npy` file."""
    size, array = tensor.array.itemsize, tensor.held
    if tensor.is_raw:
        return array.tobytes()
    stream = BytesIO()
    np.save(stream, array.view(f"V{size}") if is_foreign(array.dtype) else array)
    return stream.getvalue()


def _count(tensor: Tensor) -> int:
    is_packed = is_pair(tensor.element) and tensor.unfilled.dtype == dtype_of(tensor.element)
    return prod(tensor.shape) * (2 if is_packed else 1)


def check_comparable(got: Tensor, wanted: Tensor) -> None:
    if (dtype := wanted.numbers(range(0)).dtype).kind not in "iubf" and not is_foreign(dtype):
        raise Unsuitable(f"it holds {dtype}, not numbers")
    if _count(got) != _count(wanted):
        have = counted(_count(wanted), "element")
        raise Unsuitable(f"it has {have}, but the buffer has {_count(got)}")


class Difference(NamedTuple):
    """How a tensor differs from what is expected of it."""

    description: str
    first: int  # the linear index of the first element that is wrong


def difference(got: Tensor, wanted: Tensor, rtol: float, atol: float) -> Difference | None:
    """Integers must be equal."""
    expected = wanted.numbers()
    expected = expected.astype(np.float32) if is_foreign(expected.dtype) else expected
    found = got.numbers().reshape(expected.shape)
    if found.dtype.kind == "f":
        is_right = np.isclose(found.astype(np.float64), expected, rtol, atol, equal_nan=True)
    else:
        is_right = found == expected
    if is_right.all():
        return None
    at = int(is_right.argmin())
    first = np.unravel_index(at, is_right.shape)
    description = (
        f"{np.count_nonzero(~is_right)} of {found.size} elements differ; the first, "
        f"{[int(index) for index in first]}, is {found[first]!s} but should be {expected[first]!s}"
    )
    return Difference(description, at // 2 if is_pair(got.element) else at)
