"""Constants, arithmetic, comparisons and selection."""

from collections.abc import Mapping

from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.algebra import Laws
from compiler.dialect.interfaces.flow import Select
from compiler.dialect.kinds import Kind, exactly
from compiler.dialect.properties import Property, enum
from compiler.dialect.rules import attribute_in, changed_in, of_kind, same_type
from compiler.dialect.scalar.signatures import (
    BEFORE_SCALAR_OPS,
    BOOLS,
    FAST_MATH,
    FIXED_WIDTH,
    FLOATS,
    INTEGERS,
    NUMBERS,
    OVERFLOW,
    SCALAR,
    SIGNEDNESS,
    WITH_SCALAR_OPS,
    clauses,
    is_unsigned,
    standard,
)
from compiler.dialect.spec import Counterpart, CounterpartChoice, Family, dated, type_of
from compiler.dialect.standard.arith import CONSTANT, SELECT, flags_like, same_shape
from compiler.dialect.types import BF16, F16, F32, VectorType
from compiler.versions import ALWAYS, added_in

ARITHMETIC = SCALAR.family("Scalar arithmetic in any code")
_RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")


def _becomes(name: str, if_unsigned: str | None = None) -> CounterpartChoice:
    def counterpart(op: OpLike) -> Counterpart:
        flags = {flag: op.attr(flag) for flag in (*OVERFLOW, *FAST_MATH)}
        chosen = if_unsigned if if_unsigned and is_unsigned(op) else name
        return standard(op, chosen, {"value": "operand"}, **flags)

    return counterpart


def _uniform(kind: Kind, operands: str, attributes: Mapping[str, Property]) -> Family:
    """Operands and result have one type."""
    names = operands.split()
    values, shared_type = ", ".join(f"${name}" for name in names), "=".join(names)
    return ARITHMETIC.family(
        operands=dict.fromkeys(names, kind),
        results={"result": kind},
        attributes=attributes,
        syntax=f"{values} {clauses(attributes)}{{attrs}} : !{shared_type}=result",
        infer=type_of(names[0]),
        rules=[same_type(f"{operands} result")],
    )


def _declare(family: Family, *ops: tuple[str, str, str]) -> None:
    """Each is a name, its `arith` op (the signed and the unsigned one, if they differ), a doc."""
    for name, counterparts, doc in ops:
        family.op(name, doc, counterpart=_becomes(*(f"arith.{c}" for c in counterparts.split())))


ARITHMETIC.op(
    "constant",
    "A constant number, or vector of numbers.",
    results={"result": NUMBERS},
    attributes=CONSTANT.attributes,
    syntax=CONSTANT.syntax,
    infer=lambda _, attributes: [attributes["value"].type],  # type: ignore[attr-defined]
    rules=CONSTANT.rules,
    counterpart=Counterpart("arith.constant"),
)

_declare(
    _uniform(INTEGERS, "lhs rhs", OVERFLOW),
    ("addi", "addi", "Adds integers, wrapping around."),
    ("subi", "subi", "Subtracts integers, wrapping around."),
    ("muli", "muli", "Multiplies integers, wrapping around."),
)
_declare(
    _uniform(INTEGERS, "lhs rhs", SIGNEDNESS).family(facts=[Laws(divides=True)]),
    ("divi", "divsi divui", "Divides integers, rounding towards zero."),
    ("floordiv", "floordivsi divui", "Divides integers, rounding down."),
    ("ceildiv", "ceildivsi ceildivui", "Divides integers, rounding up."),
    ("remi", "remsi remui", "The remainder of a division; if signed, it has the sign of lhs."),
)
_declare(
    _uniform(INTEGERS, "lhs rhs", SIGNEDNESS),
    ("maxi", "maxsi maxui", "The greater of two integers."),
    ("mini", "minsi minui", "The lesser of two integers."),
)
_declare(
    _uniform(INTEGERS, "lhs rhs", {}),
    ("and", "andi", "Bitwise and."),
    ("or", "ori", "Bitwise or."),
    ("xor", "xori", "Bitwise exclusive or."),
)
_declare(_uniform(FIXED_WIDTH, "lhs rhs", OVERFLOW), ("shl", "shli", "Shifts bits to the left."))
_declare(
    _uniform(FIXED_WIDTH, "lhs rhs", SIGNEDNESS),
    ("shr", "shrsi shrui", "Shifts bits to the right; if signed, it copies the sign."),
)
_uniform(INTEGERS, "value", OVERFLOW).op("negi", "Subtracts an integer from zero, wrapping around.")
_uniform(INTEGERS, "value", SIGNEDNESS).op(
    "absi",
    "The magnitude of an integer; if unsigned, the integer itself.",
    counterpart=lambda op: None if is_unsigned(op) else _becomes("math.absi")(op),
)

_FLOAT_PAIR = _uniform(FLOATS, "lhs rhs", FAST_MATH)
_declare(
    _FLOAT_PAIR,
    ("addf", "addf", "Adds floats."),
    ("subf", "subf", "Subtracts floats."),
    ("mulf", "mulf", "Multiplies floats."),
    ("remf", "remf", "The remainder of a float division; it has the sign of lhs."),
    ("maximum", "maximumf", "The greater of two floats; NaN if either is."),
    ("minimum", "minimumf", "The lesser of two floats; NaN if either is."),
    ("maxf", "maxnumf", "The greater of two floats; NaN only if both are."),
    ("minf", "minnumf", "The lesser of two floats; NaN only if both are."),
)
_PRECISION = enum(enums.DIV_PRECISION).defaults_to("default", implied=True)
_FLOAT_PAIR.op(
    "divf",
    "Divides floats, as exactly as `precisionType` asks.",
    attributes={"precisionType": _PRECISION.during(added_in("0.65"))},
    counterpart=lambda op: (
        None if enums.is_refined(op.attr("precisionType")) else _becomes("arith.divf")(op)
    ),
)
_declare(_uniform(FLOATS, "value", FAST_MATH), ("negf", "negf", "Flips the sign of a float."))

_SIMT_FLOATS = exactly(F16, F32, VectorType((2,), F16), VectorType((2,), BF16))
_uniform(FLOATS, "value", {}).op(
    "absf",
    "The magnitude of a float.",
    syntax=[
        dated(BEFORE_SCALAR_OPS, "$value {attrs} : !value -> !result"),
        dated(WITH_SCALAR_OPS, "$value {attrs} : !value=result"),
    ],
    rules=[changed_in("0.64", old=[of_kind("value", _SIMT_FLOATS)])],
    lifetime=ALWAYS,
    counterpart=_becomes("math.absf"),
)

_WIDE = ARITHMETIC.family(operands={"lhs": INTEGERS, "rhs": INTEGERS})
_WIDE.op(
    "mul_extended",
    "Multiplies integers, and gives both halves of the product.",
    results={"low": INTEGERS, "high": INTEGERS},
    attributes=SIGNEDNESS,
    syntax="$lhs, $rhs $signedness:bare {attrs} : !lhs=rhs=low=high",
    infer=type_of("lhs", 2),
    rules=[same_type("lhs rhs low high")],
    counterpart=_becomes("arith.mulsi_extended", "arith.mului_extended"),
)
_WIDE.op(
    "addui_extended",
    "Adds unsigned integers, and gives the carry too.",
    results={"sum": INTEGERS, "overflow": BOOLS},
    syntax="$lhs, $rhs {attrs} : !lhs=rhs=sum, !overflow",
    rules=[same_type("lhs rhs sum"), same_shape("lhs overflow")],
    counterpart=Counterpart("arith.addui_extended"),
)


def _integer_comparison(op: OpLike) -> Counterpart:
    relation = op.attr("predicate")
    sign = "" if relation in ("eq", "ne") else "u" if is_unsigned(op) else "s"
    return standard(op, "arith.cmpi", {}, predicate=sign + relation)


def _float_comparison(op: OpLike) -> Counterpart:
    relation = op.attr("predicate")
    predicate = f"o{relation}" if relation in _RELATIONS else relation
    return standard(op, "arith.cmpf", {}, predicate=predicate, fastmath=op.attr("fastmath"))


def _comparison(kind: Kind, attributes: Mapping[str, Property]) -> Family:
    return ARITHMETIC.family(
        operands={"lhs": kind, "rhs": kind},
        results={"result": BOOLS},
        attributes={"predicate": enum(enums.SCALAR_PREDICATE), **attributes},
        syntax=f"$predicate:bare $lhs, $rhs {clauses(attributes)}{{attrs}} : !lhs=rhs",
        infer=flags_like,
        rules=[same_type("lhs rhs"), same_shape("lhs result")],
    )


_comparison(INTEGERS, SIGNEDNESS).op(
    "cmpi",
    "Compares integers.",
    rules=[attribute_in("predicate", _RELATIONS)],
    counterpart=_integer_comparison,
)
_comparison(FLOATS, FAST_MATH).op(
    "cmpf",
    "Compares floats. Of a NaN, only `true` and the predicates that start with `u` hold.",
    counterpart=_float_comparison,
)
ARITHMETIC.op(
    "select",
    "Picks the first value if the condition holds, and otherwise the second.",
    flow=Select(),
    operands={"condition": BOOLS, "true_value": NUMBERS, "false_value": NUMBERS},
    results={"result": NUMBERS},
    syntax=SELECT.syntax,
    infer=type_of("true_value"),
    rules=SELECT.rules,
    counterpart=Counterpart("arith.select"),
)
