"""Conversions between the types of scalars."""

from collections.abc import Mapping

from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import Kind
from compiler.dialect.properties import Property, enum
from compiler.dialect.rules import when
from compiler.dialect.scalar.signatures import (
    FIXED_WIDTH,
    FLOATS,
    INTEGERS,
    OVERFLOW,
    SCALAR,
    SIGNEDNESS,
    clauses,
    is_unsigned,
    standard,
)
from compiler.dialect.site import Site
from compiler.dialect.spec import Counterpart, CounterpartChoice, Family
from compiler.dialect.standard.arith import NARROWER, ONE_INDEX, WIDER, casts, same_shape
from compiler.dialect.types import Scalar, VectorType, element_of
from compiler.dialect.vpto.simt.conversions import (
    ROUNDING_MODES,
    instruction_exists,
    rounding_letter,
)
from compiler.dialect.vpto.simt.threads import runs_per_thread

_ROLES = {"src": "input", "dst": "result"}
_ANY_FLOATS = Kind(
    "a float",
    lambda type: (
        FLOATS.accepts(type)
        or (isinstance(type, Scalar | VectorType) and element_of(type).is_low_precision)
    ),
)


def _is_low_precision(op: OpLike) -> bool:
    return op.element("src").is_low_precision or op.element("dst").is_low_precision


def saturates(op: OpLike) -> bool:
    return bool(op.attr("saturation") == "sat")


def has_controls(op: OpLike) -> bool:
    """Whether a SIMT thread does this conversion by its own instruction, as for `pto.convert`."""
    can_round = "roundingmode" in op.spec.attributes
    return can_round and (op.has("roundingmode") or saturates(op) or _is_low_precision(op))


def is_plain_arithmetic(op: OpLike) -> bool:
    """Whether `arith` and `math` ops can do this conversion, in one step or several."""
    if _is_low_precision(op):
        return False
    if op.element("dst").is_integer:
        return rounding_letter(op) not in "oh"
    return rounding_letter(op) == "r" and not saturates(op)


def _needs_instruction(op: Site) -> bool:
    return not is_plain_arithmetic(op) or (has_controls(op) and runs_per_thread(op))


def _by_sign(signed: str, unsigned: str) -> CounterpartChoice:
    return lambda op: standard(op, f"arith.{unsigned if is_unsigned(op) else signed}", _ROLES)


def _as_instruction(op: OpLike) -> Counterpart:
    controls = {"rounding": rounding_letter(op), "saturation": op.attr("saturation")}
    return Counterpart("pto.convert", {}, {"roundingmode": None, "fastmath": None, **controls})


def _float_to_float(op: OpLike) -> Counterpart | None:
    have, want = op.element("src").bits, op.element("dst").bits
    if not is_plain_arithmetic(op) or have == want:
        return _as_instruction(op)
    name = "arith.extf" if have < want else "arith.truncf"
    return standard(op, name, _ROLES, fastmath=op.attr("fastmath"))


def _float_to_integer(op: OpLike) -> Counterpart | None:
    truncates = is_plain_arithmetic(op) and op.attr("roundingmode") in (None, "toward_zero")
    if truncates and not saturates(op):
        return _by_sign("fptosi", "fptoui")(op)
    return _as_instruction(op)


def _integer_to_float(op: OpLike) -> Counterpart | None:
    return _by_sign("sitofp", "uitofp")(op) if is_plain_arithmetic(op) else _as_instruction(op)


def _cast(source: Kind, result: Kind, attributes: Mapping[str, Property], text: str = "") -> Family:
    return SCALAR.family(
        "Scalar conversions in any code",
        operands={"src": source},
        results={"dst": result},
        attributes=attributes,
        syntax=f"$src {text or clauses(attributes)}{{attrs}} : !src -> !dst",
    )


_SAME_SHAPE = same_shape("src dst")
_cast(FIXED_WIDTH, FIXED_WIDTH, SIGNEDNESS).op(
    "exti",
    "Widens an integer, copying its sign or filling with zeros.",
    rules=[_SAME_SHAPE, casts("src", "dst", *WIDER)],
    counterpart=_by_sign("extsi", "extui"),
)
_cast(FIXED_WIDTH, FIXED_WIDTH, OVERFLOW).op(
    "trunci",
    "Keeps the low bits of an integer.",
    rules=[_SAME_SHAPE, casts("src", "dst", *NARROWER)],
    counterpart=lambda op: standard(op, "arith.trunci", _ROLES),
)
_cast(INTEGERS, INTEGERS, SIGNEDNESS).op(
    "index_cast",
    "Casts to or from index, copying the sign or filling with zeros.",
    rules=[_SAME_SHAPE, casts("src", "dst", *ONE_INDEX)],
    counterpart=_by_sign("index_cast", "index_castui"),
)

_CONTROLS = {
    "roundingmode": enum(enums.FLOAT_ROUNDING).optional,
    "saturation": enum(enums.SATURATION).defaults_to("nosat"),
}
_LETTERS = "|".join(f"{letter}@roundingmode={mode}" for letter, mode in ROUNDING_MODES.items())
_ROUND, _SATURATE = f"[? round([={_LETTERS}|$roundingmode:bare=]) ?] ", "[? $saturation:bare ?] "
_CAN_BE_DONE = when(_needs_instruction, instruction_exists, otherwise=[_SAME_SHAPE])
_WITH_SIGN = SIGNEDNESS | _CONTROLS, clauses(SIGNEDNESS) + _ROUND + _SATURATE
_MAYBE_FAST = {"fastmath": enum(enums.PTO_FAST_MATH).optional}

_cast(_ANY_FLOATS, FIXED_WIDTH, *_WITH_SIGN).op(
    "ftoi",
    "Turns a float into an integer: towards zero, unless `round` or `sat` is given. With `sat`, "
    "it rounds to the nearest by default, and stops at the ends of the integer's range.",
    rules=[_CAN_BE_DONE],
    counterpart=_float_to_integer,
)
_cast(FIXED_WIDTH, _ANY_FLOATS, *_WITH_SIGN).op(
    "itof",
    "Turns an integer into a float: the nearest, unless `round` says otherwise.",
    rules=[_CAN_BE_DONE],
    counterpart=_integer_to_float,
)
_cast(
    _ANY_FLOATS, _ANY_FLOATS, _CONTROLS | _MAYBE_FAST, _ROUND + clauses(_MAYBE_FAST) + _SATURATE
).op(
    "ftof",
    "Turns a float, or a packed pair, into another format: the nearest, unless `round` says "
    "otherwise.",
    rules=[casts("src", "dst", "another format", lambda a, b: a != b), _CAN_BE_DONE],
    counterpart=_float_to_float,
)
