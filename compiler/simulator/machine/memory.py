"""Memories as bytes, with a shadow that says which bytes were written, and pointers into them."""

from collections.abc import Sequence
from math import prod
from types import EllipsisType
from typing import NamedTuple, Protocol

import numpy as np

from compiler.chip import Space
from compiler.simulator.faults import Fault
from compiler.simulator.machine.pages import PAGE_BYTES
from compiler.simulator.numerics.data import Array, Data, DType
from compiler.simulator.numerics.elements import bits_dtype
from compiler.wording import in_bytes

Extents = Sequence[int]
# The shadow holds a 1 for each written byte; this is how it reads under an element of each size.
_ALL_WRITTEN = {size: bits_dtype(size).type(256**size // 255) for size in (1, 2, 4, 8)}


class Backing(Protocol):
    """What lies behind the buffer of an argument, and may make its content only when asked."""

    def prepare(self, access: "Access") -> None:
        """Comes before each read and write."""

    def note_store(self, access: "Access", data: Data) -> None: ...


class Memory:
    """One of a core's memories, a tile's own storage, or the buffer behind a kernel argument."""

    def __init__(self, name: str, space: Space, content: Array | int, base: int = 0) -> None:
        """`content` is the caller's bytes, or the size of a memory that is not yet written."""
        self.name = name
        self.space = space
        self.base = base  # the address of its first byte
        self.bytes = np.zeros(content, np.uint8) if isinstance(content, int) else content
        self.size = self.bytes.size
        self.is_touched = False  # by any write
        self.backing: Backing | None = None
        self.written = np.zeros(content, np.uint8) if isinstance(content, int) else None


class Pointer(NamedTuple):
    memory: Memory
    offset: int  # in bytes

    @property
    def start(self) -> "Pointer":
        return self

    @property
    def address(self) -> int:
        return self.memory.base + self.offset

    def moved(self, distance: int) -> "Pointer":
        """So many bytes further on."""
        return Pointer(self.memory, self.offset + distance)

    def aligned(self, alignment: int, what: str = "the address") -> "Pointer":
        """This pointer, after a check."""
        if self.offset % alignment:
            message = f"{what} is {self}, but must be a multiple of {in_bytes(alignment)}"
            raise Fault("misaligned-access", message)
        return self

    def __str__(self) -> str:
        return f"byte {self.offset} of {self.memory.name}"


class Addressable(Protocol):
    """A pointer, a view or a tile."""

    @property
    def start(self) -> Pointer: ...


class Access(NamedTuple):
    """The elements that an op reads or writes: a strided box, or those at listed offsets."""

    start: Pointer
    dtype: DType
    shape: Extents
    strides: Extents | None = None  # in bytes; None if the elements are dense
    offsets: Array | None = None  # in bytes from `start`; instead of `strides`

    def reach(self) -> tuple[int, int]:
        """The first byte, and the one after the last."""
        low = high = self.start.offset
        size = self.dtype.itemsize
        if self.offsets is not None:
            return low + int(self.offsets.min()), high + int(self.offsets.max()) + size
        if self.strides is None:
            return low, high + size * prod(self.shape)
        for extent, stride in zip(self.shape, self.strides, strict=True):
            if stride < 0:
                low += (extent - 1) * stride
            else:
                high += (extent - 1) * stride
        return low, high + size

    def element_offsets(self) -> Array:
        """Each element's distance in bytes from `start`."""
        if self.offsets is not None:
            return self.offsets
        if self.strides is None:
            return np.arange(prod(self.shape)).reshape(self.shape) * self.dtype.itemsize
        return np.tensordot(np.array(self.strides), np.indices(tuple(self.shape)), 1)

    def pages(self) -> Array:
        """The numbers of the pages that it touches; some may be listed twice."""
        if self.offsets is None and self.strides is None:
            low, high = self.reach()
            return np.arange(low // PAGE_BYTES, (high - 1) // PAGE_BYTES + 1)
        firsts = self.offsets if self.offsets is not None else self._offsets_by_page()
        firsts = firsts.ravel() + self.start.offset
        ends: Array = np.concatenate([firsts, firsts + self.dtype.itemsize - 1])
        return ends // PAGE_BYTES

    def _offsets_by_page(self) -> Array:
        """Along the densest axis, one element of each page stands for all."""
        axes = [
            (abs(s), s, n) for n, s in zip(self.shape, self.strides or (), strict=True) if n > 1
        ]
        (pitch, stride, extent), *others = sorted(axes) or [(0, 0, 1)]
        step = max(PAGE_BYTES // pitch, 1) if pitch else extent
        offsets: Array = np.append(np.arange(0, extent, step), extent - 1) * stride
        for _, stride, extent in others:
            offsets = np.add.outer(np.arange(extent) * stride, offsets)
        return offsets

    def check(self, verb: str) -> None:
        low, high = self.reach()
        memory = self.start.memory
        if low < 0 or high > memory.size:
            raise Fault(
                "out-of-bounds",
                f"this {verb} bytes {low} to {high - 1} of {memory.name}, "
                f"which has {in_bytes(memory.size)}",
            )

    def read(self) -> Data:
        memory = self.start.memory
        if memory.backing:
            memory.backing.prepare(self)
        view, index = self._view(memory.bytes, self.dtype)
        values = view.copy() if index is ... else view[index]
        if memory.written is None:
            return Data(values)
        size = self.dtype.itemsize
        junk = self._view(memory.written, bits_dtype(size))[0][index] != _ALL_WRITTEN[size]
        return Data(values, junk if np.count_nonzero(junk) else None)

    def write(self, data: Data) -> None:
        memory = self.start.memory
        if not memory.bytes.flags.writeable:
            raise Fault("invalid-launch", f"this writes to {memory.name}, which is read-only")
        if memory.backing:
            memory.backing.prepare(self)
            memory.backing.note_store(self, data)
        view, index = self._view(memory.bytes, self.dtype)
        view[index] = data.values
        memory.is_touched = True
        if memory.written is not None:
            written = _ALL_WRITTEN[self.dtype.itemsize]
            shadow = self._view(memory.written, written.dtype)[0]
            shadow[index] = written if data.junk is None else ~data.junk * written

    def _view(self, content: Array, dtype: DType) -> tuple[Array, Array | EllipsisType]:
        """An array over the memory, and the index that picks this access from it."""
        if self.offsets is None:
            return np.ndarray(self.shape, dtype, content, self.start.offset, self.strides), ...
        at_every_byte: Array = np.ndarray(
            (content.size - dtype.itemsize + 1,), dtype, content, 0, (1,)
        )
        return at_every_byte, self.offsets + self.start.offset
