"""Replaces each scalar `pto` op by its counterpart, or by a few standard ops where it has none.

This runs before the lints, the passes and the simulator, which so need know only the standard ops.
What stays is a conversion that needs the instruction of a SIMT thread.
"""

from collections.abc import Callable, Sequence

from compiler.analysis.cores import runs_in_threads
from compiler.dialect.builder import Builder
from compiler.dialect.fields import types_of
from compiler.dialect.ir import Op, Value, named
from compiler.dialect.registry import lookup
from compiler.dialect.scalar.conversions import has_controls, is_plain_arithmetic, saturates
from compiler.dialect.scalar.signatures import is_unsigned
from compiler.dialect.spec import Counterpart
from compiler.dialect.standard.func import CAST
from compiler.dialect.types import F32, Type, element_of
from compiler.dialect.vpto.instructions import signless
from compiler.dialect.vpto.simt.conversions import rounding_letter
from compiler.pipeline.shared.scalars.division import precise_quotient
from compiler.pipeline.shared.scalars.formulas import Formulas, holding

_TO_WHOLE = {"r": "math.roundeven", "a": "math.round", "f": "math.floor", "c": "math.ceil"}


def lower(op: Op) -> None:
    if has_controls(op) and (
        any(map(runs_in_threads, op.ancestors())) or not is_plain_arithmetic(op)
    ):
        return
    counterpart = op.counterpart()
    if counterpart and _is_standard(counterpart):
        results = as_counterpart(op, counterpart)
    else:
        results = [_EXPANSIONS[op.name](Formulas.before(op), op)]
    for new, old in zip(results, op.results, strict=True):
        named(new, new.name_hint or old.name_hint)
    op.replace_with(*results)


def _is_standard(counterpart: Counterpart) -> bool:
    spec = lookup(counterpart.name)
    return spec is not None and spec.level == "standard"


def as_counterpart(op: Op, counterpart: Counterpart) -> Sequence[Value]:
    operands = {role: op.all(role) for role in op.spec.operands}
    results = {role: types_of(op.all(role)) for role in op.spec.results}
    parts = {counterpart.roles.get(role, role): part for role, part in (operands | results).items()}
    attributes: dict[str, object] = {name: op.attributes.get(name) for name in op.spec.attributes}
    attributes.update(counterpart.attributes)
    new = Builder.before(op).op(counterpart.name, **parts, **attributes)
    new.attributes.update({n: a for n, a in op.attributes.items() if n not in op.spec.attributes})
    return list(new.results)


def _negate(f: Formulas, op: Op) -> Value:
    zero = f.number(0, op.result.type)
    return f.value("arith.subi", zero, op["value"], overflowFlags=op.attr("overflowFlags"))


def _divide(f: Formulas, op: Op) -> Value:
    lhs, rhs, element = op["lhs"], op["rhs"], op.element("result")
    if element.bits not in (16, 32) or element.text == "tf32":
        raise op.unsupported(f"of {element} with the precision `{op.attr('precisionType')}`")
    if element == F32:
        return precise_quotient(f, lhs, rhs)
    return f.cast("truncf", precise_quotient(f, f.widened(lhs), f.widened(rhs)), element)


def _change_format(f: Formulas, op: Op) -> Value:
    """Converts between f16 and bf16, which have one width, by way of f32."""
    return f.cast("truncf", f.widened(op["src"]), op.element("dst"))


def _round_to_integer(f: Formulas, op: Op) -> Value:
    whole, element = f.widened(op["src"]), op.element("dst")
    if name := _TO_WHOLE.get(rounding_letter(op)):
        whole = f.value(name, whole)
    cast = "fptoui" if is_unsigned(op) else "fptosi"
    if not saturates(op):
        return f.cast(cast, whole, element)
    least = 0 if is_unsigned(op) else -(2 ** (element.bits - 1))
    beyond = least + 2**element.bits
    # Both bounds are exact as floats. The cast must not see a NaN, or what is out of range.
    is_low, is_high = f.compare(whole, "olt", least), f.compare(whole, "oge", beyond)
    fits = f.arith("andi", f.compare(whole, "oge", least), f.compare(whole, "olt", beyond))
    converted = f.cast(cast, f.choose(fits, whole, 0), element)
    return f.choose(is_high, beyond - 1, f.choose(is_low, least, converted))


def _reinterpret(f: Formulas, op: Op) -> Value:
    """`arith.bitcast` takes only signless integers."""

    def without_sign(type: Type) -> Type:
        element = element_of(type)
        return holding(type, signless(element.bits)) if element.is_integer else type

    value = op["src"]
    steps = (CAST, without_sign(value.type)), ("arith.bitcast", without_sign(op.result.type))
    for name, type in (*steps, (CAST, op.result.type)):
        if value.type != type:
            value = f.value(name, value, **{"outputs" if name == CAST else "result": type})
    return value


_EXPANSIONS: dict[str, Callable[[Formulas, Op], Value]] = {
    "pto.negi": _negate,
    "pto.absi": lambda _, op: op["value"],  # of an unsigned integer
    "pto.divf": _divide,
    "pto.ftof": _change_format,
    "pto.ftoi": _round_to_integer,
    "pto.bitcast": _reinterpret,
}
