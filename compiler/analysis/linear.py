"""Integers and pointers as a constant plus multiples of atoms: what the address passes share.

An atom is a value that is not looked into, such as an argument, a load or a cast. It stands for its
signed value; a pointer stands for its byte address. Like `Ranges`, this works on the IR and,
through another `Trace`, on a program as it is being typed.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from compiler.analysis.integers import as_signed
from compiler.analysis.ranges import Range, Ranges, Source, Trace
from compiler.chip import Space
from compiler.dialect.types import I64, PointerType, Scalar

V = TypeVar("V")
_ARITHMETIC = ("arith.addi", "arith.subi", "arith.muli", "arith.shli", "pto.addptr")
_MOST_TERMS = 16  # a longer sum is an atom, so that the cost stays linear


@dataclass(frozen=True)
class Linear(Generic[V]):
    constant: int = 0
    terms: Mapping[V, int] = field(default_factory=dict)  # no coefficient is zero

    @staticmethod
    def atom(value: V) -> "Linear[V]":
        return Linear(0, {value: 1})

    def __hash__(self) -> int:
        return hash((self.constant, frozenset(self.terms.items())))

    def __bool__(self) -> bool:
        return bool(self.constant or self.terms)

    def __add__(self, other: "Linear[V]") -> "Linear[V]":
        atoms = {**self.terms, **other.terms}
        summed = ((atom, self.terms.get(atom, 0) + other.terms.get(atom, 0)) for atom in atoms)
        return Linear(self.constant + other.constant, {atom: n for atom, n in summed if n})

    def __sub__(self, other: "Linear[V]") -> "Linear[V]":
        return self + other * -1

    def __mul__(self, factor: int) -> "Linear[V]":
        return self._mapped(lambda number: number * factor)

    def _mapped(self, change: Callable[[int], int]) -> "Linear[V]":
        terms = {atom: new for atom, old in self.terms.items() if (new := change(old))}
        return Linear(change(self.constant), terms)

    @property
    def numbers(self) -> Sequence[int]:
        return self.constant, *self.terms.values()

    def times(self, other: "Linear[V]") -> "Linear[V] | None":
        """The product, where one of the two is a constant."""
        if not other.terms:
            return self * other.constant
        return None if self.terms else other * self.constant

    def divided(self, divisor: int) -> "Linear[V] | None":
        """The quotient, where it is exact whatever the atoms are."""
        if any(number % divisor for number in self.numbers):
            return None
        return self._mapped(lambda number: number // divisor)

    def wrapped(self, type: Any) -> "Linear[V]":
        """The same value of that type, written with the smallest numbers."""
        return self._mapped(lambda n: as_signed(n, type if isinstance(type, Scalar) else I64))

    def bounds(self, range_of: Callable[[V], Range]) -> Range:
        ends = [sorted(n * end for end in range_of(atom)) for atom, n in self.terms.items()]
        low, high = (sum(end[side] for end in ends) for side in (0, 1))
        return Range(self.constant + low, self.constant + high)


def element_bytes(type: Any) -> int:
    """What `pto.addptr` counts in; 0 if it is no pointer to scalars of whole bytes."""
    is_plain = isinstance(type, PointerType) and isinstance(type.element, Scalar)
    return type.element.bytes if is_plain else 0


class Sums(Generic[V]):
    """Each value equals its sum, up to the wrap-around of its type. Answers are remembered.

    `opens` says which values to look into; the others are atoms.
    """

    def __init__(
        self, trace: Trace[V], ranges: Ranges[V], opens: Callable[[V], bool] = lambda value: True
    ) -> None:
        self.trace = trace
        self.ranges = ranges
        self._opens = opens
        self._known: dict[V, Linear[V]] = {}

    def of(self, value: V) -> Linear[V]:
        known, waiting = self._known, [(value, False)]  # no recursion: chains can be very long
        while waiting:
            current, is_ready = waiting.pop()
            if is_ready:
                source = self.trace(current)
                found = _combined(source, *(known[operand] for operand in source.operands))
                if found is not None and len(found.terms) <= _MOST_TERMS:
                    known[current] = found.wrapped(I64)
            elif current not in known:
                source, number = self.trace(current), self.ranges.constant(current)
                known[current] = Linear.atom(current) if number is None else Linear(number)
                if number is None and _name(source) in _ARITHMETIC and self._opens(current):
                    waiting += [(current, True), *((value, False) for value in source.operands)]
        return known[value]


def _name(source: Source[V]) -> str:
    return source.op.spec.name if source.op and not source.is_argument else ""


def _combined(source: Source[V], lhs: Linear[V], rhs: Linear[V]) -> Linear[V] | None:
    name = _name(source)
    if name == "pto.addptr":
        size = element_bytes(source.type)
        return lhs + rhs * size if size else None
    if not isinstance(source.type, Scalar):
        return None
    if name == "arith.shli":
        is_known = not rhs.terms and 0 <= rhs.constant < source.type.bits
        return lhs * (1 << rhs.constant) if is_known else None
    if name == "arith.muli":
        return lhs.times(rhs)
    return lhs + rhs if name == "arith.addi" else lhs - rhs


class Split(NamedTuple, Generic[V]):
    """`castptr(bytes)` as `addptr(castptr(root), elements)`."""

    root: V | None  # None stands for address 0
    elements: Linear[V]


def is_plain_address(given: Any, pointer: Any) -> bool:
    """Whether a cast between these types keeps the number. Only UB counts from zero."""
    return given == I64 and isinstance(pointer, PointerType) and pointer.space is Space.VEC


class IntegerAddresses(Generic[V]):
    """Finds the root and the elements of pointers that are made from integers."""

    def __init__(self, sums: Sums[V]) -> None:
        self._sums = sums
        self._from_pointer: dict[V, bool] = {}

    def split(self, address: V, pointer: Any) -> Split[V] | None:
        """None where it has no such form, and where it is a bare root already."""
        size = element_bytes(pointer)
        if not size or not is_plain_address(self._sums.trace(address).type, pointer):
            return None
        total = self._sums.of(address)
        if self._comes_from_pointer(address):
            return None
        bare = [atom for atom, coefficient in total.terms.items() if coefficient == 1]
        root = bare[0] if len(bare) == 1 else None
        elements = (total if root is None else total - Linear.atom(root)).divided(size)
        return Split(root, elements) if elements else None

    def _comes_from_pointer(self, value: V) -> bool:
        known, waiting = self._from_pointer, [(value, False)]
        while waiting:
            current, is_ready = waiting.pop()
            source = self._sums.trace(current)
            if is_ready:
                known[current] = any(known[operand] for operand in source.operands)
            elif current not in known:
                known[current] = _name(source) in ("pto.castptr", "pto.ptrtoint")
                if _name(source).startswith("arith."):
                    waiting += [(current, True), *((value, False) for value in source.operands)]
        return known[value]


def outermost_loop(around: Iterable[Any], home: Any) -> Any:
    """The last of the loops `around` a root's use that lies inside `home`, which defines it."""
    found = None
    for op in around:
        if op is home or op.name not in ("scf.for", "scf.if", "pto.vecscope"):
            break
        found = op if op.name == "scf.for" else found
    return found
