"""What an op computes on integers, after MLIR's `InferIntRangeInterface`.

Each function works on unbounded integers. `IntegerSemantics` reads the operands as signed or
unsigned first, and wraps the result around to its type afterwards.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import product
from math import gcd
from typing import Any, TypeVar

from compiler.dialect.types import Scalar, TensorType, Type, VectorType
from compiler.integers.affine import Affine
from compiler.integers.domain import (
    ANY_REMAINDER,
    Congruence,
    Integer,
    Range,
    anything_in,
    range_of_width,
)
from compiler.integers.machine import truncated
from compiler.rounding import ceil_div

ADDRESS_BITS = 64
T = TypeVar("T")
_WITH_LANES = VectorType, TensorType


def is_integer(type: Type) -> bool:
    """Whether values of this type are single integers. `index` is one of these types."""
    return isinstance(type, Scalar) and not type.is_float


def width_of(type: Type) -> int:
    """The bits of an integer type. A pointer, view or tile stands for its address."""
    return type.bits if isinstance(type, Scalar) else ADDRESS_BITS


def limits_of(type: Type) -> Range:
    """The values of a type, as the IR holds them: `i1` and `uiN` unsigned, all others signed."""
    is_unsigned = isinstance(type, Scalar) and (type.bits == 1 or type.is_unsigned)
    return range_of_width(width_of(type), is_unsigned)


def _unknown(*_: object) -> None:
    return None


@dataclass(frozen=True, eq=False)
class IntegerSemantics:
    """Each function takes the operands in order, and gives None where it cannot tell."""

    exact: Callable[..., int | None] = _unknown
    range: Callable[..., Range | None] = _unknown
    congruence: Callable[..., Congruence | None] = _unknown
    affine: Callable[..., Affine[Any] | None] | None = None
    is_unsigned: bool = False
    is_cast: bool = False  # it gives its operand, as far as the result's type can hold it
    operands: Sequence[str] | None = None  # the ones that it takes, if not all

    @lru_cache(maxsize=1 << 11)  # noqa: B019 - nearly all of them are constants of this module
    def folder(self, source: Type, result: Type) -> Callable[..., int | None]:
        """The function from constant operands of type `source` to the result."""
        exact, (first, last) = self.exact, range_of_width(width_of(source), self.is_unsigned)
        low, high = limits_of(result)

        def fold(*operands: int) -> int | None:
            for operand in operands:
                if not first <= operand <= last:
                    return fold(*((n - first) % (last - first + 1) + first for n in operands))
            number = exact(*operands)
            if number is None or low <= number <= high:
                return number
            return (number - low) % (high - low + 1) + low

        return fold

    def fold(self, operands: Sequence[int], source: Type, result: Type) -> int | None:
        return self.folder(source, result)(*operands)

    def infer(self, operands: Sequence[Integer], source: Type, result: Type) -> Integer:
        """All that the result can be, where `source` is the type of the first operand."""
        if isinstance(result, _WITH_LANES):  # its lanes are not followed
            return anything_in(limits_of(result))
        limits, reading = limits_of(result), range_of_width(width_of(source), self.is_unsigned)
        operands = [operand.wrapped_into(reading) for operand in operands]
        constants = [operand.constant for operand in operands]
        if None not in constants and (number := self.exact(*constants)) is not None:
            return Integer.exactly(number).wrapped_into(limits)
        congruence = self.congruence(*(each.congruence for each in operands)) or ANY_REMAINDER
        bounds = self.range(*(operand.range for operand in operands))
        if bounds is None:
            return anything_in(limits, congruence)
        return Integer.within(bounds, congruence).wrapped_into(limits)


def _at_corners(compute: Callable[..., int]) -> Callable[..., Range]:
    """For a function that rises or falls steadily in each operand."""

    def bounds(*operands: Range) -> Range:
        corners = [compute(*corner) for corner in product(*operands)]
        return Range(min(corners), max(corners))

    return bounds


def _linear(compute: Callable[..., Any]) -> IntegerSemantics:
    return IntegerSemantics(compute, _at_corners(compute), compute, compute)


@cache
def unsigned(semantics: IntegerSemantics) -> IntegerSemantics:
    return replace(semantics, is_unsigned=True)


def _same(operand: T) -> T:
    return operand


CAST = IntegerSemantics(_same, _same, _same, is_cast=True)
ADD, SUBTRACT = _linear(operator.add), _linear(operator.sub)
MULTIPLY = replace(_linear(operator.mul), affine=Affine.times)
MAXIMUM, MINIMUM = (IntegerSemantics(f, _at_corners(f), Congruence.join) for f in (max, min))
ABSOLUTE = IntegerSemantics(abs, lambda a: Range(max(a.low, -a.high, 0), max(-a.low, a.high)))


def _quotient(divide: Callable[[int, int], int]) -> IntegerSemantics:
    def congruence(a: Congruence, b: Congruence) -> Congruence | None:
        is_exact = not b.modulus and b.remainder > 0 and a.divisor % b.remainder == 0
        return (
            Congruence(a.modulus // b.remainder, a.remainder // b.remainder) if is_exact else None
        )

    return IntegerSemantics(
        lambda a, b: divide(a, b) if b else None,
        lambda a, b: _at_corners(divide)(a, b) if b.low > 0 else None,
        congruence,
    )


DIVIDE, FLOOR_DIVIDE, CEIL_DIVIDE = map(_quotient, [truncated, operator.floordiv, ceil_div])


def _remainder_range(a: Range, b: Range) -> Range | None:
    if b.low <= 0:
        return None
    if a.low >= 0 and a.high < b.low:
        return a
    return Range(max(min(a.low, 0), 1 - b.high), min(max(a.high, 0), b.high - 1))


REMAINDER = IntegerSemantics(
    lambda a, b: a - b * truncated(a, b) if b else None,
    _remainder_range,
    lambda a, b: a + Congruence(b.divisor),  # some multiple of the divisor is taken away
)


def _zero_bits(operand: Congruence) -> int:
    """The largest power of two that divides every member."""
    return gcd(operand.divisor, 1 << ADDRESS_BITS)


def _masked_range(*operands: Range) -> Range | None:
    masks = [operand.high for operand in operands if operand.low >= 0]
    return Range(0, min(masks)) if masks else None


def _merged_range(a: Range, b: Range) -> Range | None:
    is_positive = min(a.low, b.low) >= 0
    return Range(0, (1 << max(a.high, b.high).bit_length()) - 1) if is_positive else None


AND = IntegerSemantics(
    operator.and_, _masked_range, lambda a, b: Congruence(max(map(_zero_bits, (a, b))))
)
OR, XOR = (
    IntegerSemantics(f, _merged_range, lambda a, b: Congruence(min(map(_zero_bits, (a, b)))))
    for f in (operator.or_, operator.xor)
)


def _shift(compute: Callable[[int, int], int], bits: int) -> IntegerSemantics:
    """A shift by the width or more is undefined."""
    amounts = Range(0, bits - 1)
    return IntegerSemantics(
        lambda a, b: compute(a, b) if 0 <= b < bits else None,
        lambda a, b: _at_corners(compute)(a, b) if amounts.contains(b) else None,
    )


@cache
def shift_right(bits: int) -> IntegerSemantics:
    return _shift(operator.rshift, bits)


@cache
def shift_left(bits: int) -> IntegerSemantics:
    def congruence(a: Congruence, b: Congruence) -> Congruence:
        is_known = not b.modulus and 0 <= b.remainder < bits
        return a * (Congruence(0, 1 << b.remainder) if is_known else ANY_REMAINDER)

    def affine(a: Affine[T], b: Affine[T]) -> Affine[T] | None:
        return a * (1 << b.constant) if not b.terms and 0 <= b.constant < bits else None

    return replace(_shift(operator.lshift, bits), congruence=congruence, affine=affine)


@cache
def comparison(predicate: str) -> IntegerSemantics:
    """`predicate` is one of `eq`, `ne`, `slt`, `ule` and so on."""
    relation = getattr(operator, predicate[-2:])

    def holds(a: int, b: int) -> int:
        return int(relation(a, b))

    def bounds(a: Range, b: Range) -> Range:
        may_be_equal = a.low <= b.high and b.low <= a.high
        is_open = may_be_equal and predicate in ("eq", "ne")
        return Range(0, 1) if is_open else _at_corners(holds)(a, b)

    return IntegerSemantics(holds, bounds, is_unsigned=predicate.startswith("u"))


@lru_cache(maxsize=1 << 10)
def constant(number: int) -> IntegerSemantics:
    return IntegerSemantics(lambda: number)


def between(low: int, high: int) -> IntegerSemantics:
    """For an op that asks the machine for a number."""
    return IntegerSemantics(range=lambda: Range(low, high))


def address(operands: Sequence[str], factors: Sequence[Congruence]) -> IntegerSemantics:
    """A sum of operands times factors, of which only the alignment is followed."""

    def congruence(*terms: Congruence) -> Congruence:
        return sum((a * b for a, b in zip(terms, factors, strict=True)), Congruence(0))

    return IntegerSemantics(congruence=congruence, operands=operands)


@cache
def offset_by(size: int) -> IntegerSemantics:
    """A pointer plus a number of elements of so many bytes."""
    return IntegerSemantics(
        congruence=lambda start, count: start + count * Congruence(0, size),
        affine=(lambda start, count: start + count * size) if size else None,
    )


SAME_ADDRESS = IntegerSemantics(congruence=_same)


@cache
def aligned_to(unit: int) -> IntegerSemantics:
    return IntegerSemantics(congruence=lambda: Congruence(unit), operands=())
