"""Scalar arithmetic: the `arith` and `math` dialects."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from compiler.dialect import enums, types
from compiler.dialect import properties as p
from compiler.dialect.attributes import DenseAttr, FloatAttr, IntAttr, OpaqueConstant
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces import integers
from compiler.dialect.interfaces.algebra import Laws
from compiler.dialect.interfaces.flow import Select
from compiler.dialect.interfaces.integers import IntegerSemantics, unsigned
from compiler.dialect.kinds import ANY, Kind
from compiler.dialect.routines import ByForm
from compiler.dialect.rules import agree, same_type, when
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import STANDARD_LEVEL, Family, Parts, Trait, type_of
from compiler.dialect.types import Attr, Scalar, TensorType, Type, VectorType, element_of


def _like(description: str, holds: Callable[[Scalar], bool]) -> Kind:
    """A scalar, or a vector or tensor of them."""
    return Kind(
        description,
        lambda type: isinstance(type, Scalar | VectorType | TensorType) and holds(element_of(type)),
    )


INTEGERS = _like("a signless integer or index", lambda s: s.is_signless or s == types.INDEX)
FIXED_WIDTH = _like("a signless integer", lambda s: s.is_signless)
FLOATS = _like("a float", lambda s: s.is_float)
BOOLS = _like("i1", lambda s: s == types.I1)

FAST_MATH = {"fastmath": p.enum(enums.FAST_MATH).defaults_to("none")}
_FAST = "[? fastmath$fastmath ?] "
ARITH = STANDARD_LEVEL.family("Scalar arithmetic", traits=Trait.PURE)


def _uniform(kind: Kind, operands: str, flags: str = "") -> Family:
    """Operands and result have one type."""
    names = operands.split()
    return ARITH.family(
        operands=dict.fromkeys(names, kind),
        results={"result": kind},
        syntax=f"{', '.join(f'${n}' for n in names)} {flags}{{attrs}} : !{'='.join(names)}=result",
        infer=type_of(names[0]),
        rules=[same_type(f"{operands} result")],
    )


def _bits(op: OpLike) -> int:
    return op.element("result").bits


_SEMANTICS: dict[str, ByForm[IntegerSemantics | None]] = {
    "addi": integers.ADD,
    "subi": integers.SUBTRACT,
    "muli": integers.MULTIPLY,
    "divsi": integers.DIVIDE,
    "divui": unsigned(integers.DIVIDE),
    "ceildivsi": integers.CEIL_DIVIDE,
    "ceildivui": unsigned(integers.CEIL_DIVIDE),
    "floordivsi": integers.FLOOR_DIVIDE,
    "remsi": integers.REMAINDER,
    "remui": unsigned(integers.REMAINDER),
    "andi": integers.AND,
    "ori": integers.OR,
    "xori": integers.XOR,
    "shli": lambda op: integers.shift_left(_bits(op)),
    "shrsi": lambda op: integers.shift_right(_bits(op)),
    "shrui": lambda op: unsigned(integers.shift_right(_bits(op))),
    "maxsi": integers.MAXIMUM,
    "maxui": unsigned(integers.MAXIMUM),
    "minsi": integers.MINIMUM,
    "minui": unsigned(integers.MINIMUM),
    **dict.fromkeys(["extsi", "trunci", "index_cast"], integers.CAST),
    **dict.fromkeys(["extui", "index_castui"], unsigned(integers.CAST)),
}
_EXTREMUM = Laws(commutes=True, is_idempotent=True)
_LAWS = {
    "addi": Laws(commutes=True, regroups=True, neutral=0),
    "subi": Laws(neutral=0, cancels=True, undoes=integers.ADD),
    "muli": Laws(commutes=True, regroups=True, neutral=1, absorbing=(0, 0)),
    **dict.fromkeys(
        ["divsi", "divui", "ceildivsi", "ceildivui", "floordivsi"], Laws(neutral=1, divides=True)
    ),
    **dict.fromkeys(["remsi", "remui"], Laws(absorbing=(1, 0), divides=True)),
    "andi": replace(_EXTREMUM, neutral=-1, absorbing=(0, 0)),
    "ori": replace(_EXTREMUM, neutral=0, absorbing=(-1, -1)),
    "xori": Laws(commutes=True, neutral=0, cancels=True),
    **dict.fromkeys(["shli", "shrsi", "shrui"], Laws(neutral=0)),
    **dict.fromkeys(["maxsi", "minsi"], _EXTREMUM),
    "maxui": replace(_EXTREMUM, neutral=0),
    "minui": replace(_EXTREMUM, neutral=-1),
    **dict.fromkeys(["extsi", "extui", "trunci", "index_cast", "index_castui"], Laws()),
    # A double holds every exact result of narrower floats closely enough to round it again.
    "addf": Laws(fold_float=operator.add),
    "subf": Laws(fold_float=operator.sub),
    "mulf": Laws(fold_float=operator.mul),
    "divf": Laws(fold_float=lambda lhs, rhs: lhs / rhs if rhs else None),
    "negf": Laws(fold_float=operator.neg),
    "extf": Laws(fold_float=float),
    "sitofp": Laws(fold_float=lambda number: number if abs(number) < 2**53 else None),
}


def _meaning(name: str) -> Parts:
    return {"integer": _SEMANTICS.get(name), "facts": [_LAWS[name]] if name in _LAWS else []}


def _declare(family: Family, dialect: str, docs: Mapping[str, str]) -> None:
    for name, doc in docs.items():
        family.op(f"{dialect}.{name}", doc, **_meaning(name))


def _floats(operands: str) -> Family:
    return _uniform(FLOATS, operands, _FAST).family(attributes=FAST_MATH)


_declare(
    _uniform(INTEGERS, "lhs rhs", "[? overflow$overflowFlags ?] ").family(
        attributes={"overflowFlags": p.enum(enums.OVERFLOW).defaults_to("none")}
    ),
    "arith",
    {
        "addi": "Adds integers, wrapping around.",
        "subi": "Subtracts integers, wrapping around.",
        "muli": "Multiplies integers, wrapping around.",
        "shli": "Shifts bits to the left.",
    },
)
_declare(
    _uniform(INTEGERS, "lhs rhs"),
    "arith",
    {
        "divsi": "Divides signed integers, rounding towards zero.",
        "divui": "Divides unsigned integers.",
        "ceildivsi": "Divides signed integers, rounding up.",
        "ceildivui": "Divides unsigned integers, rounding up.",
        "floordivsi": "Divides signed integers, rounding down.",
        "remsi": "The remainder of a signed division; it has the sign of lhs.",
        "remui": "The remainder of an unsigned division.",
        "andi": "Bitwise and.",
        "ori": "Bitwise or.",
        "xori": "Bitwise exclusive or.",
        "shrsi": "Shifts bits to the right, copying the sign.",
        "shrui": "Shifts bits to the right, filling with zeros.",
        "maxsi": "The greater of two signed integers.",
        "maxui": "The greater of two unsigned integers.",
        "minsi": "The lesser of two signed integers.",
        "minui": "The lesser of two unsigned integers.",
    },
)
_declare(
    _floats("lhs rhs"),
    "arith",
    {
        "addf": "Adds floats.",
        "subf": "Subtracts floats.",
        "mulf": "Multiplies floats.",
        "divf": "Divides floats.",
        "remf": "The remainder of a float division; it has the sign of lhs.",
        "maximumf": "The greater of two floats; NaN if either is.",
        "minimumf": "The lesser of two floats; NaN if either is.",
        "maxnumf": "The greater of two floats; NaN only if both are.",
        "minnumf": "The lesser of two floats; NaN only if both are.",
    },
)
_declare(_floats("operand"), "arith", {"negf": "Flips the sign of a float."})
_declare(
    _floats("operand"),
    "math",
    {
        "absf": "The magnitude of a float.",
        "ceil": "Rounds up to a whole number.",
        "floor": "Rounds down to a whole number.",
        "round": "Rounds to the nearest whole number, halves away from zero.",
        "roundeven": "Rounds to the nearest whole number, halves to the even one.",
        "trunc": "Rounds towards zero to a whole number.",
        "sqrt": "The square root.",
        "rsqrt": "One over the square root.",
        "exp": "Raises e to a power.",
        "exp2": "Raises 2 to a power.",
        "log": "The natural logarithm.",
        "log2": "The logarithm to base 2.",
        "sin": "The sine of an angle in radians.",
        "cos": "The cosine of an angle in radians.",
        "tan": "The tangent of an angle in radians.",
        "sinh": "The hyperbolic sine.",
        "cosh": "The hyperbolic cosine.",
        "tanh": "The hyperbolic tangent.",
        "erf": "The error function.",
    },
)
_floats("lhs rhs").op("math.powf", "Raises lhs to the power rhs.")
_floats("lhs rhs").op("math.copysign", "The magnitude of lhs with the sign of rhs.")
_floats("a b c").op("math.fma", "Computes a * b + c with one rounding.")
_uniform(INTEGERS, "operand").op(
    "math.absi", "The magnitude of a signed integer.", integer=integers.ABSOLUTE
)


def same_shape(names: str) -> Rule:
    return agree(names, "operand-type", "shape", lambda type: list(getattr(type, "shape", ())))


def flags_like(operands: Mapping[str, Sequence[Type]], _: Mapping[str, Attr]) -> list[Type]:
    type = operands["lhs"][0]
    return [replace(type, element=types.I1) if isinstance(type, types.ShapedType) else types.I1]


_COMPARISON = ARITH.family(
    results={"result": BOOLS},
    infer=flags_like,
    rules=[same_type("lhs rhs"), same_shape("lhs result")],
)
_COMPARISON.op(
    "arith.cmpi",
    "Compares integers.",
    integer=lambda op: integers.comparison(op.attr("predicate")),
    facts=[Laws(cancels=True)],
    operands={"lhs": INTEGERS, "rhs": INTEGERS},
    attributes={"predicate": p.enum(enums.INTEGER_PREDICATE)},
    syntax="$predicate:bare/string, $lhs, $rhs {attrs} : !lhs=rhs",
)
_COMPARISON.op(
    "arith.cmpf",
    "Compares floats.",
    operands={"lhs": FLOATS, "rhs": FLOATS},
    attributes={"predicate": p.enum(enums.FLOAT_PREDICATE), **FAST_MATH},
    syntax=f"$predicate:bare/string, $lhs, $rhs {_FAST}{{attrs}} : !lhs=rhs",
)
SELECT = ARITH.op(
    "arith.select",
    "Picks the first value if the condition holds, and otherwise the second.",
    flow=Select(),
    operands={"condition": BOOLS, "true_value": ANY, "false_value": ANY},
    results={"result": ANY},
    syntax=[
        f"$condition, $true_value, $false_value {{attrs}} : {shaped}!true_value=false_value=result"
        for shaped in ("", "!condition, ")
    ],
    infer=type_of("true_value"),
    rules=[
        same_type("true_value false_value result"),
        when(lambda op: op["condition"].type != types.I1, same_shape("result condition")),
    ],
)

_WIDE = ARITH.family(operands={"lhs": INTEGERS, "rhs": INTEGERS})
for _name, _sign in (("mulsi", "signed"), ("mului", "unsigned")):
    _WIDE.op(
        f"arith.{_name}_extended",
        f"Multiplies {_sign} integers, and gives both halves of the product.",
        results={"low": INTEGERS, "high": INTEGERS},
        syntax="$lhs, $rhs {attrs} : !lhs=rhs=low=high",
        infer=type_of("lhs", 2),
        rules=[same_type("lhs rhs low high")],
    )
_WIDE.op(
    "arith.addui_extended",
    "Adds unsigned integers, and gives the carry too.",
    results={"sum": INTEGERS, "overflow": BOOLS},
    syntax="$lhs, $rhs {attrs} : !lhs=rhs=sum, !overflow",
    rules=[same_type("lhs rhs sum"), same_shape("lhs overflow")],
)


_CONSTANTS = (IntAttr, FloatAttr, DenseAttr, OpaqueConstant)


def _constant_fits(op: Site) -> Faults:
    type = op["result"].type
    value = op.attributes["value"]
    if not isinstance(value, _CONSTANTS) or value.type != type:
        yield Fault("operand-type", f"the value is no {type}", "value")
    elif isinstance(type, Scalar) and type.is_integer and not type.is_signless:
        yield Fault("operand-type", f"a constant is signless: i{type.bits}, not {type}", "value")


def constant_semantics(op: OpLike) -> IntegerSemantics | None:
    value = op.attributes["value"]
    return integers.constant(value.value) if isinstance(value, IntAttr) else None


CONSTANT = ARITH.op(
    "arith.constant",
    "A constant.",
    integer=constant_semantics,
    traits=Trait.CONSTANT,
    results={"result": ANY},
    attributes={"value": p.Property("a number", lambda a: isinstance(a, _CONSTANTS))},
    syntax="{attrs} ~typed(value)",
    infer=lambda _, attributes: [attributes["value"].type],  # type: ignore[attr-defined]
    rules=[_constant_fits],
)


def casts(source: str, result: str, wanted: str, holds: Callable[[Scalar, Scalar], bool]) -> Rule:
    """The element types before and after a cast satisfy `holds`, which `wanted` describes."""

    def rule(op: Site) -> Faults:
        if not holds(before := op.element(source), after := op.element(result)):
            message = f"`{op.name}` cannot turn {before} into {after}: it needs {wanted}"
            yield Fault("operand-type", message, result)

    return rule


def _cast(
    name: str,
    doc: str,
    source: Kind,
    result: Kind,
    wanted: str = "",
    holds: Callable[[Scalar, Scalar], bool] = lambda _, __: True,
    attributes: Mapping[str, p.Property] | None = None,
) -> None:
    clauses = {"roundingmode": "[? $roundingmode ?] ", "fastmath": _FAST}
    flags = "".join(clause for key, clause in clauses.items() if key in (attributes or {}))
    ARITH.family(**_meaning(name)).op(
        f"arith.{name}",
        doc,
        operands={"input": source},
        results={"result": result},
        attributes=attributes or {},
        syntax=f"$input {flags}{{attrs}} : !input to !result",
        rules=[same_shape("input result"), casts("input", "result", wanted, holds)],
    )


_Condition = tuple[str, Callable[[Scalar, Scalar], bool]]
WIDER: _Condition = "a wider result", lambda a, b: b.bits > a.bits
NARROWER: _Condition = "a narrower result", lambda a, b: b.bits < a.bits
_SAME_WIDTH: _Condition = "equal widths", lambda a, b: b.bits == a.bits
ONE_INDEX: _Condition = (
    "index on exactly one side",
    lambda a, b: (a == types.INDEX) != (b == types.INDEX),
)
_MAYBE_FAST = {"fastmath": p.enum(enums.FAST_MATH).optional}
_ROUNDED = _MAYBE_FAST | {"roundingmode": p.enum(enums.ARITH_ROUNDING).optional}
BITS = FIXED_WIDTH | FLOATS

_cast("extsi", "Widens an integer, copying its sign.", FIXED_WIDTH, FIXED_WIDTH, *WIDER)
_cast("extui", "Widens an integer with zeros.", FIXED_WIDTH, FIXED_WIDTH, *WIDER)
_cast("trunci", "Keeps the low bits of an integer.", FIXED_WIDTH, FIXED_WIDTH, *NARROWER)
_cast("extf", "Widens a float.", FLOATS, FLOATS, *WIDER, _MAYBE_FAST)
_cast("truncf", "Rounds a float to a narrower one.", FLOATS, FLOATS, *NARROWER, _ROUNDED)
_cast("sitofp", "Turns a signed integer into a float.", FIXED_WIDTH, FLOATS)
_cast("uitofp", "Turns an unsigned integer into a float.", FIXED_WIDTH, FLOATS)
_cast("fptosi", "Turns a float into a signed integer, towards zero.", FLOATS, FIXED_WIDTH)
_cast("fptoui", "Turns a float into an unsigned integer, towards zero.", FLOATS, FIXED_WIDTH)
_cast("index_cast", "Casts to or from index, copying the sign.", INTEGERS, INTEGERS, *ONE_INDEX)
_cast("index_castui", "Casts to or from index, filling with zeros.", INTEGERS, INTEGERS, *ONE_INDEX)
_cast("bitcast", "Reads the same bits as another type.", BITS, BITS, *_SAME_WIDTH)
