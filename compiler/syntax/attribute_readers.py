"""How literals and each parametrised attribute are read."""

import re
from collections.abc import Callable

from lark import Token

from compiler.dialect import attributes, types
from compiler.dialect.attributes import EnumAttr, FloatAttr, IntAttr
from compiler.dialect.enums import ENUMS, EPILOGUE_CASES, Enum
from compiler.dialect.types import Attr, Scalar, Type, VmiLayout
from compiler.syntax.conv_readers import read_conv_config
from compiler.syntax.grammar import fault, span_of
from compiler.syntax.parameters import (
    Parameters,
    Part,
    children,
    extent,
    keyword,
    number,
    unkeyed,
    word_of,
)

_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_MOST_DIGITS = 400


def string_value(token: Token) -> str:
    def unescaped(escape: re.Match[bytes]) -> bytes:
        if len(escape[1]) == 2:
            return bytes([int(escape[1], 16)])
        if escape[1] not in _ESCAPES:
            message = r"a string takes the escapes \n, \t, \", \\ and two hexadecimal digits"
            raise fault("syntax", message, span_of(token))
        return _ESCAPES[escape[1]]

    raw = token[1:-1].encode("utf-8", "replace")
    return re.sub(rb"\\([0-9A-Fa-f]{2}|.)", unescaped, raw).decode("utf-8", "surrogateescape")


def number_value(part: Part, type: Type | None) -> IntAttr | FloatAttr:
    """A number as an attribute of `type`; with none, of i64 or f64."""
    text, span = word_of(part) or "", span_of(part)
    if text in ("true", "false") and type in (None, types.I1):
        return attributes.TRUE if text == "true" else attributes.FALSE
    is_string = isinstance(part, Token) and part.type == "STRING"
    if is_string or not re.match(r"-?[0-9]", text) or len(text) > _MOST_DIGITS:
        raise fault("invalid-literal", "expected a number", span)
    is_hex, is_float = "x" in text, "." in text
    type = type or (types.F64 if is_float else types.I64)
    if not isinstance(type, Scalar) or type.text.startswith("!"):
        raise fault("invalid-literal", f"a number cannot have the type {type}", span)
    if is_float:
        if not type.is_float:
            raise fault("invalid-literal", f"{text} is no integer, so it is no {type}", span)
        return attributes.number_attr(float(text), type)
    value = int(text, 16 if is_hex else 10)
    if type.is_float:
        if not is_hex:
            raise fault("invalid-literal", f"an {type} needs a decimal point", span, f"{text}.0")
        if not 0 <= value < 1 << type.bits:
            raise fault("invalid-literal", f"{text} is no bit pattern of {type}", span)
        return FloatAttr(value, type)
    half = 1 << (type.bits - 1)
    low = 0 if type.is_unsigned else -half
    high = half - 1 if type.is_signed or type == types.INDEX else 2 * half - 1
    if not low <= value <= high:
        raise fault("invalid-literal", f"{text} does not fit {type}: {low} to {high}", span)
    return attributes.int_attr(value, type)


def enum_value(enum: Enum, parts: list[Part]) -> EnumAttr:
    cases = {keyword(part, f"case of `#{enum.name}`", enum.cases) for part in parts}
    return EnumAttr(enum, ",".join(case for case in enum.cases if case in cases))


def _angled_enum(given: Parameters) -> Attr:
    enum, parts = ENUMS[given.name[1:]], [given.next("a value")]
    while enum.style == "flags" and given.left:
        parts.append(given.next(""))
    return enum_value(enum, parts)


def _bare_enum(given: Parameters) -> Attr:
    """Reads `#pto<cmp lt>`, and `#pto<pipe<PIPE_V>>`, which MLIR takes for `#pto.pipe<PIPE_V>`."""
    part = given.next("a name and a value")
    name, value = unkeyed(part)
    if name is None and len(children(part)) == 2:
        return enum_value(_pto_enum(children(part)[0], "angled"), children(part)[1:])
    return enum_value(_pto_enum(name or part, "bare"), [value])


def _pto_enum(name: Part, style: str) -> Enum:
    fitting = [
        full[4:] for full, enum in ENUMS.items() if full[:4] == "pto." and enum.style == style
    ]
    return ENUMS[f"pto.{keyword(name, 'attribute that is written this way', fitting)}"]


def _dense_array(given: Parameters) -> Attr:
    name, first = unkeyed(given.next("an element type"))
    element = types.scalar(keyword(name or first, "element type", types.SCALAR_NAMES))
    parts, given.left = [first, *given.left] if name else given.left, []
    return attributes.DenseArrayAttr(element, tuple(number_value(p, element).value for p in parts))


def _strided(given: Parameters) -> Attr:
    strides = tuple(map(extent, children(given.next("strides"))))
    return attributes.StridedLayout(strides, extent(given.keyed("offset")) if given.left else 0)


def _epilogue(given: Parameters) -> Attr:
    cases = (keyword(given.keyed(key), key, choices) for key, choices in EPILOGUE_CASES.items())
    return attributes.AccPushEpilogue(*cases)


VMI_LAYOUT_OPTIONS = {
    "contiguous": ["lane_stride"],
    "deinterleaved": ["lane_stride"],
    "block_deinterleaved": [],
    "num_groups": ["slots", "lane_stride"],
}


def _vmi_layout(given: Parameters) -> Attr:
    name, value = unkeyed(given.next("a kind"))
    kind = keyword(name or value, "VMI layout", VMI_LAYOUT_OPTIONS)
    if (kind == "contiguous") != (name is None):
        raise given.refuse("is `contiguous`, or another kind followed by `= N`")
    options = {key: number(part) for key, part in given.any_keyed(VMI_LAYOUT_OPTIONS[kind])}
    layout = VmiLayout(kind, number(value) if name else 1, **options)
    if kind.endswith("deinterleaved") and layout.factor not in (2, 4):
        raise given.refuse(f"deinterleaves by 2 or 4, not by {layout.factor}", value)
    if layout.factor < 1 or layout.lane_stride < 1 or layout.slots < 0:
        raise given.refuse("takes only positive numbers")
    return layout


ATTRIBUTE_READERS: dict[str, Callable[[Parameters], Attr]] = {
    f"#{name}": _angled_enum for name, enum in ENUMS.items() if enum.style in ("angled", "flags")
}
ATTRIBUTE_READERS |= {
    "#pto": _bare_enum,
    "#pto.acc_push_epilogue": _epilogue,
    "#pto.conv_tile_config": read_conv_config,
    "#pto.vmi.layout": _vmi_layout,
    "array": _dense_array,
    "strided": _strided,
}
