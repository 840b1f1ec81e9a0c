"""Simplifies scalar arithmetic. Each rule gives the value that replaces an op's result, or None."""

import math
import operator
from collections.abc import Callable

from compiler.dialect.attributes import wrapped
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, constant_of, producer
from compiler.dialect.types import Scalar
from compiler.integers.machine import as_signed

Constant = Callable[[float, Scalar], Value]

_COMMUTATIVE = {f"arith.{n}" for n in "addi muli andi ori xori maxsi maxui minsi minui".split()}
_NEUTRAL = {
    **dict.fromkeys("addi subi ori xori shli shrsi shrui maxui".split(), 0),
    **dict.fromkeys("muli divsi divui ceildivsi ceildivui floordivsi".split(), 1),
    **dict.fromkeys("andi minui".split(), -1),
}
# A right operand that decides the result: that operand, and the result.
_DECIDING = {"muli": (0, 0), "andi": (0, 0), "ori": (-1, -1), "remsi": (1, 0), "remui": (1, 0)}
_IDEMPOTENT = "andi ori maxsi maxui minsi minui".split()
_FLOAT: dict[str, Callable[..., float]] = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": operator.truediv,
    "arith.negf": operator.neg,
    "arith.extf": float,
}


def simplified(op: Op, constant: Constant) -> Value | None:
    if len(op.results) != 1 or not op.operands:
        return None
    if op.name == "arith.select":
        return _select(op)
    source, type = op.operands[0].type, op.result.type
    if not (isinstance(source, Scalar) and isinstance(type, Scalar)):
        return None
    if source.is_float or type.is_float:
        number = _float_result(op, source, type)
        return None if number is None else constant(number, type)
    numbers = [number for number in map(constant_of, op.operands) if number is not None]
    if not (semantics := op.integer()):
        return None
    if op.name == "arith.cmpi" and op["lhs"] is op["rhs"]:
        numbers = [0, 0]
    if len(numbers) == len(op.operands):
        number = semantics.fold(numbers, source, type)
        return None if number is None else constant(number, type)
    if semantics.is_cast:
        return _cast(op)
    if op.name == "arith.cmpi":
        return None
    return _binary(op, type, constant) if op.has("rhs") else None


def _select(op: Op) -> Value | None:
    condition, if_true, if_false = op["condition"], op["true_value"], op["false_value"]
    if if_true is if_false:
        return if_true
    return {1: if_true, 0: if_false, None: None}[constant_of(condition)]


def _float_result(op: Op, source: Scalar, type: Scalar) -> float | None:
    sources = [producer(operand, "arith.constant") for operand in op.operands]
    numbers = [found.attr("value") for found in sources if found]
    if len(numbers) < len(sources) or not all(map(math.isfinite, numbers)):
        return None
    if op.name == "arith.sitofp" and abs(numbers[0]) < 2**53:
        return as_signed(numbers[0], source.bits)
    # A double holds every exact result of narrower floats closely enough to round it again.
    if op.name in _FLOAT and not (op.name == "arith.divf" and not numbers[1]):
        return _FLOAT[op.name](*numbers)
    return None


def _cast(op: Op) -> Value | None:
    """A cast back from a type that lost nothing. As in MLIR, an index cast undoes only its like."""
    earlier = producer(op.operands[0], op.name) if "index" in op.name else producer(op.operands[0])
    if earlier and earlier.is_integer_cast and earlier.operands[0].type == op.result.type:
        return earlier["input"] if earlier.result.type.bits >= op.result.type.bits else None
    return None


def _binary(op: Op, type: Scalar, constant: Constant) -> Value | None:
    if op.name in _COMMUTATIVE and constant_of(op.operands[0]) is not None:
        op.operands = op.operands[::-1]
    name, lhs, rhs = op.name.removeprefix("arith."), op["lhs"], op["rhs"]
    number = constant_of(rhs)
    if lhs is rhs and name in ("subi", "xori"):
        return constant(0, type)
    if lhs is rhs:
        return lhs if name in _IDEMPOTENT else None
    if number is None:
        return _other_term(lhs, rhs) if name == "subi" else None
    if name in _NEUTRAL and number == wrapped(_NEUTRAL[name], type):
        return lhs
    if name in _DECIDING and number == wrapped(_DECIDING[name][0], type):
        return constant(_DECIDING[name][1], type)
    inner = producer(lhs, op.name) if name in ("addi", "muli") else None
    if inner and (other := constant_of(inner["rhs"])) is not None:
        merged = constant(number + other if name == "addi" else number * other, type)
        again = Builder.before(op).op(op.name, inner["lhs"], merged)
        return _binary(again, type, constant) or again.result
    return None


def _other_term(total: Value, term: Value) -> Value | None:
    """`a`, where `total` is `a + term`."""
    added = producer(total, "arith.addi")
    if not added or term not in added.operands:
        return None
    return added["rhs" if added["lhs"] is term else "lhs"]
