"""Which bytes a tile, view or pointer stands for, after MLIR's `ViewLikeOpInterface`.

An op that makes such a value declares one of the classes below as its `view`. The strings are the
names of its operands. `analysis.buffers` gives them their meaning.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Allocates:
    """The result has memory of its own, or lies at `addr` where the op has one."""

    is_declared: bool = False  # it has no memory until an op rebinds it


@dataclass(frozen=True)
class ViewOf:
    """The result lies somewhere in the memory of `source`."""

    source: str


@dataclass(frozen=True)
class Reinterprets(ViewOf):
    """The result starts where `source` does, which may be an integer that holds an address."""


@dataclass(frozen=True)
class Slices(ViewOf):
    """The result starts at `offsets`, one for each dimension of `source`, and keeps its strides.

    A pointer has one dimension, of elements, and a multi-buffer tile one of slots.
    """

    offsets: str
    sizes: str | None = None  # without these, the result's type and valid operands give its shape


@dataclass(frozen=True)
class Shapes(ViewOf):
    """The result is a tensor that starts at `source`, with strides counted in elements."""

    shape: str
    strides: str


@dataclass(frozen=True)
class Rebinds(ViewOf):
    """The op changes `source` itself, for all who hold it: its valid shape, or where it lies."""

    address: str | None = None
    queue: str | None = None  # it now lies in a slot of this queue


@dataclass(frozen=True)
class Relocates:
    """For `facts`: the op gives the tile `operand` an address that none of its operands holds."""

    operand: str


@dataclass(frozen=True)
class Measures:
    """The results are valid extents of `source`: these, or the one that an operand chooses."""

    source: str
    axes: tuple[int, ...] | str


ViewLike = Allocates | ViewOf | Measures
