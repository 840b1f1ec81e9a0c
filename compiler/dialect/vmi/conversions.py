"""Conversions between element types, and reinterpreting bits."""

from collections.abc import Callable
from operator import gt, le, lt
from typing import NamedTuple

from compiler.dialect.kinds import VMI_VECTOR
from compiler.dialect.properties import choice
from compiler.dialect.rules import (
    FP4,
    Elements,
    describe,
    element_types,
    same_element,
    same_lanes,
    when,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.types import BF16, F16, Scalar
from compiler.dialect.vmi.rules import (
    BF16X2,
    INTEGERS,
    PMODE,
    SIGNED,
    UNSIGNED,
    floating,
    is_floating,
    same_layout,
)
from compiler.dialect.vmi.signatures import PURE, taking
from compiler.versions import added_in
from compiler.wording import in_bytes, one_of


class _Modes(NamedTuple):
    """How a conversion may round, and whether it must say if it saturates."""

    roundings: str = ""  # one letter each
    saturates: bool = False


_EXACT = _Modes()
_TO_NEAREST_OR_DIRECTED = "RAFCZ"
_PACKED = Elements("fp4 !pto.hif8x2 !pto.bf16x2")
_INTEGERS_FROM = {
    "f32": Elements("si16 si32"),
    "f16": Elements("int8 si16 si32"),
    "bf16": Elements("si32"),
}


def _modes_of(source: Scalar, result: Scalar) -> _Modes | str:
    """The modes of the conversion between two element types, or why there is none."""
    if source in FP4 and result == BF16X2:
        return _EXACT
    if source == BF16X2 and result in FP4:
        return _Modes(_TO_NEAREST_OR_DIRECTED)
    if is_floating(source) and is_floating(result):
        if source in _PACKED or result in _PACKED:
            return "of the packed types, only bf16x2 and fp4 convert, into each other"
        if source.bits == result.bits and (source, result) != (BF16, F16):
            return "between floats of one width, only bf16 converts to f16"
        return _EXACT if source.bits < result.bits else _Modes("RAHZ", saturates=True)
    if is_floating(source):
        if source.text not in _INTEGERS_FROM:
            return f"only {one_of(_INTEGERS_FROM, 'and')} convert to integers"
        if result not in _INTEGERS_FROM[source.text]:
            return f"among the integers, {source} converts to {_INTEGERS_FROM[source.text]}"
        return _Modes(_TO_NEAREST_OR_DIRECTED, saturates=(source, result.bits) != (F16, 32))
    if result == BF16X2:
        return "only fp4 converts to bf16x2"
    if is_floating(result):
        return _EXACT if source.is_signed else f"only signed integers, such as si{source.bits}, do"
    if source.bits == result.bits:
        return "they have one width, so use `pto.vmi.vinterpret_cast`"
    return _Modes(saturates=source.bits > result.bits)


def _modes_suit_the_types(op: Site) -> Faults:
    source, result = op.element("source"), op.element("result")
    modes, conversion = _modes_of(source, result), f"converting {source} to {result}"
    if isinstance(modes, str):
        yield Fault("element-type", f"{source} does not convert to {result}: {modes}", "result")
        return
    rounding = op.attr("rounding") if "rounding" in op.spec.attributes else None
    if rounding and rounding not in modes.roundings:
        accepted = one_of(f'"{mode}"' for mode in modes.roundings) if modes.roundings else "none"
        message = f'`rounding` is "{rounding}", but {conversion} takes {accepted}'
        yield Fault("attribute-value", message, "rounding")
    elif modes.saturates and not op.has("saturate"):
        message = f'{conversion} can overflow, so it needs `saturate = "SAT"` or `"NOSAT"`'
        yield Fault("missing-attribute", message)
    elif op.has("saturate") and not modes.saturates:
        yield Fault("attribute-value", f"{conversion} takes no `saturate`", "saturate")


def _can_saturate(op: Site) -> Faults:
    pair = op.element("source").text, op.element("result").text
    if pair == ("si32", "si8") and op.attr("saturate") == "SAT":
        message = 'the hardware cannot saturate from si32 to si8; use "NOSAT", or go through si16'
        yield Fault("attribute-value", message, "saturate")


def _width(wanted: str, compare: Callable[[int, int], bool]) -> Rule:
    """How the width of the result's elements compares with that of the source's."""

    def rule(op: Site) -> Faults:
        source, result = op.element("source"), op.element("result")
        if not compare(result.bits, source.bits):
            message = f"the result holds {result}, but `{op.name}` needs a type {wanted} {source}"
            yield Fault("element-type", message, "result")

    return rule


def _same_size(op: Site) -> Faults:
    source, result = (op.lanes(name) * op.element(name).bytes for name in ("source", "result"))
    if source != result:
        message = (
            f"the result takes {in_bytes(result)}, but {describe('source', op['source'])} takes "
            f"{in_bytes(source)}; they must be the same"
        )
        yield Fault("lane-count", message, "result")


CASTS = taking(PURE, source=VMI_VECTOR).family("Conversions")
BIT_CASTS = CASTS.family(rules=[_same_size, same_layout("source result")])
BIT_CASTS.op("vinterpret_cast", "Reads the bits of a vector as another element type.")
BIT_CASTS.op("bitcast", "Reads the bits of a vector as another element type.")


def _halves(whole: str) -> list[Rule]:
    def widths(op: Site) -> Faults:
        wide, half = op.element(whole), op.element("low")
        if wide.bits != 2 * half.bits:
            message = f"{describe('low', op['low'])} holds {half}, which is not half as wide as"
            yield Fault("element-type", f"{message} {wide}", "low")

    all_three = f"{whole} low high"
    return [same_element("low high"), widths, same_lanes(all_three), same_layout(all_three)]


HALVES = PURE.family("Conversions", lifetime=added_in("0.65"))
taking(HALVES.family(results={"low": VMI_VECTOR, "high": VMI_VECTOR}), source=VMI_VECTOR).op(
    "vunzip", "Splits the bits of each lane into a low and a high half.", rules=_halves("source")
)
taking(HALVES, low=VMI_VECTOR, high=VMI_VECTOR).op(
    "vzip", "Joins a low and a high half into the bits of each lane.", rules=_halves("result")
)

CONVERSIONS = CASTS.family(rules=[same_lanes("source result")])
SATURATING = CONVERSIONS.family(attributes={"saturate": choice("SAT NOSAT").optional})
ROUNDING = SATURATING.family(attributes={"rounding": choice("R A F C Z H").optional})
_WIDENS = _width("wider than", gt)

ROUNDING.op(
    "vcvt",
    "Converts each lane to the result's element type, rounding and saturating as it is told.",
    attributes=PMODE,
    rules=[_modes_suit_the_types, _can_saturate],
)
ROUNDING.op(
    "truncf",
    "Rounds each lane to a narrower float, or from bf16 to f16.",
    rules=[floating("source result"), _width("no wider than", le), _modes_suit_the_types],
)
ROUNDING.op(
    "fptosi",
    "Rounds each float lane to a signed integer.",
    rules=[element_types("result", SIGNED), floating("source"), _modes_suit_the_types],
)
ROUNDING.op(
    "fptoui",
    "Rounds each f16 lane to an unsigned byte.",
    rules=[
        element_types("source", "f16"),
        element_types("result", "i8 ui8"),
        _modes_suit_the_types,
    ],
)
SATURATING.op(
    "trunci",
    "Narrows each integer lane, clamping it or dropping its high bits as `saturate` says.",
    rules=[
        element_types("source result", INTEGERS),
        _width("narrower than", lt),
        _modes_suit_the_types,
    ],
)
CONVERSIONS.op(
    "extf",
    "Widens each float lane.",
    rules=[
        floating("source result"),
        _WIDENS,
        when(lambda op: op.element("result") == BF16X2, element_types("source", "fp4")),
    ],
)
CONVERSIONS.op(
    "extsi",
    "Widens each signed lane, keeping its sign.",
    rules=[element_types("source result", SIGNED), _WIDENS],
)
CONVERSIONS.op(
    "extui",
    "Widens each unsigned lane with zeros.",
    rules=[element_types("source result", UNSIGNED), _WIDENS],
)
CONVERSIONS.op(
    "sitofp",
    "Converts each si32 lane to f32.",
    rules=[element_types("source", "si32"), element_types("result", "f32")],
)
