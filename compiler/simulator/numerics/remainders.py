"""The remainder of floats as the library computes it, one rounded instruction after another."""

import numpy as np

from compiler.dialect.types import F16, F32
from compiler.simulator.numerics.conversions import Rounding, convert
from compiler.simulator.numerics.data import Array


def stepwise_remainder(left: Array, right: Array, *, is_floored: bool, corrects: bool) -> Array:
    a, b = left.astype(np.float32), right.astype(np.float32)
    rest: Array = a - (np.floor if is_floored else np.trunc)(a / b) * b
    if left.dtype == np.float16:
        rest = convert(rest, F32, F16, Rounding.TRUNC, saturate=True)
    rest = rest.astype(left.dtype)
    return np.where(rest * right < 0, rest + right, rest) if corrects else rest
