"""The extreme values of element types, and the values that tiles are padded with."""

from math import inf

from compiler.dialect.floats import FORMATS
from compiler.dialect.types import Scalar


def lowest(element: Scalar) -> float:
    if element.is_integer:
        return 0 if element.is_unsigned else -(1 << element.bits - 1)
    return -inf


def highest(element: Scalar) -> float:
    return lowest(element) + (1 << element.bits) - 1 if element.is_integer else inf


def neutral(operation: str, element: Scalar) -> float:
    """What leaves the other operand of `add`, `mul`, `max` or `min` as it is."""
    return {"add": -0.0, "mul": 1, "max": lowest(element), "min": highest(element)}[operation]


def pad_value(kind: str, element: Scalar) -> float | None:
    """`max` and `min` are finite, as in the VPTO that ptoas makes."""
    low, high = lowest(element), highest(element)
    if format := FORMATS.get(element.text):
        high = format.decode(format.infinity - 1)
        low = -high
    return {"zero": 0, "max": high, "min": low}.get(kind)
