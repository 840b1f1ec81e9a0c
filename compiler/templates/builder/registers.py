"""Vector and mask registers. A register knows its active lanes, so `a * b + 1` needs no mask."""

from compiler.dialect.ir import Value
from compiler.dialect.types import I16, MaskType, Scalar, narrowed
from compiler.dialect.vpto.instructions import lanes_of, signed
from compiler.dialect.vpto.vector.conversions import conversion_controls
from compiler.dialect.vpto.vector.rules import register_of
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Held, Index, Pointer, Size, larger

Number = float | Held  # for all lanes alike, unless it is a register


class Mask(Held):
    """The active lanes, and the instructions that fill a register for them."""

    @classmethod
    def pattern(cls, t: Emitter, bits: int, pattern: str = "ALL") -> "Mask":
        return cls(t, t.emit(f"pset_b{bits}", pattern=f"PAT_{pattern}").result)

    @classmethod
    def first(cls, t: Emitter, bits: int, count: Size) -> "Mask":
        if isinstance(count, int) and count >= lanes_of(bits):
            return cls.pattern(t, bits)
        return cls(t, t.emit(f"plt_b{bits}", count).result)

    @property
    def bits(self) -> int:
        return narrowed(self.value.type, MaskType).bits

    def make(self, name: str, element: Scalar, /, *given: object, **parts: object) -> "Register":
        """The result of any instruction that gives a register."""
        op = self.t.emit(name, *given, result=register_of(element), **parts)
        return Register(self, op.result)

    def make_pair(
        self, name: str, element: Scalar, /, *given: object, **parts: object
    ) -> tuple["Register", "Register"]:
        """The results of an instruction that gives a low and a high register."""
        type = register_of(element)
        low, high = self.t.emit(name, *given, low=type, high=type, **parts).results
        return Register(self, low), Register(self, high)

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

    def derived(self, name: str, *given: object, bits: int = 0, **parts: object) -> "Mask":
        type = MaskType(bits or self.bits)
        return Mask(self.t, self.t.emit(name, self, *given, result=type, **parts).result)

    def as_bits(self, bits: int) -> "Mask":
        return self if bits == self.bits else self.derived("pbitcast", bits=bits)

    def __and__(self, other: "Mask") -> "Mask":
        return self.derived("pand", other, self)

    def __or__(self, other: "Mask") -> "Mask":
        return self.derived("por", other, Mask.pattern(self.t, self.bits))


def _scalar(t: Emitter, number: Number, element: Scalar) -> Value:
    if isinstance(number, Index):
        return t.integer(number, element)
    return number.value if isinstance(number, Held) else t.constant(number, element)


_WITH_SCALAR = ("vadd", "vmul", "vmax", "vmin")


class Register(Held):
    """A vector register. Its operators define only the lanes that `mask` enables."""

    def __init__(self, mask: Mask, value: Value) -> None:
        super().__init__(mask.t, value)
        self.mask = mask

    def under(self, mask: Mask) -> "Register":
        return Register(mask, self.value)

    def apply(self, name: str, *others: Number, **parts: object) -> "Register":
        """An instruction that takes this register, others and a mask, and keeps the type."""
        given = [_scalar(self.t, other, self.element) for other in others]
        return self.mask.make(name, self.element, self, *given, mask=self.mask, **parts)

    def combine(self, name: str, other: Number) -> "Register":
        """An instruction on two registers, or its twin that takes a scalar."""
        if name in _WITH_SCALAR and not isinstance(other, Register):
            return self.apply(f"{name}s", other)
        return self.apply(name, self.mask.full(other, self.element))

    def add_product(self, lhs: "Register", rhs: "Register") -> "Register":
        """`self + lhs * rhs`, rounded once."""
        return self.apply("vmula", lhs, rhs)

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
            return self.apply(name, count.bitcast(signed(self.element.bits)))
        return self.apply(f"{name}s", Held(self.t, _scalar(self.t, count, I16)))

    def compare(self, mode: str, other: Number) -> Mask:
        name = "vcmp" if isinstance(other, Register) else "vcmps"
        rhs, type = _scalar(self.t, other, self.element), self.mask.value.type
        comparison = self.t.emit(name, self, rhs, self.mask, cmp_mode=mode, result=type)
        return Mask(self.t, comparison.result)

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
        return self.mask.make_pair(name, self.element, self, other)

    def store(self, pointer: Pointer, offset: Size = 0, dist: str | None = None) -> None:
        self.t.emit("vsts", self, pointer, offset, self.mask, dist=dist)

    def store_one(self, pointer: Pointer, offset: Size = 0) -> None:
        """Stores the first lane, at an address that need not be aligned."""
        self.store(pointer, offset, f"1PT_B{pointer.element.bits}")
