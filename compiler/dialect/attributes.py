"""Attributes: the constant data that ops carry."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from compiler.dialect.enums import Enum
from compiler.dialect.floats import FORMATS
from compiler.dialect.types import I1, Attr, Dim, Scalar, ShapedType, Type, spell_shape

_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(rb'["\\]|[^ -~]')


def quoted(text: str) -> str:
    """A string literal as MLIR writes it: other than printable ASCII, bytes are escaped."""
    escaped = _NEEDS_ESCAPE.sub(_escape, text.encode("utf-8", "surrogateescape"))
    return f'"{escaped.decode()}"'


def _escape(byte: re.Match[bytes]) -> bytes:
    return rb"\\" if byte[0] == b"\\" else rb"\%02X" % byte[0][0]


def spell_name(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else quoted(name)


def spell_dictionary(entries: Mapping[str, Attr]) -> str:
    listed = (
        spell_name(key) if value is UNIT else f"{spell_name(key)} = {value}"
        for key, value in sorted(entries.items())
    )
    return f"{{{', '.join(listed)}}}"


@dataclass(frozen=True, eq=False, repr=False)
class IntAttr(Attr):
    """An integer. Build one with `int_attr`, which wraps it to its type."""

    value: int
    type: Scalar

    @property
    def literal(self) -> str:
        return ("true" if self.value else "false") if self.type == I1 else str(self.value)

    def spell(self) -> str:
        return self.literal if self.type == I1 else f"{self.value} : {self.type}"


def wrapped(value: int, type: Scalar) -> int:
    """`value` as the type holds it: unsigned for `uiN` and `i1`, else two's complement."""
    low = 0 if type.is_unsigned or type.bits == 1 else -(1 << (type.bits - 1))
    return (value - low) % (1 << type.bits) + low


def int_attr(value: int, type: Scalar) -> IntAttr:
    return IntAttr(wrapped(value, type), type)


def dynamic_mark(type: Scalar) -> int:
    """The number that, in a list of static ones, stands for the next operand."""
    return wrapped(1 << (type.bits - 1), type)


@dataclass(frozen=True, eq=False, repr=False)
class FloatAttr(Attr):
    """A float, held as bits so that every NaN survives."""

    bits: int
    type: Scalar

    @property
    def value(self) -> float:
        return FORMATS[self.type.text].decode(self.bits)

    @property
    def literal(self) -> str:
        return FORMATS[self.type.text].spell(self.bits)

    def spell(self) -> str:
        return f"{self.literal} : {self.type}"


def number_attr(value: float, type: Scalar) -> IntAttr | FloatAttr:
    if type.is_float:
        return FloatAttr(FORMATS[type.text].encode(float(value)), type)
    return int_attr(int(value), type)


@dataclass(frozen=True, eq=False, repr=False)
class StringAttr(Attr):
    value: str

    def spell(self) -> str:
        return quoted(self.value)


@dataclass(frozen=True, eq=False, repr=False)
class SymbolAttr(Attr):
    """A reference to a symbol: `@name`, or `@outer::@name` for a symbol in a nested module."""

    value: str
    outer: tuple[str, ...] = ()

    def spell(self) -> str:
        return "::".join(f"@{spell_name(part)}" for part in (*self.outer, self.value))


@dataclass(frozen=True, eq=False, repr=False)
class EnumAttr(Attr):
    enum: Enum
    value: str

    def spell(self) -> str:
        return self.enum.spell(self.value)


@dataclass(frozen=True, eq=False, repr=False)
class ArrayAttr(Attr):
    items: tuple[Attr, ...]

    @property
    def value(self) -> tuple[object, ...]:
        return tuple(item.plain for item in self.items)

    def spell(self) -> str:
        # Inside an array MLIR leaves out the types that a bare number has.
        listed = (item.text.removesuffix(" : i64").removesuffix(" : f64") for item in self.items)
        return f"[{', '.join(listed)}]"


@dataclass(frozen=True, eq=False, repr=False)
class DictAttr(Attr):
    value: Mapping[str, Attr]

    def spell(self) -> str:
        return spell_dictionary(self.value)


@dataclass(frozen=True, eq=False, repr=False)
class DenseArrayAttr(Attr):
    """A list of numbers of one type, written `array<i32: 1, 2>`."""

    type: Scalar
    value: tuple[float, ...]

    def spell(self) -> str:
        listed = ", ".join(number_attr(number, self.type).literal for number in self.value)
        return f"array<{self.type}{': ' if listed else ''}{listed}>"


@dataclass(frozen=True, eq=False, repr=False)
class DenseAttr(Attr):
    """A constant such as `dense<[1, 2]> : vector<2xi32>`. A single item fills all elements."""

    items: tuple[IntAttr | FloatAttr, ...]
    type: ShapedType

    @property
    def value(self) -> tuple[float, ...]:
        return tuple(item.value for item in self.items)

    def spell(self) -> str:
        rows = [item.literal for item in self.items]
        if len(set(rows)) > 1:
            for extent in reversed(self.type.shape):
                size = extent or 1
                rows = [f"[{', '.join(rows[at : at + size])}]" for at in range(0, len(rows), size)]
        return f"dense<{rows[0] if rows else ''}> : {self.type}"


@dataclass(frozen=True, eq=False, repr=False)
class StridedLayout(Attr):
    strides: tuple[Dim, ...]
    offset: Dim = 0

    def spell(self) -> str:
        strides = spell_shape(self.strides).replace("x", ", ")
        offset = "" if self.offset == 0 else f", offset: {spell_shape((self.offset,))}"
        return f"strided<[{strides}]{offset}>"


@dataclass(frozen=True, eq=False, repr=False)
class AccPushEpilogue(Attr):
    """What the fixpipe does to an accumulator on its way into a queue."""

    layout: str
    quant: str
    relu: str

    def spell(self) -> str:
        parts = f"layout = {self.layout}, quant = {self.quant}, relu = {self.relu}"
        return f"#pto.acc_push_epilogue<{parts}>"


@dataclass(frozen=True, eq=False, repr=False)
class OpaqueAttr(Attr):
    """An attribute that the compiler only carries along, such as one of another dialect."""

    spelling: str

    def spell(self) -> str:
        return self.spelling


@dataclass(frozen=True, eq=False, repr=False)
class AffineMap(OpaqueAttr):
    rank: int  # the number of its dimensions
    is_identity: bool


@dataclass(frozen=True, eq=False, repr=False)
class OpaqueConstant(OpaqueAttr):
    """A constant whose value is not read, such as `dense_resource<__elided__> : tensor<4xf32>`."""

    type: Type

    def spell(self) -> str:
        return f"{self.spelling} : {self.type}"


@dataclass(frozen=True, eq=False, repr=False)
class Location(Attr):
    """`loc(...)`: the first place in a file, name and alias that it holds."""

    file: str | None = None
    line: int = 0
    column: int = 0
    label: str | None = None
    alias: str | None = None

    def spell(self) -> str:
        if self.file is not None:
            return f"loc({quoted(self.file)}:{self.line}:{self.column})"
        return f"loc({quoted(self.label) if self.label is not None else self.alias or 'unknown'})"


UNIT = OpaqueAttr("unit")
TRUE, FALSE = IntAttr(1, I1), IntAttr(0, I1)
