"""What a run leaves in global memory, and when an element of two such results is the same.

An element is the same if both runs wrote it, with the same bits. So 0.0 is not -0.0, and a store
that is missing counts even where the buffer held the right number already. There are three
exceptions. Any NaN equals any other. An element that the first run computed from never-written
memory is undefined, and may be anything in the second, though not the other way round. Floats may
be given a `Tolerance`, under which the two zeros are equal.
"""

from typing import NamedTuple

import numpy as np

from compiler.dialect.types import Scalar
from compiler.simulator.machine.memory import Access
from compiler.simulator.numerics.data import BYTE, Array
from compiler.simulator.numerics.elements import bits_dtype, dtype_of, limits, numbers
from compiler.simulator.tensors import Tensor

# What sums of a few thousand f32 numbers lose when they are added in another order.
_REORDERING = 1e-5


class Tolerance(NamedTuple):
    """Two floats are the same if `|b - a| <= absolute + relative * |a|`."""

    relative: float = 0.0
    absolute: float = 0.0


def written_part(tensor: Tensor) -> "Written":
    """What a run wrote of a tensor that kept a log. The rest of it costs nothing."""
    dtype, content = dtype_of(tensor.element), tensor.unfilled.reshape(-1).view(BYTE)
    stores = [(_elements_of(access, dtype.itemsize), junk) for access, junk in tensor.log or ()]
    indices = _union(*(touched for touched, _ in stores))
    undefined = np.zeros(indices.size, bool)
    if any(junk is not None for _, junk in stores):
        for touched, junk in stores:
            positions = np.searchsorted(indices, touched)
            undefined[positions] = False
            if junk is not None:
                undefined[positions[junk.ravel()]] = True
    whole = content[: content.size - content.size % dtype.itemsize].view(dtype)
    fits = indices < whole.size
    return Written(indices[fits], undefined[fits], whole)


def _elements_of(access: Access, size: int) -> Array:
    """A row for each element of the access, with the buffer's elements of `size` bytes under it."""
    starts = access.element_offsets().reshape(-1, 1) + access.start.offset
    return np.asarray((starts + np.arange(0, access.dtype.itemsize, size)) // size)


def _union(*indices: Array) -> Array:
    # Stores come as ascending runs, which a stable sort merges in about linear time.
    joined = np.concatenate([np.zeros(0, np.int64), *(each.ravel() for each in indices)])
    joined.sort(kind="stable")
    return np.asarray(joined[np.diff(joined, prepend=-1) != 0])


class Written(NamedTuple):
    """The part of one buffer that a run wrote."""

    indices: Array  # ascending
    undefined: Array  # for each index, whether its value comes from never-written memory
    content: Array  # the whole buffer, flat; only the written elements are sure to be filled in

    def marks(self, indices: Array) -> tuple[Array, Array]:
        """Which of `indices`, which hold all of its own, are written, and which are undefined."""
        positions = np.searchsorted(indices, self.indices)
        is_written, is_undefined = np.zeros((2, indices.size), bool)
        is_written[positions], is_undefined[positions] = True, self.undefined
        return is_written, is_undefined

    def describe(self, index: int, element: Scalar) -> str:
        position = np.searchsorted(self.indices, index)
        if position == self.indices.size or self.indices[position] != index:
            return "not written"
        if self.undefined[position]:
            return "computed from never-written memory"
        return " and ".join(map(str, numbers(self.content[index : index + 1], element)))


class Tally(NamedTuple):
    """How the elements that either run wrote in one buffer compare."""

    wrong: Array  # their indices; first those that the second run wrote
    compared: int
    undefined: int  # in the first run, and so not compared
    rounded: int  # the same only within the tolerance
    telling: int  # the same, and neither NaN nor infinite


def tally(first: Written, second: Written, element: Scalar, tolerance: Tolerance | None) -> Tally:
    """With no `tolerance`, floats may differ as two lowerings of one computation do."""
    indices = _union(first.indices, second.indices)
    (in_first, is_free), (in_second, is_undefined) = first.marks(indices), second.marks(indices)
    old, new = first.content[indices], second.content[indices]
    bits = bits_dtype(old.itemsize)
    is_equal = is_close = old.view(bits) == new.view(bits)
    is_finite = np.ones(indices.size, bool)
    if not element.is_integer and (a := numbers(old, element)).shape == old.shape:
        with np.errstate(all="ignore"):
            a, b = a.astype(np.float64), numbers(new, element).astype(np.float64)
            is_finite = np.isfinite(a)
            is_equal = is_close = is_equal | (np.isnan(a) & np.isnan(b))
            if tolerance is None:
                tolerance = _rounding(old, a[is_finite & in_first & ~is_free])
            if any(tolerance):
                is_close = is_equal | np.isclose(b, a, *tolerance)
    is_same = is_close & in_first & in_second & ~is_undefined & ~is_free
    is_wrong = ~is_same & ~is_free
    return Tally(
        np.concatenate([indices[is_wrong & in_second], indices[is_wrong & ~in_second]]),
        compared=int(np.count_nonzero(~is_free)),
        undefined=int(np.count_nonzero(is_free)),
        rounded=int(np.count_nonzero(is_same & ~is_equal)),
        telling=int(np.count_nonzero(is_same & is_finite)),
    )


def _rounding(stored: Array, expected: Array) -> Tolerance:
    """One step of the element type, and what a sum that nearly cancels loses beside its peers."""
    if stored.dtype.kind in "iu":  # a format that is held as its codes
        return Tolerance()
    sizes = np.abs(expected[expected != 0])
    typical = float(np.median(sizes)) if sizes.size else 0.0
    return Tolerance(max(float(limits(stored.dtype).eps), _REORDERING), _REORDERING * typical)
