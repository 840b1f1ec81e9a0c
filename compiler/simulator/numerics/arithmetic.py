"""What each operation does to elements, written once for tiles, registers and scalars.

Operands are arrays or NumPy scalars of one dtype, which is also the result's. Integers wrap around.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from compiler.simulator.numerics.data import Array
from compiler.simulator.numerics.elements import bits_dtype

Operation = Callable[..., Any]


def is_integer(values: Array) -> bool:
    return values.dtype.kind in "iu"


def precisely(function: Operation) -> Operation:
    """The function computed in f64, and rounded once to the type of its first operand."""

    def compute(*operands: Array) -> Any:
        exact = function(*(np.asarray(operand, np.float64) for operand in operands))
        return np.asarray(exact).astype(operands[0].dtype)

    return compute


def on_bits(function: Operation) -> Operation:
    """The function applied to the operands' bits, whatever their type."""

    def compute(*operands: Array) -> Any:
        bits = bits_dtype(operands[0].itemsize)
        return function(*(operand.view(bits) for operand in operands)).view(operands[0].dtype)

    return compute


def divide(left: Array, right: Array) -> Any:
    """Integers round towards zero."""
    return (left - np.fmod(left, right)) // right if is_integer(left) else left / right


def power(base: Array, exponent: Array) -> Any:
    if not is_integer(base):
        return precisely(np.power)(base, exponent)
    # Only 1 and -1 have a negative power that is not rounded to zero.
    magnitude = np.power(base, np.where(exponent < 0, exponent & 1, exponent))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, magnitude).astype(base.dtype)


def relu(values: Array) -> Any:
    return np.maximum(values, values.dtype.type(0))


def leaky_relu(values: Array, slope: Array) -> Any:
    return np.where(values > 0, values, values * slope)


def multiply_add(left: Array, right: Array, addend: Array) -> Any:
    """Floats are rounded once."""
    if is_integer(left):
        return left * right + addend
    return precisely(lambda c, a, b: a * b + c)(addend, left, right)


def _shift(shift: Operation) -> Operation:
    return lambda values, count: shift(values, np.asarray(count).astype(values.dtype))


TRANSCENDENTAL = "exp exp2 log log2 sqrt sin cos tan sinh cosh tanh".split()
OPERATIONS: dict[str, Operation] = {
    "abs": np.abs,
    "neg": np.negative,
    "not": on_bits(np.invert),
    "relu": relu,
    **{name: precisely(getattr(np, name)) for name in TRANSCENDENTAL},
    "rsqrt": precisely(lambda values: 1 / np.sqrt(values)),
    "recip": precisely(np.reciprocal),
    "erf": precisely(np.vectorize(math.erf, otypes=[float])),
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": divide,
    "max": np.maximum,  # NaN wins
    "min": np.minimum,
    "fmax": np.fmax,  # NaN loses
    "fmin": np.fmin,
    "fmod": np.fmod,  # has the sign of the dividend
    "rem": np.remainder,  # has the sign of the divisor
    "pow": power,
    "copysign": np.copysign,
    "and": on_bits(np.bitwise_and),
    "or": on_bits(np.bitwise_or),
    "xor": on_bits(np.bitwise_xor),
    "shl": _shift(np.left_shift),
    "shr": _shift(np.right_shift),
    "prelu": leaky_relu,
    "addrelu": lambda left, right: relu(left + right),
    "expdif": lambda left, right: precisely(np.exp)(left - right),
    "fma": multiply_add,
}
COMPARISONS: dict[str, Operation] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def total(values: Array, axis: int = -1) -> Any:
    """Floats are summed in f64: the chip's order of additions is not documented."""
    if is_integer(values):
        return values.sum(axis=axis, dtype=values.dtype)
    return values.astype(np.float64).sum(axis=axis).astype(values.dtype)


def product(values: Array, axis: int = -1) -> Any:
    return np.multiply.reduce(values, axis=axis, dtype=values.dtype)


REDUCTIONS: dict[str, Operation] = {"add": total, "mul": product, "max": np.max, "min": np.min}


def matrix_product(left: Array, right: Array) -> Array:
    """In f64, where sums of 8-bit integer products are exact."""
    return left.astype(np.float64) @ right.astype(np.float64)
