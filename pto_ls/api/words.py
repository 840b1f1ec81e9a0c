"""The words that stand for arguments, such as `0.5`, `random:16x64` and `weights.npz:w1`."""

import re
from functools import partial
from math import isfinite

from compiler.dialect.types import Scalar
from compiler.simulator.array_files import needs_rounding, rounded
from compiler.simulator.choosing.launches import Recipe
from compiler.simulator.faults import Unsuitable
from compiler.simulator.numerics.data import Array
from compiler.simulator.numerics.elements import is_whole
from compiler.simulator.patterns import CONSTANTS, Fill, Pattern
from compiler.simulator.tensors import Tensor
from compiler.wording import one_of
from pto_ls.api.array_files import SUFFIXES, read_array, split_entry

_SHAPE = re.compile(r"[0-9]{1,18}(x[0-9]{1,18})*")
_PATTERNS = (*CONSTANTS, *Fill)
_ENDLESS = 1 << 62


def number_from(word: str, type: Scalar) -> int | float:
    try:
        if not is_whole(type):
            return float(word)
        return int(word, 16 if "x" in word.lower() else 10)
    except ValueError:
        raise Unsuitable(f"it is no number of type {type}") from None


def buffer_from(word: str, name: str, element: Scalar, rounds: bool = True) -> Tensor | Recipe:
    """With `rounds`, the f32 numbers of a file become those of a parameter with narrower floats."""

    def load() -> Array:
        array = read_array(word, name)
        return rounded(array, element) if rounds and needs_rounding(array, element) else array

    if split_entry(word)[0].endswith(SUFFIXES):
        return Tensor.loaded(load, element, is_raw=word.endswith(".bin"))
    kind, *fields = word.split(":")
    if kind not in _PATTERNS:
        raise Unsuitable(f"a buffer is {one_of(_PATTERNS)}, or a {one_of(SUFFIXES)} file")
    pattern = _pattern(kind, fields, element)
    if not fields:
        return Recipe(pattern)
    if len(fields) > 1 or not _SHAPE.fullmatch(fields[0]):
        raise Unsuitable(f"write the shape as in `{kind}:1024` or `{kind}:16x64`")
    return Recipe(pattern, tuple(map(int, fields[0].split("x"))))


def _pattern(kind: str, fields: list[str], element: Scalar) -> Pattern:
    """Takes the value or the range from the end of `fields`."""
    number = partial(_element, element=element)
    if kind in CONSTANTS:
        return CONSTANTS[kind]
    if kind == Fill.FULL:
        if not fields:
            raise Unsuitable("write the value as in `full:3` or `full:16x64:3`")
        return Pattern.full(number(fields.pop()))
    if not fields or ".." not in fields[-1]:
        return Pattern.random(element) if kind == Fill.RANDOM else Pattern(Fill.ARANGE, 0, _ENDLESS)
    low, high = map(number, fields.pop().split("..", 1))
    if not (low <= high and isfinite(high - low) and high - low <= _ENDLESS):
        raise Unsuitable("a range goes from one finite number to a higher one, as in `0..7`")
    return Pattern(Fill(kind), low, high)


def _element(word: str, element: Scalar) -> int | float:
    number = number_from(word, element)
    if is_whole(element) and not -(1 << element.bits - 1) <= number < min(
        1 << element.bits, 1 << 63
    ):
        raise Unsuitable(f"{number} does not fit {element}")
    return number
