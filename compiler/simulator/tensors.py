"""The buffer behind a pointer argument: an array, or a pattern that is filled in on first touch."""

from collections.abc import Callable
from functools import partial
from math import prod

import numpy as np

from compiler.dialect.types import Scalar
from compiler.rounding import ceil_div
from compiler.simulator.faults import Unsuitable
from compiler.simulator.machine.memory import Access
from compiler.simulator.machine.pages import PAGE_BYTES, sparse_zeros
from compiler.simulator.numerics.data import BYTE, Array, Data, DType
from compiler.simulator.numerics.elements import dtype_of, is_pair, is_whole, numbers
from compiler.simulator.patterns import ZEROS, Filler, Pattern

MOST_BYTES = 1 << 39  # an address must still tell which buffer it points into
_PAGES_AT_ONCE = 1024


def is_foreign(dtype: DType) -> bool:
    """A `.npy` file cannot name bf16 or the 8-bit floats: they come as bare bytes, or as bits."""
    return dtype.type.__module__ != "numpy"


def differ_only_in_sign(given: DType, wanted: DType) -> bool:
    """A signless integer may be given as either kind."""
    are_integers = {given.kind, wanted.kind} <= {"i", "u"}
    return are_integers and given.itemsize == wanted.itemsize and given.isnative


def non_finite(data: Data, element: Scalar) -> Array | None:
    """Marks the NaNs and infinities in what is stored to a buffer of such elements, if any.

    A DMA stores bytes; of each such element, the first is marked.
    """
    dtype, values = dtype_of(element), data.values
    if is_whole(element) or dtype.kind == "u":
        return None
    if values.dtype.kind not in "iub":
        marks = ~np.isfinite(values)
    elif values.dtype == BYTE and values.ndim and values.shape[-1] % dtype.itemsize == 0:
        marks = np.zeros(values.shape, bool)
        marks[..., :: dtype.itemsize] = ~np.isfinite(np.ascontiguousarray(values).view(dtype))
    else:
        return None
    marks = marks if data.junk is None else marks & ~data.junk
    return marks if marks.any() else None


class Tensor:
    """A run changes it. `fresh()` gives another with the content that it had at first."""

    def __init__(
        self, array: Array, element: Scalar, fresh: Callable[[], "Tensor"], is_raw: bool = False
    ) -> None:
        self.element = element  # of the parameter that it is for
        self.fresh = fresh
        self.is_raw = is_raw  # it came from a file of bare bytes
        self.stored = range(0)  # the bytes from the first to the last that a kernel wrote
        self.has_non_finite = False  # a kernel stored a NaN or an infinity
        # Whoever puts a list here gets each store, with its marks of never-written memory.
        self.log: list[tuple[Access, Array | None]] | None = None
        self.stands_for: Array | None = None  # the caller's wider floats, which it was rounded from
        self.held = array  # as its file has it; a pattern's untouched pages are still zero

    @staticmethod
    def loaded(load: Callable[[], Array], element: Scalar, is_raw: bool = False) -> "Tensor":
        """`load` gives a new array each time."""
        return Tensor(load(), element, partial(Tensor.loaded, load, element, is_raw), is_raw)

    @staticmethod
    def sharing(array: Array, element: Scalar) -> "Tensor":
        """A run changes this very array."""
        first = array.copy() if array.flags.writeable else array
        return Tensor(array, element, partial(Tensor.loaded, first.copy, element))

    @staticmethod
    def of_pattern(
        pattern: Pattern, shape: tuple[int, ...], element: Scalar, seed: tuple[int, ...] = ()
    ) -> "Tensor":
        dtype = dtype_of(element)
        size = prod(shape) * dtype.itemsize
        too_large = Unsuitable(f"{prod(shape):,} elements do not fit in memory")
        if size > MOST_BYTES:
            raise too_large
        try:
            pages = sparse_zeros((ceil_div(size, PAGE_BYTES), PAGE_BYTES), BYTE)
            array = pages.reshape(-1)[:size].view(dtype).reshape(shape)
        except (ValueError, MemoryError, OSError):
            raise too_large from None
        fresh = partial(Tensor.of_pattern, pattern, shape, element, seed)
        if pattern == ZEROS:
            return Tensor(array, element, fresh)
        return _LazyTensor(array, element, fresh, pages, pattern.filler(element, seed))

    @property
    def array(self) -> Array:
        """All of it, in the parameter's element type unless it holds raw bytes."""
        self._fill(range(self.held.nbytes))
        return self.unfilled

    @property
    def unfilled(self) -> Array:
        """The same for a launch, which prepares each access."""
        given, wanted = self.held.dtype, dtype_of(self.element)
        are_bits = is_foreign(wanted) and given.kind in "Vu" and given.itemsize == wanted.itemsize
        if (are_bits and not is_foreign(given)) or differ_only_in_sign(given, wanted):
            return self.held.view(wanted)
        return self.held

    @property
    def shape(self) -> tuple[int, ...]:
        """In the parameter's elements. The shape of raw bytes means nothing."""
        dtype = dtype_of(self.element)
        is_bytes = self.unfilled.dtype == BYTE != dtype
        return (self.held.size // dtype.itemsize,) if is_bytes else self.held.shape

    def elements(self, indices: range) -> Array:
        """Those with these linear indices. No other page is filled."""
        array, dtype = self.unfilled.reshape(-1), dtype_of(self.element)
        if array.dtype == BYTE != dtype:
            array = np.frombuffer(array, dtype, array.size // dtype.itemsize)
        self._fill(range(indices.start * array.itemsize, indices.stop * array.itemsize))
        return array[indices.start : indices.stop]

    def numbers(self, indices: range | None = None) -> Array:
        """What the elements stand for: those with these linear indices, or all in their shape."""
        found = self.elements(range(prod(self.shape)) if indices is None else indices)
        if indices is None:
            found = found.reshape(self.shape or (1,) * is_pair(self.element))
        return numbers(found, self.element) if found.dtype == dtype_of(self.element) else found

    def write_back(self) -> None:
        """Puts what a kernel changed into the array that this stands for."""
        if self.stands_for is not None and self.stored:
            now = self.numbers()
            np.copyto(self.stands_for, now, where=now != self.fresh().numbers())

    def prepare(self, access: Access) -> None:
        pass

    def note_store(self, access: Access, data: Data) -> None:
        low, high = access.reach()
        if self.log is not None:
            self.log.append((access, data.junk))
        before = self.stored or range(low, high)
        self.stored = range(min(low, before.start), max(high, before.stop))
        self.has_non_finite = self.has_non_finite or non_finite(data, self.element) is not None

    def _fill(self, span: range) -> None:
        """Makes sure that these bytes have their content."""


class _LazyTensor(Tensor):
    def __init__(
        self,
        array: Array,
        element: Scalar,
        fresh: Callable[[], Tensor],
        pages: Array,
        filler: Filler,
    ) -> None:
        super().__init__(array, element, fresh)
        self._pages, self._filler = pages, filler
        self._is_filled = sparse_zeros((len(pages),), bool)

    def prepare(self, access: Access) -> None:
        low, high = access.reach()
        if not self._is_filled[low // PAGE_BYTES : ceil_div(high, PAGE_BYTES)].all():
            self._fill_pages(access.pages())

    def _fill(self, span: range) -> None:
        end = min(ceil_div(span.stop, PAGE_BYTES), len(self._pages))
        for first in range(span.start // PAGE_BYTES, end, _PAGES_AT_ONCE):
            self._fill_pages(np.arange(first, min(first + _PAGES_AT_ONCE, end)))

    def _fill_pages(self, pages: Array) -> None:
        if (missing := pages[~self._is_filled[pages]]).size:
            missing = np.unique(missing)
            self._pages[missing], self._is_filled[missing] = self._filler(missing), True
