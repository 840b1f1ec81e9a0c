"""Numbers, ranges and element types, in words."""

from collections.abc import Iterable

from compiler.dialect.types import Type, element_of
from compiler.integers.domain import Range
from compiler.wording import counted
from pto_ls.analysis.text.markdown import code
from pto_ls.analysis.text.numbers import Number

Row = tuple[str, str]

_UNBOUNDED = 2**31 - 2  # a bound this far out only reflects the width of an integer type
_LARGEST_BYTE = 255


def element_in_words(type: Type) -> str:
    element = element_of(type)
    size = counted(element.bytes, "byte") if element.bytes else counted(element.bits, "bit")
    return f"{code(element)} ({size})"


def integer_in_words(number: int) -> str:
    return f"{number} ({number:#x})" if number > _LARGEST_BYTE else str(number)


def range_in_words(known: Range | None) -> str:
    """A range as the user reads it; empty if it says nothing of use."""
    if known is None:
        return ""
    if known.constant is not None:
        return str(known.constant)
    has_floor, has_ceiling = known.low > -_UNBOUNDED, known.high < _UNBOUNDED
    if has_floor:
        return f"{known.low} to {known.high}" if has_ceiling else f"{known.low} or more"
    return f"at most {known.high}" if has_ceiling else ""


def number_in_words(number: Number) -> str:
    if number.constant is not None:
        return str(number.constant)
    known = range_in_words(number.range)
    return f"{code(number.name)} ({known})" if known else code(number.name)


def extents(numbers: Iterable[Number], separator: str = " × ") -> str:
    return separator.join(map(number_in_words, numbers))
