"""The contents that a buffer can be given by name, such as `random` or `ones`."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from compiler.dialect.types import Scalar
from compiler.simulator.machine.pages import PAGE_BYTES
from compiler.simulator.numerics.conversions import from_numbers
from compiler.simulator.numerics.data import BYTE, Array
from compiler.simulator.numerics.elements import dtype_of, is_pair, is_whole

Filler = Callable[[Array], Array]  # from the numbers of pages to their bytes, a row for each
SMALL_INDEX = 7  # the largest random integer, which a kernel may well use as an index
# A random page is a window on one pool of numbers. Both are prime, so windows seldom repeat.
_WINDOWS, _WINDOW_STEP = 16381, 6151


class Fill(StrEnum):
    FULL = "full"  # every element is `low`
    RANDOM = "random"  # uniform from `low` to `high`
    ARANGE = "arange"  # counts from `low` to `high`, and starts again


class Pattern(NamedTuple):
    fill: Fill
    low: float
    high: float

    @staticmethod
    def full(value: float) -> "Pattern":
        return Pattern(Fill.FULL, value, value)

    @staticmethod
    def counting(numbers: range) -> "Pattern":
        return Pattern(Fill.ARANGE if len(numbers) > 1 else Fill.FULL, numbers[0], numbers[-1])

    @staticmethod
    def random(element: Scalar) -> "Pattern":
        """In the range that `random` has unless one is stated."""
        if not is_whole(element):
            is_scale = element.text == "!pto.f8E8M0"  # which has no sign and no zero
            return Pattern(Fill.RANDOM, 0.5, 2) if is_scale else Pattern(Fill.RANDOM, -1, 1)
        is_quantised = element.bits == 8 and not element.is_unsigned
        return Pattern(Fill.RANDOM, -SMALL_INDEX * is_quantised, min(SMALL_INDEX, element.bits))

    def word(self, shape: tuple[int, ...], element: Scalar) -> str:
        """How the command line asks for it."""
        size = "x".join(map(str, shape))
        if self.fill is Fill.FULL:
            name = next((name for name, same in CONSTANTS.items() if same == self), None)
            return f"{name}:{size}" if name else f"full:{size}:{self.low}"
        bounds = "" if self == Pattern.random(element) else f":{self.low}..{self.high}"
        return f"{self.fill}:{size}{bounds}"

    def filler(self, element: Scalar, seed: tuple[int, ...]) -> Filler:
        """A page's content depends neither on the buffer's size nor on when it is touched."""
        packing = 2 if is_pair(element) else 1
        count = PAGE_BYTES // dtype_of(element).itemsize

        def elements(numbers: Array) -> Array:
            with np.errstate(all="ignore"):
                return from_numbers(numbers, element)

        def counted(pages: Array) -> Array:
            indices = np.add.outer(pages * count * packing, np.arange(count * packing))
            return elements(self.low + indices % int(self.high - self.low + 1)).view(BYTE)

        if self.fill is Fill.ARANGE:
            return counted
        if self.fill is Fill.FULL:
            page = elements(np.full(count * packing, self.low)).view(BYTE)
            return lambda pages: np.broadcast_to(page, (pages.size, PAGE_BYTES))
        pool = elements(self._draw((_WINDOWS + count) * packing, element, seed))
        windows = sliding_window_view(pool.view(BYTE), PAGE_BYTES)[:: pool.itemsize]
        return lambda pages: np.asarray(windows[pages * _WINDOW_STEP % _WINDOWS])

    def _draw(self, count: int, element: Scalar, seed: tuple[int, ...]) -> Array:
        generator = np.random.RandomState(seed)  # whose numbers are the same in every NumPy
        if is_whole(element):
            return generator.randint(int(self.low), int(self.high) + 1, count, np.int64)
        drawn = generator.uniform(self.low, self.high, count)
        return drawn if element.bits > 32 else drawn.astype(np.float32)


ZEROS = Pattern.full(0)
CONSTANTS = {"zeros": ZEROS, "ones": Pattern.full(1)}
