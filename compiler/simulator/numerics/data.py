"""Arrays of elements that remember which of them were computed from never-written memory."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]
BYTE: DType = np.dtype(np.uint8)


class Data(NamedTuple):
    """The content of a register or of a piece of memory. Its arrays are never changed in place."""

    values: Array
    junk: Array | None = None  # marks the values that come from never-written memory, if any

    @property
    def marks(self) -> Array:
        """`junk`, spelled out."""
        return np.zeros(self.values.shape, bool) if self.junk is None else self.junk

    def moved(self, move: Callable[[Array], Array]) -> "Data":
        """After a function that only picks, repeats or reorders elements, or pads with zeros."""
        return Data(move(self.values), None if self.junk is None else move(self.junk))

    def at(self, index: Any) -> "Data":
        """The elements that a NumPy index picks."""
        return Data(self.values[index], None if self.junk is None else self.junk[index])

    def reshaped(self, *shape: int) -> "Data":
        junk = None if self.junk is None else self.junk.reshape(shape)
        return Data(self.values.reshape(shape), junk)

    def depending_on(self, other: "Data") -> "Data":
        """What a junk mask or index has picked is junk too."""
        return lanewise(lambda values, _: values, self, other)

    def reduced(self, reduce: Callable[..., Array], axis: int = -1) -> "Data":
        """After `reduce(values, axis=axis)`, which drops that axis."""
        junk = None if self.junk is None else np.asarray(self.junk.any(axis=axis))
        return Data(reduce(self.values, axis=axis), junk)

    def bitcast(self, dtype: DType) -> "Data":
        """The same bytes as other elements; the last axis grows or shrinks."""
        values = np.ascontiguousarray(self.values).view(dtype)
        if self.junk is None or values.shape == self.junk.shape:
            return Data(values, self.junk)
        by_byte = np.repeat(self.junk, self.values.itemsize, axis=-1)
        return Data(values, np.asarray(by_byte.reshape(*values.shape, -1).any(axis=-1)))


def lanewise(function: Callable[..., Array], *operands: Any) -> Data:
    """Apply an elementwise function to `Data` and plain values. Junk in, junk out."""
    values, junk = [], None
    for operand in operands:
        if isinstance(operand, Data):
            operand, marks = operand
            if marks is not None:
                junk = marks if junk is None else junk | marks
        values.append(operand)
    result = function(*values)
    if junk is not None and junk.shape != result.shape:
        junk = np.broadcast_to(junk, result.shape)
    return Data(result, junk)


def rearranged(move: Callable[..., Array], *sources: Data) -> Data:
    """`Data.moved`, for a function that takes its elements from several sources."""
    values = move(*(source.values for source in sources))
    if all(source.junk is None for source in sources):
        return Data(values)
    return Data(values, move(*(source.marks for source in sources)))


def select(condition: Array, chosen: Data, other: Data) -> Data:
    def choose(first: Array, second: Array) -> Array:
        return np.where(condition, first, second)

    return rearranged(choose, chosen, other)
