"""Sets of integers, each described by a range and a congruence.

The counter of `for i in range(4, 20, 8)` is `Integer(Range(4, 12), Congruence(8, 4))`.
"""

import builtins
from dataclasses import dataclass
from functools import cache
from math import gcd
from typing import NamedTuple


class Range(NamedTuple):
    """Both ends are included. Values between them may not occur."""

    low: int
    high: int

    @property
    def constant(self) -> int | None:
        return self.low if self.low == self.high else None

    def contains(self, other: "Range") -> bool:
        return self.low <= other.low and other.high <= self.high

    def join(self, other: "Range") -> "Range":
        return Range(min(self.low, other.low), max(self.high, other.high))


@cache
def range_of_width(bits: int, is_unsigned: bool) -> Range:
    half = 1 << (max(bits, 1) - 1)
    return Range(0, 2 * half - 1) if is_unsigned else Range(-half, half - 1)


@dataclass(frozen=True, slots=True)
class Congruence:
    """The integers that leave `remainder` when divided by `modulus`; with 0, only that one."""

    modulus: int
    remainder: int = 0

    @staticmethod
    def of(modulus: int, member: int) -> "Congruence":
        return Congruence(modulus, member % modulus if modulus else member)

    def __add__(self, other: "Congruence") -> "Congruence":
        return Congruence.of(gcd(self.modulus, other.modulus), self.remainder + other.remainder)

    def __sub__(self, other: "Congruence") -> "Congruence":
        return Congruence.of(gcd(self.modulus, other.modulus), self.remainder - other.remainder)

    def __mul__(self, other: "Congruence") -> "Congruence":
        (m, r), (n, s) = (self.modulus, self.remainder), (other.modulus, other.remainder)
        return Congruence.of(gcd(m * n, m * s, n * r), r * s)

    def join(self, other: "Congruence") -> "Congruence":
        distance = self.remainder - other.remainder
        return Congruence.of(gcd(self.modulus, other.modulus, distance), self.remainder)

    @property
    def divisor(self) -> int:
        """The largest number that divides every member; 0 if the only member is zero."""
        return gcd(self.modulus, self.remainder)


ANY_REMAINDER = Congruence(1)


class Integer(NamedTuple):
    """The integers that lie in a range and satisfy a congruence. Make one with `within`."""

    range: Range
    congruence: Congruence = ANY_REMAINDER

    @staticmethod
    def exactly(number: int) -> "Integer":
        return Integer(Range(number, number), Congruence(0, number))

    @staticmethod
    def within(bounds: Range, congruence: Congruence = ANY_REMAINDER) -> "Integer":
        """Each of the two sharpens the other, so the ends of the range are members."""
        modulus, remainder = congruence.modulus, congruence.remainder
        if not modulus:
            return Integer.exactly(remainder)
        low = bounds.low + (remainder - bounds.low) % modulus
        high = bounds.high - (bounds.high - remainder) % modulus
        # With no member the code never runs, and any answer is true.
        return Integer(Range(low, high), congruence) if low < high else Integer.exactly(low)

    @property
    def constant(self) -> int | None:
        return self.range.constant

    @property
    def members(self) -> builtins.range:
        return range(self.range.low, self.range.high + 1, self.congruence.modulus or 1)

    def is_multiple_of(self, unit: int) -> bool:
        return self.congruence.divisor % unit == 0

    def join(self, other: "Integer") -> "Integer":
        return Integer(self.range.join(other.range), self.congruence.join(other.congruence))

    def wrapped_into(self, limits: Range) -> "Integer":
        """What is left after wrapping around, where `limits` is the range of a type."""
        if limits.contains(self.range):
            return self
        period = limits.high - limits.low + 1
        turns, last_turns = ((end - limits.low) // period for end in self.range)
        if turns != last_turns:
            return anything_in(limits, self.congruence)
        low, high = (end - turns * period for end in self.range)
        return Integer(Range(low, high), self.congruence - Congruence(0, turns * period))


def anything_in(limits: Range, unwrapped: Congruence = ANY_REMAINDER) -> Integer:
    """Any value of a type. Of a congruence, only its powers of two survive wrapping around."""
    modulus = gcd(unwrapped.modulus, limits.high - limits.low + 1)
    return Integer.within(limits, Congruence.of(modulus, unwrapped.remainder))
