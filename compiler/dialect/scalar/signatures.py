"""What the scalar ops share: their kinds, their clauses, and how they name their counterparts."""

from collections.abc import Mapping

from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.integers import IntegerSemantics, comparison
from compiler.dialect.kinds import Kind
from compiler.dialect.properties import enum
from compiler.dialect.registry import lookup
from compiler.dialect.spec import SCALAR_LEVEL, Counterpart, Trait
from compiler.dialect.standard import arith
from compiler.dialect.types import TensorType
from compiler.versions import added_in, removed_in

# This release brought the scalar ops, and dropped the SIMT ops that they replace.
WITH_SCALAR_OPS, BEFORE_SCALAR_OPS = added_in("0.64"), removed_in("0.64")


def _integer_semantics(op: OpLike) -> IntegerSemantics | None:
    """Those of its counterpart. Only the editor asks, since the IR has the counterpart itself."""
    other = op.counterpart()
    declared = spec.integer if other and (spec := lookup(other.name)) else None
    if other and declared and (predicate := other.attributes.get("predicate")):
        return comparison(str(predicate))
    return declared(op) if callable(declared) else declared


SCALAR = SCALAR_LEVEL.family(
    traits=Trait.PURE, lifetime=WITH_SCALAR_OPS, integer=_integer_semantics
)


def _without_tensors(kind: Kind) -> Kind:
    return Kind(kind.description, lambda t: kind.accepts(t) and not isinstance(t, TensorType))


INTEGERS, FIXED_WIDTH, FLOATS, BOOLS = map(
    _without_tensors, (arith.INTEGERS, arith.FIXED_WIDTH, arith.FLOATS, arith.BOOLS)
)
NUMBERS = INTEGERS | FLOATS

SIGNEDNESS = {"signedness": enum(enums.SIGNEDNESS)}
OVERFLOW = {"overflowFlags": enum(enums.PTO_OVERFLOW).defaults_to("none")}
FAST_MATH = {"fastmath": enum(enums.PTO_FAST_MATH).defaults_to("none")}
_CLAUSES = {
    "signedness": "$signedness:bare ",
    "overflowFlags": "[? overflow$overflowFlags ?] ",
    "fastmath": "[? fastmath$fastmath ?] ",
}


def clauses(attributes: Mapping[str, object]) -> str:
    """Syntax: those of these attributes that stand before the dictionary."""
    return "".join(_CLAUSES.get(name, "") for name in attributes)


def is_unsigned(op: OpLike) -> bool:
    return bool(op.attr("signedness") == "unsigned")


def standard(op: OpLike, name: str, roles: Mapping[str, str], **kept: object) -> Counterpart:
    """The standard op `name` in place of `op`. Of the declared attributes it has only `kept`."""
    return Counterpart(name, roles, dict.fromkeys(op.spec.attributes) | kept)
