"""Scalars and pointers that exist when the kernel runs. Their operators emit instructions."""

from typing import TYPE_CHECKING, Self

from compiler.dialect.ir import Value
from compiler.dialect.types import I1, INDEX, PointerType, Scalar, element_of, known_space_of

if TYPE_CHECKING:
    from compiler.templates.builder.emitter import Emitter


class Held:
    """A value of the IR. One that a loop carries is updated with `set`."""

    def __init__(self, t: "Emitter", value: Value) -> None:
        self.t = t
        self.value = value

    def set(self, other: Self) -> None:
        self.value = other.value

    @property
    def element(self) -> Scalar:
        return element_of(self.value.type)


class Index(Held):
    """An integer that is not known before the kernel runs. Known ones are Python's own."""

    def combined(self, name: str, other: "Size") -> "Index":
        rhs = self.t.integer(other, self.element)
        return Index(self.t, self.t.builder.value(f"arith.{name}", self.value, rhs))

    def __add__(self, other: "Size") -> "Size":
        return self if other == 0 else self.combined("addi", other)

    def __sub__(self, other: "Size") -> "Size":
        return self if other == 0 else self.combined("subi", other)

    def __rsub__(self, other: int) -> "Size":
        return Index(self.t, self.t.integer(other, self.element)) - self

    def __mul__(self, other: "Size") -> "Size":
        if other == 0:
            return 0
        return self if other == 1 else self.combined("muli", other)

    def __floordiv__(self, other: "Size") -> "Size":
        return self if other == 1 else self.combined("divsi", other)

    def __rfloordiv__(self, other: int) -> "Size":
        return Index(self.t, self.t.integer(other, self.element)) // self

    def __mod__(self, other: "Size") -> "Size":
        return 0 if other == 1 else self.combined("remsi", other)

    __radd__, __rmul__ = __add__, __mul__

    def _compared(self, predicate: str, other: "Size") -> "Index":
        rhs = self.t.integer(other, self.element)
        found = self.t.builder.value("arith.cmpi", self.value, rhs, predicate=predicate, result=I1)
        return Index(self.t, found)

    def __lt__(self, other: "Size") -> "Index":
        return self._compared("slt", other)

    def __gt__(self, other: "Size") -> "Index":
        return self._compared("sgt", other)


Size = int | Index


def smaller(a: Size, b: Size) -> Size:
    if isinstance(a, Index):
        return a if a is b else a.combined("minsi", b)
    return b.combined("minsi", a) if isinstance(b, Index) else min(a, b)


def larger(a: Size, b: Size) -> Size:
    if isinstance(a, Index):
        return a if a is b else a.combined("maxsi", b)
    return b.combined("maxsi", a) if isinstance(b, Index) else max(a, b)


def ceil_div(size: Size, unit: Size) -> Size:
    return (size + (unit - 1)) // unit


def round_up(size: Size, unit: int) -> Size:
    return ceil_div(size, unit) * unit


class Pointer(Held):
    def __init__(self, t: "Emitter", value: Value, tile: Value | None = None) -> None:
        super().__init__(t, value)
        self.tile = tile  # that it points into

    def __add__(self, elements: Size) -> "Pointer":
        if elements == 0:
            return self
        offset = self.t.integer(elements, INDEX)
        return Pointer(self.t, self.t.builder.value("pto.addptr", self.value, offset), self.tile)

    def to(self, element: Scalar) -> "Pointer":
        """The same address, read as another type."""
        if element == self.element:
            return self
        wanted = PointerType(element, known_space_of(self.value.type))
        cast = self.t.builder.value("pto.castptr", self.value, result=wanted)
        return Pointer(self.t, cast, self.tile)
