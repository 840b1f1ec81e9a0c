"""Simplifies scalar arithmetic by the `Laws` that ops declare.

Each function gives the value that replaces an op's result, or None.
"""

import math
from collections.abc import Callable

from compiler.dialect.attributes import wrapped
from compiler.dialect.builder import Builder
from compiler.dialect.fields import scalar_type
from compiler.dialect.interfaces.algebra import Laws
from compiler.dialect.interfaces.flow import Select
from compiler.dialect.interfaces.integers import IntegerSemantics
from compiler.dialect.ir import Op, Value, constant_of, constant_op, producer
from compiler.dialect.types import INDEX, Scalar
from compiler.integers.machine import as_signed

Constant = Callable[[float, Scalar], Value]


def simplified(op: Op, constant: Constant) -> Value | None:
    if isinstance(op.spec.flow, Select):
        return _select(op)
    if not (laws := op.spec.fact(Laws)):
        return None
    source, type = op.operands[0].type, op.result.type
    if not (isinstance(source, Scalar) and isinstance(type, Scalar)):
        return None
    if not (semantics := op.integer()):
        number = _float_result(op, laws, source)
        return None if number is None else constant(number, type)
    numbers = [number for number in map(constant_of, op.operands) if number is not None]
    if laws.cancels and op["lhs"] is op["rhs"]:
        numbers = [0, 0]
    if len(numbers) == len(op.operands):
        number = semantics.fold(numbers, source, type)
        return None if number is None else constant(number, type)
    return _cast(op) if semantics.is_cast else _binary(op, laws, semantics, constant)


def _select(op: Op) -> Value | None:
    condition, if_true, if_false = op["condition"], op["true_value"], op["false_value"]
    if if_true is if_false:
        return if_true
    if (holds := constant_of(condition)) is None:
        return None
    return if_true if holds else if_false


def _float_result(op: Op, laws: Laws, source: Scalar) -> float | None:
    numbers = [found.attr("value") for found in map(constant_op, op.operands) if found]
    if len(numbers) < len(op.operands) or not all(map(math.isfinite, numbers)):
        return None
    if not source.is_float:
        numbers = [as_signed(number, source.bits) for number in numbers]
    return laws.fold_float(*numbers) if laws.fold_float else None


def _cast(op: Op) -> Value | None:
    """A cast back from a type that lost nothing. As in MLIR, an index cast undoes only its like."""
    earlier, type = producer(op["input"]), op.result.type
    if not earlier or not earlier.is_integer_cast:
        return None
    if INDEX in (op["input"].type, type) and earlier.spec is not op.spec:
        return None
    is_lossless = scalar_type(earlier.result).bits >= scalar_type(op.result).bits
    return earlier["input"] if is_lossless and earlier["input"].type == type else None


def _binary(op: Op, laws: Laws, semantics: IntegerSemantics, constant: Constant) -> Value | None:
    if laws.commutes and constant_of(op["lhs"]) is not None:
        op.operands = op.operands[::-1]
    lhs, rhs, type = op["lhs"], op["rhs"], op.element("result")
    inner = producer(lhs)
    if lhs is rhs:
        return lhs if laws.is_idempotent else None
    if (number := constant_of(rhs)) is None:
        is_undone = inner and laws.undoes and inner.integer() is laws.undoes
        return _other_operand(inner, rhs) if inner and is_undone else None
    if laws.neutral is not None and number == wrapped(laws.neutral, type):
        return lhs
    if laws.absorbing and number == wrapped(laws.absorbing[0], type):
        return constant(laws.absorbing[1], type)
    if laws.regroups and inner and inner.spec is op.spec:
        other = constant_of(inner["rhs"])
        if other is not None and (merged := semantics.exact(number, other)) is not None:
            again = Builder.before(op).op(op.name, inner["lhs"], constant(merged, type))
            return _binary(again, laws, semantics, constant) or again.result
    return None


def _other_operand(op: Op, operand: Value) -> Value | None:
    if operand not in op.operands:
        return None
    return op["rhs" if op["lhs"] is operand else "lhs"]
