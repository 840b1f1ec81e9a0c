"""The extreme values of element types, and the values that tiles are padded with."""

from math import inf

from compiler.dialect.types import PAD_VALUES, Scalar, TileType, element_of


def lowest(element: Scalar) -> float:
    if element.is_integer:
        return 0 if element.is_unsigned else -(1 << element.bits - 1)
    return -inf


def highest(element: Scalar) -> float:
    return lowest(element) + (1 << element.bits) - 1 if element.is_integer else inf


def pad_value(tile: TileType) -> float | None:
    element = element_of(tile)
    return {"zero": 0, "max": highest(element), "min": lowest(element)}.get(PAD_VALUES[tile.pad])
