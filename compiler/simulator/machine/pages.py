"""Large arrays that cost only the pages that are touched."""

import mmap
import sys
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from compiler.simulator.numerics.data import Array

PAGE_BYTES = 4096
_LEAST_MAPPED = 1 << 20
_MAP_NORESERVE = 0x4000  # Linux's, which Python names only from 3.13


def sparse_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Unlike `np.zeros`, this asks for no huge pages, and may exceed the computer's memory."""
    size = prod(shape) * np.dtype(dtype).itemsize
    if size < _LEAST_MAPPED or sys.platform != "linux":
        return np.zeros(shape, dtype)
    pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE)
    return np.ndarray(shape, dtype, pages)
