"""The LLVM type of each PTO type, and the suffixes by which intrinsics name it."""

import re
from collections.abc import Callable
from functools import cache

from compiler.chip import Space
from compiler.dialect import types as pto
from compiler.dialect.enums import ADDRESS_SPACE
from compiler.emit.llvm import values
from compiler.emit.llvm.values import I1, I8, Type, integer, pointer, structure, vector


class NoLoweringError(Exception):
    """An op has no lowering. The text completes "pto-ls does not support OP in LLVM IR ..."."""


MASK, ALIGN = vector(256, I1), vector(32, I8)
_LANE_COUNTS = range(1, 4097)  # a constant spells out every lane
_HIF8, _E4M3 = Type("hifloat8", 8), Type("float8e4m3", 8)
# The one-byte floats are types of Bisheng's own, which stock LLVM lacks.
_FLOATS = {
    "f16": values.HALF,
    "bf16": values.BFLOAT,
    "f32": values.FLOAT,
    "f64": values.DOUBLE,
    "f8E4M3": _E4M3,
    "f8E4M3FN": _E4M3,
    "f8E5M2": Type("float8e5m2", 8),
    "!pto.hif8": _HIF8,
    "!pto.hif8x2": vector(2, _HIF8),
    "!pto.f4E1M2x2": Type("float4e1m2x2", 8),
    "!pto.f4E2M1x2": Type("float4e2m1x2", 8),
    "!pto.f8E8M0": I8,
    "!pto.bf16x2": values.I32,
}


def pointer_into(space: Space) -> Type:
    return pointer(ADDRESS_SPACE.cases[space])


@cache
def lowered(type: pto.Type) -> Type:
    match type:
        case pto.Scalar() if type.is_integer or type == pto.INDEX:
            return integer(type.bits)
        case pto.Scalar() if type.text in _FLOATS:
            return _FLOATS[type.text]
        case pto.RegisterType(lanes, element) | pto.VectorType((int(lanes),), element):
            if lanes not in _LANE_COUNTS:
                raise NoLoweringError(f"with a vector of {lanes} lanes")
            lane = lowered(element)
            return vector(lanes * (lane.lanes or 1), lane.element)
        case pto.MaskType():
            return MASK
        case pto.PointerType():
            return pointer_into(type.space)
        case pto.StructType() | pto.FunctionType():
            return pointer(0)
        case pto.ALIGN:
            return ALIGN
    if written := re.fullmatch(r"!llvm\.ptr(?:<(\d{1,7})>)?", type.text):
        return pointer(int(written[1] or 0))
    raise NoLoweringError(f"with a value of type {type}")


def stored(type: pto.Type) -> Type:
    """What lies in memory. Address arithmetic counts one-byte floats as plain bytes."""
    if isinstance(type, pto.StructType):
        return structure(*map(stored, type.fields))
    if isinstance(type, pto.Scalar) and type.is_low_precision:
        return integer(type.bits)
    return as_bytes(lowered(type))


def as_bytes(type: Type) -> Type:
    return type.holding(I8) if type.element.bits == 8 else type


def _name(type: pto.Type) -> str:
    """`s32`, `u8`, `f16`, `f8e4m3`, `hif8`. A signless integer counts as signed."""
    element = pto.element_of(type)
    if element.is_integer:
        return f"{'u' if element.is_unsigned else 's'}{element.bits}"
    lowered(element)
    return element.text.removeprefix("!pto.").removesuffix("FN").lower()


def _number(type: pto.Type) -> str:
    if (element := pto.element_of(type)).is_low_precision:
        raise NoLoweringError(f"on {element} elements")
    return _name(element)


def _signless(type: pto.Type) -> str:
    element = pto.element_of(type)
    return f"i{element.bits}" if element.is_integer else _name(element)


def _or_bytes(byte: str, style: Callable[[pto.Type], str]) -> Callable[[pto.Type], str]:
    def suffix(type: pto.Type) -> str:
        element = pto.element_of(type)
        return f"{byte}{element.bits}" if element.is_low_precision else style(element)

    return suffix


def _lanes(style: Callable[[pto.Type], str]) -> Callable[[pto.Type], str]:
    def suffix(type: pto.Type) -> str:
        assert isinstance(type, pto.RegisterType)
        return f"v{type.lanes}{style(type)}"

    return suffix


def _overload(type: pto.Type) -> str:
    lanes = lowered(type).lanes
    element = "i64" if pto.element_of(type) == pto.INDEX else _signless(type)
    return f"v{lanes}{element}" if lanes else element


def _copied(type: pto.Type) -> str:
    element = pto.element_of(type)
    if element.bits == 64:
        return "s32"
    is_packed = element.text.endswith("x2")
    return f"u{element.bits}" if is_packed else _name(element).removeprefix("f8")


# What `{operand:style}` stands for in the name of an intrinsic.
SUFFIXES: dict[str, Callable[[pto.Type], str]] = {
    "element": _name,  # s32, f8e4m3
    "number": _number,  # s32, but no low precision
    "number_or_bytes": _or_bytes("s", _name),  # s32, s8
    "copied": _copied,  # s32, e4m3
    "bits": lambda type: str(pto.element_of(type).bits),
    "sign": lambda type: "u" if _number(type)[0] == "u" else "s",
    "numbers": _lanes(_number),  # v64s32
    "numbers_or_bytes": _lanes(_or_bytes("u", _name)),  # v64s32, v256u8
    "lanes": _lanes(_signless),  # v64i32, v256f8e4m3
    "lanes_or_bytes": _lanes(_or_bytes("i", _signless)),  # v64i32, v256i8
    "overload": _overload,  # as LLVM's own intrinsics have it: f32, v2f16
}
