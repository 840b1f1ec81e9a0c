"""LLVM's types and values, and how they are spelled."""

import re
from functools import lru_cache
from typing import NamedTuple

from compiler.dialect.attributes import quoted
from compiler.dialect.floats import FORMATS
from compiler.emit.text import listed
from compiler.rounding import ceil_div

_BARE_NAME = re.compile(r"[A-Za-z$._][A-Za-z0-9$._]*")


class Type(NamedTuple):
    text: str
    bits: int = 0
    lanes: int = 0  # of a vector
    parts: tuple["Type", ...] = ()  # a vector's element, or a struct's fields

    def __str__(self) -> str:
        return self.text

    @property
    def element(self) -> "Type":
        return self.parts[0] if self.lanes else self

    @property
    def is_integer(self) -> bool:
        return self.text[1:].isdigit()

    @property
    def is_pointer(self) -> bool:
        return self.text.startswith("ptr")

    @property
    def bytes(self) -> int:
        return ceil_div(self.bits, 8)

    def holding(self, element: "Type") -> "Type":
        """The type of the same shape, with other elements."""
        return vector(self.lanes, element) if self.lanes else element


def integer(bits: int) -> Type:
    return Type(f"i{bits}", bits)


def pointer(space: int) -> Type:
    return Type(f"ptr addrspace({space})" if space else "ptr", 64)


def vector(lanes: int, element: Type) -> Type:
    return Type(f"<{lanes} x {element}>", lanes * element.bits, lanes, (element,))


def structure(*fields: Type) -> Type:
    return Type(f"{{ {listed(fields)} }}", parts=fields)


def returning(*results: Type) -> Type:
    """The one type that stands for all results of a call."""
    if len(results) > 1:
        return structure(*results)
    return results[0] if results else VOID


VOID = Type("void")
I1, I8, I16, I32, I64 = map(integer, (1, 8, 16, 32, 64))
HALF, BFLOAT = Type("half", 16), Type("bfloat", 16)
FLOAT, DOUBLE = Type("float", 32), Type("double", 64)


class Value(NamedTuple):
    type: Type
    text: str
    bits: int | None = None  # of a constant scalar or pointer

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    @property
    def signed(self) -> int | None:
        return None if self.bits is None else _signed(self.bits, self.type)


def _signed(bits: int, type: Type) -> int:
    return bits - (1 << type.bits) if bits >> (type.bits - 1) else bits


@lru_cache(maxsize=1024)
def constant(type: Type, bits: int) -> Value:
    """The value with these bits; in a vector, every lane has them."""
    if type.lanes:
        return constant_vector([constant(type.element, bits)] * type.lanes)
    bits %= 1 << type.bits
    return Value(type, _literal(type, bits), bits)


def constant_vector(lanes: list[Value]) -> Value:
    return Value(vector(len(lanes), lanes[0].type), f"<{listed(lanes)}>")


def i32(number: int) -> Value:
    return constant(I32, number)


def i64(number: int) -> Value:
    return constant(I64, number)


def undefined(type: Type) -> Value:
    return Value(type, "undef")


def _literal(type: Type, bits: int) -> str:
    signed = _signed(bits, type)
    if type == I1:
        return "true" if bits else "false"
    if type.is_integer:
        return str(signed)
    if type.is_pointer:
        return f"inttoptr (i64 {signed} to {type})" if bits else "null"
    if type in (HALF, BFLOAT):
        return f"0x{'H' if type == HALF else 'R'}{bits:04X}"
    if type in (FLOAT, DOUBLE):
        return f"0x{_as_double(bits) if type == FLOAT else bits:016X}"
    return f"bitcast (i{type.bits} {signed} to {type})"


def _as_double(bits: int) -> int:
    """LLVM writes a float as the double of the same value."""
    single, double = FORMATS["f32"], FORMATS["f64"]
    if bits % single.sign <= single.infinity:
        return double.encode(single.decode(bits))
    payload = bits % (1 << single.fraction_bits) << (double.fraction_bits - single.fraction_bits)
    return (double.sign if bits & single.sign else 0) | double.infinity | payload  # of a NaN


def symbol(name: str) -> str:
    """A global name, which may hold any text."""
    return f"@{name if _BARE_NAME.fullmatch(name) else quoted(name)}"  # escaped as in MLIR
