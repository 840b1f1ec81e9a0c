"""Vector and mask registers. A register knows its active lanes, so `a * b + 1` needs no mask."""

from typing import Any

from compiler.chip import REGISTER_BYTES
from compiler.dialect.ir import Value
from compiler.dialect.types import I16, MaskType, Scalar, scalar
from compiler.dialect.vpto.vector_conversions import conversion_controls
from compiler.dialect.vpto.vector_rules import register_of
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Held, Index, Pointer, Size, larger

Number = float | Held  # for all lanes alike, unless it is a register


def lanes_of(element: Scalar) -> int:
    return REGISTER_BYTES // element.bytes


def unsigned(bits: int) -> Scalar:
    return scalar(f"ui{bits}")


# By the width of a lane, and that of the narrower element in its low end.
UNPACKING = {(16, 8): "UNPK_B8", (32, 16): "UNPK_B16", (64, 32): "UNPK_B32", (32, 8): "UNPK4"}
PACKING = {(16, 8): "PK_B16", (32, 16): "PK_B32", (64, 32): "PK_B64", (32, 8): "PK4_B32"}


class Mask(Held):
    """The active lanes, and the instructions that fill a register for them."""

    @classmethod
    def pattern(cls, t: Emitter, bits: int, pattern: str = "ALL") -> "Mask":
        return cls(t, t.emit(f"pset_b{bits}", pattern=f"PAT_{pattern}").result)

    @classmethod
    def first(cls, t: Emitter, bits: int, count: Size) -> "Mask":
        if isinstance(count, int) and count * bits >= REGISTER_BYTES * 8:
            return cls.pattern(t, bits)
        return cls(t, t.emit(f"plt_b{bits}", count).result)

    @property
    def bits(self) -> int:
        bits: int = self.value.type.bits
        return bits

    def make(self, name: str, element: Scalar, /, *given: Any, **parts: Any) -> "Register":
        """The result of any instruction that gives a register."""
        op = self.t.emit(name, *given, result=register_of(element), **parts)
        return Register(self, op.result)

    def load(self, pointer: Pointer, offset: Size = 0, dist: str | None = None) -> "Register":
        return self.make("vlds", pointer.element, pointer, offset, dist=dist)

    def load_one(self, pointer: Pointer, offset: Size = 0) -> "Register":
        """One element, in every lane."""
        return self.load(pointer, offset, f"BRC_B{pointer.element.bits}")

    def remaining(self, count: Size, start: Size) -> "Mask":
        """The lanes that lie before element `count`, where the first is element `start`."""
        return Mask.first(self.t, self.bits, larger(count - start, 0))

    def full(self, number: Number, element: Scalar) -> "Register":
        if isinstance(number, Register):
            return number
        return self.make("vbr", element, _scalar(self.t, number, element))

    def counting(self, element: Scalar) -> "Register":
        """0, 1, 2 and so on."""
        return self.make("vci", element, self.t.constant(0, element), order="ASC")

    def choose(self, active: "Register", other: Number) -> "Register":
        """`active` in these lanes, and `other` in the rest."""
        rest = active.mask.full(other, active.element)
        return active.mask.make("vsel", active.element, active, rest, self)

    def derived(self, name: str, *given: Any, bits: int = 0, **parts: Any) -> "Mask":
        type = MaskType(bits or self.bits)
        return Mask(self.t, self.t.emit(name, self, *given, result=type, **parts).result)

    def as_bits(self, bits: int) -> "Mask":
        return self if bits == self.bits else self.derived("pbitcast", bits=bits)

    def __and__(self, other: "Mask") -> "Mask":
        return self.derived("pand", other, self)

    def __or__(self, other: "Mask") -> "Mask":
        return self.derived("psel", other, self)


def _scalar(t: Emitter, number: Number, element: Scalar) -> Value:
    if isinstance(number, Index):
        return t.integer(number, element)
    return number.value if isinstance(number, Held) else t.constant(number, element)


_WITH_SCALAR = ("vadd", "vmul", "vmax", "vmin")


class Register(Held):
    """Its operators work on the lanes of `mask`, and leave nothing of use in the others."""

    def __init__(self, mask: Mask, value: Value) -> None:
        super().__init__(mask.t, value)
        self.mask = mask

    def under(self, mask: Mask) -> "Register":
        return Register(mask, self.value)

    def apply(self, name: str, *others: Number, **parts: Any) -> "Register":
        """An instruction that takes this register, others and a mask, and keeps the type."""
        given = [_scalar(self.t, other, self.element) for other in others]
        return self.mask.make(name, self.element, self, *given, mask=self.mask, **parts)

    def combine(self, name: str, other: Number) -> "Register":
        """An instruction on two registers, or its twin that takes a scalar."""
        if name in _WITH_SCALAR and not isinstance(other, Register):
            return self.apply(f"{name}s", other)
        return self.apply(name, self.mask.full(other, self.element))

    def __add__(self, other: Number) -> "Register":
        return self.combine("vadd", other)

    def __sub__(self, other: Number) -> "Register":
        return self.combine("vsub", other) if isinstance(other, Held) else self + -other

    def __mul__(self, other: Number) -> "Register":
        return self.combine("vmul", other)

    def __truediv__(self, other: Number) -> "Register":
        return self.combine("vdiv", other)

    def __and__(self, other: Number) -> "Register":
        return self.combine("vand", other)

    def __or__(self, other: Number) -> "Register":
        return self.combine("vor", other)

    def __xor__(self, other: Number) -> "Register":
        return self.combine("vxor", other)

    def __neg__(self) -> "Register":
        return self.apply("vneg")

    def __abs__(self) -> "Register":
        return self.apply("vabs")

    def __lshift__(self, count: Number) -> "Register":
        return self._shifted("vshl", count)

    def __rshift__(self, count: Number) -> "Register":
        return self._shifted("vshr", count)

    def _shifted(self, name: str, count: Number) -> "Register":
        if isinstance(count, Register):
            return self.apply(name, count.bitcast(scalar(f"si{self.element.bits}")))
        return self.apply(f"{name}s", Held(self.t, _scalar(self.t, count, I16)))

    def compare(self, mode: str, other: Number) -> Mask:
        name = "vcmp" if isinstance(other, Register) else "vcmps"
        rhs, type = _scalar(self.t, other, self.element), self.mask.value.type
        return Mask(
            self.t, self.t.emit(name, self, rhs, self.mask, cmp_mode=mode, result=type).result
        )

    def __lt__(self, other: Number) -> Mask:
        return self.compare("lt", other)

    def __gt__(self, other: Number) -> Mask:
        return self.compare("gt", other)

    def bitcast(self, element: Scalar) -> "Register":
        return self if element == self.element else self.mask.make("vbitcast", element, self)

    def convert(
        self, element: Scalar, rnd: str = "R", sat: str = "NOSAT", part: int = 0
    ) -> "Register":
        """One `pto.vcvt`. The narrower type uses lane `part` of each group that the wider spans."""
        needed = conversion_controls(self.element, element)
        assert needed is not None, f"pto.vcvt does not convert {self.element} to {element}"
        controls = {name: given for name, given in (("rnd", rnd), ("sat", sat)) if name in needed}
        if "part" in needed:
            controls["part"] = needed["part"][part]
        bits = min(self.element.bits, 32)
        mask = self.mask if self.mask.bits == bits else Mask.pattern(self.t, bits)
        return self.mask.make("vcvt", element, self, mask, **controls)

    def shuffle(self, name: str, other: "Register") -> tuple["Register", "Register"]:
        """`vintlv` or `vdintlv`."""
        type = self.value.type
        low, high = self.t.emit(name, self, other, low=type, high=type).results
        return Register(self.mask, low), Register(self.mask, high)

    def store(self, pointer: Pointer, offset: Size = 0, dist: str | None = None) -> None:
        self.t.emit("vsts", self, pointer, offset, self.mask, dist=dist)

    def store_one(self, pointer: Pointer, offset: Size = 0) -> None:
        """Only the first lane, to any address."""
        self.store(pointer, offset, f"1PT_B{pointer.element.bits}")
