"""Affine forms: a constant plus multiples of atoms, which are values that are not looked into."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from compiler.integers.domain import Range
from compiler.integers.machine import as_signed

V = TypeVar("V")


@dataclass(frozen=True)
class Affine(Generic[V]):
    constant: int = 0
    terms: Mapping[V, int] = field(default_factory=dict)  # no coefficient is zero

    @staticmethod
    def atom(value: V) -> "Affine[V]":
        return Affine(0, {value: 1})

    def __hash__(self) -> int:
        return hash((self.constant, frozenset(self.terms.items())))

    def __bool__(self) -> bool:
        return bool(self.constant or self.terms)

    def __add__(self, other: "Affine[V] | int") -> "Affine[V]":
        if isinstance(other, int):
            return Affine(self.constant + other, self.terms)
        atoms = {**self.terms, **other.terms}
        summed = ((atom, self.terms.get(atom, 0) + other.terms.get(atom, 0)) for atom in atoms)
        return Affine(self.constant + other.constant, {atom: n for atom, n in summed if n})

    def __sub__(self, other: "Affine[V]") -> "Affine[V]":
        return self + other * -1

    def __mul__(self, factor: int) -> "Affine[V]":
        return self._mapped(lambda number: number * factor)

    __radd__, __rmul__ = __add__, __mul__

    def _mapped(self, change: Callable[[int], int]) -> "Affine[V]":
        terms = {atom: new for atom, old in self.terms.items() if (new := change(old))}
        return Affine(change(self.constant), terms)

    @property
    def numbers(self) -> Sequence[int]:
        return self.constant, *self.terms.values()

    def times(self, other: "Affine[V]") -> "Affine[V] | None":
        """The product, where one of the two is a constant."""
        if not other.terms:
            return self * other.constant
        return None if self.terms else other * self.constant

    def divided(self, divisor: int) -> "Affine[V] | None":
        """The quotient, where it is exact whatever the atoms are."""
        if any(number % divisor for number in self.numbers):
            return None
        return self._mapped(lambda number: number // divisor)

    def wrapped(self, bits: int) -> "Affine[V]":
        """The same integer of that width, written with the smallest numbers."""
        return self._mapped(lambda number: as_signed(number, bits))

    def bounds(self, range_of: Callable[[V], Range]) -> Range:
        ends = [sorted(n * end for end in range_of(atom)) for atom, n in self.terms.items()]
        low, high = (sum(end[side] for end in ends) for side in (0, 1))
        return Range(self.constant + low, self.constant + high)
