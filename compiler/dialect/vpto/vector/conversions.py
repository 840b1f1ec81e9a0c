"""Conversions between the element types of vector registers."""

from functools import cache
from typing import NamedTuple

from compiler.dialect.attributes import StringAttr
from compiler.dialect.kinds import F32, MASK, REGISTER
from compiler.dialect.properties import Property, choice
from compiler.dialect.rules import FP4, element_types, elements_where, same_type
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.types import Scalar
from compiler.dialect.vpto.instructions import LaneUse
from compiler.dialect.vpto.vector import costs
from compiler.dialect.vpto.vector.rules import ONE_REGISTER, mask_fits, mask_of
from compiler.wording import one_of

_ANY_ROUNDING = "R A F C Z O H"


class _Row(NamedTuple):
    """Conversions that exist, the ways in which they may round, and whether they can overflow."""

    sources: str
    targets: str
    rounding: str = ""
    saturates: bool = False


_CONVERSIONS = (
    _Row("f32", "f16 bf16 i16 i32 i64", _ANY_ROUNDING, saturates=True),
    _Row("f32", "fp8", "R A H Z", saturates=True),
    _Row("f32 f16", "hif8", "A H", saturates=True),
    _Row("f16 bf16", "fp8", "R A F C Z", saturates=True),
    _Row("f16", "i8 ui8 i16", _ANY_ROUNDING, saturates=True),
    _Row("f16", "i32", _ANY_ROUNDING),
    _Row("bf16", "f16 i32", _ANY_ROUNDING, saturates=True),
    _Row("bf16", "fp4", "R A F C Z"),
    _Row("f16 bf16 fp8 hif8 i16", "f32"),
    _Row("fp4", "bf16"),
    _Row("i8", "f16 i16 i32"),
    _Row("ui8", "f16 ui16 ui32"),
    _Row("i16", "f16", _ANY_ROUNDING),
    _Row("i16", "i32 ui32"),
    _Row("ui16", "ui32"),
    _Row("i16 ui16", "ui8", saturates=True),
    _Row("i32 ui32", "ui8 i16 ui16", saturates=True),
    _Row("i32 i64", "f32", _ANY_ROUNDING),
    _Row("i32", "i64"),
    _Row("i64", "i32", saturates=True),
)


def _format(element: Scalar) -> str:
    """The name that the table gives an element type. Signless integers count as signed."""
    if element.spelling.startswith("f8"):
        return "fp8"
    if element in FP4:
        return "fp4"
    return element.spelling.removeprefix("!pto.").removeprefix("s")


@cache
def _targets(source: Scalar) -> dict[str, _Row]:
    rows = (row for row in _CONVERSIONS if _format(source) in row.sources.split())
    return {target: row for row in rows for target in row.targets.split()}


def conversion_controls(source: Scalar, target: Scalar) -> dict[str, list[str]] | None:
    """The attributes that this `pto.vcvt` needs, with their values; None if it does not exist."""
    row = _targets(source).get(_format(target))
    if row is None:
        return None
    # The narrower side fills one in two, or one in four, of its lanes. An fp4 lane holds a pair.
    narrow, wide = sorted(4 if _format(side) == "fp4" else side.bits for side in (source, target))
    controls = {
        "rnd": row.rounding,
        "sat": "SAT NOSAT" if row.saturates else "",
        "part": {1: "", 2: "EVEN ODD", 4: "P0 P1 P2 P3"}[wide // narrow],
    }
    return {name: values.split() for name, values in controls.items() if values}


def _conversion_exists(op: Site) -> Faults:
    source, target = op.element("input"), op.element("result")
    if not _targets(source):
        yield Fault("element-type", f"`{op.name}` converts {source} to no other type", "input")
    elif _format(target) not in _targets(source):
        message = f"`{op.name}` converts {source} to {one_of(_targets(source))}, not to {target}"
        yield Fault("element-type", message, "result")


# Older spellings, which are read as the short ones.
_LONG_SPELLINGS = {
    **{f"ROUND_{mode}": mode for mode in _ANY_ROUNDING.split()},
    **{f"PART_{part}": part for part in ("EVEN", "ODD", "P0", "P1", "P2", "P3")},
    "RS_ENABLE": "SAT",
    "RS_DISABLE": "NOSAT",
}


def _control(values: str) -> Property:
    control = choice(values)
    synonyms = (pair for pair in _LONG_SPELLINGS.items() if pair[1] in control.choices)
    return control._replace(synonyms=tuple((StringAttr(a), StringAttr(b)) for a, b in synonyms))


def _controls_fit(op: Site) -> Faults:
    source, target = op.element("input"), op.element("result")
    controls = conversion_controls(source, target) or {}
    conversion = f"converting {source} to {target}"
    for name in op.spec.attributes:
        value, accepted = op.attr(name), controls.get(name)
        wanted = one_of(f'"{case}"' for case in accepted or ())
        if value is None and accepted:
            yield Fault("missing-attribute", f"{conversion} needs `{name}`: {wanted}")
        elif value is not None and not accepted:
            yield Fault("attribute-value", f"{conversion} takes no `{name}`", name)
        elif accepted and value not in accepted:
            message = f'`{name}` is "{value}", but {conversion} takes {wanted}'
            yield Fault("attribute-value", message, name)


CONVERSION = ONE_REGISTER.family("Register conversions", facts=[LaneUse.APART])
CONVERSION.op(
    "vcvt",
    "Converts the active lanes to another type; `part` says which of the narrower lanes are used.",
    attributes={
        "rnd": _control(_ANY_ROUNDING)._replace(former_name="round_mode").optional,
        "sat": _control("SAT NOSAT").optional,
        "part": _control("EVEN ODD P0 P1 P2 P3").optional,
    },
    rules=[
        _conversion_exists,
        mask_of(lambda op: min(op.element("input").bits, 32)),
        _controls_fit,
    ],
    cost=costs.CONVERT,
)
CONVERSION.op(
    "vtrc",
    "Rounds each active lane to a whole number, which stays a float.",
    attributes={"round_mode": _control("R A F C Z")},
    syntax="$input, $mask, $round_mode:full/bare {attrs} : !* -> !result",
    rules=[same_type("input result"), element_types("input", "f16 bf16 f32"), mask_fits("input")],
)
CONVERSION.op(
    "vbitcast",
    "Reads a register's bits as another element type.",
    operands={"input": REGISTER},
    syntax="$input {attrs} : !* -> !result",
    cost=costs.RENAME,
)
CONVERSION.op(
    "vmulscvt",
    "Multiplies f32 lanes by a scalar, and converts them into the even or odd f16 lanes.",
    operands={"input": REGISTER, "scalar": F32, "mask": MASK},
    attributes={"rnd": _control("A"), "part": _control("EVEN ODD")},
    syntax="$input, $scalar, $mask, $rnd, $part {attrs} : !* -> !result",
    rules=[element_types("input", "f32"), element_types("result", "f16"), mask_fits("input")],
)

FUSED = CONVERSION.family(
    operands={"lhs": REGISTER, "rhs": REGISTER},
    syntax="$lhs, $rhs {attrs} : !* -> !result",
    rules=[
        same_type("lhs rhs"),
        elements_where(
            "lhs result", "integers or standard floats", lambda e: e.is_integer or e.is_float
        ),
    ],
)
FUSED.op("vaddreluconv", "Adds two registers, replaces negative sums with zero, and converts them.")
FUSED.op("vmulconv", "Multiplies two registers, and converts the products.")
