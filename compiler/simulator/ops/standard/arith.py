"""Arithmetic on scalars, and on the short vectors of SIMT code."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from compiler.dialect.attributes import DenseAttr, FloatAttr, IntAttr
from compiler.dialect.ir import Op
from compiler.dialect.types import Scalar, Type, VectorType, element_of, scalar
from compiler.integers.machine import truncated
from compiler.rounding import ceil_div
from compiler.simulator.faults import Fault
from compiler.simulator.machine.decoding import Action, action, executes
from compiler.simulator.numerics.arithmetic import (
    COMPARISONS,
    OPERATIONS,
    TRANSCENDENTAL,
    precisely,
)
from compiler.simulator.numerics.conversions import TO_WHOLE, Rounding, convert, from_numbers
from compiler.simulator.numerics.elements import (
    as_element,
    as_scalar,
    bits_dtype,
    dtype_of,
    from_array,
    wrapper,
)

Integers = Callable[..., int]
_MOST_SHIFT = 1 << 14  # beyond any width; keeps a huge count from making a huge number

# These see their operands as they are held. Results are wrapped into the result's type.
_SIGNLESS: dict[str, Integers] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.trunci": int,
}
_SIGNED: dict[str, Integers] = {
    "arith.divsi": truncated,
    "arith.ceildivsi": ceil_div,
    "arith.floordivsi": operator.floordiv,
    "arith.remsi": lambda left, right: left - right * truncated(left, right),
    "arith.shrsi": lambda value, count: value >> min(count % (1 << 64), _MOST_SHIFT),
    "arith.maxsi": max,
    "arith.minsi": min,
    "arith.extsi": int,
    "arith.index_cast": int,
    "math.absi": abs,
}
_UNSIGNED: dict[str, Integers] = {
    "arith.divui": operator.floordiv,
    "arith.ceildivui": ceil_div,
    "arith.remui": operator.mod,
    "arith.shli": lambda value, count: value << min(count, _MOST_SHIFT),
    "arith.shrui": operator.rshift,
    "arith.maxui": max,
    "arith.minui": min,
    "arith.extui": int,
    "arith.index_castui": int,
}
_INTEGER = _SIGNLESS | _SIGNED | _UNSIGNED
_FLOAT = {
    **{f"arith.{name}f": OPERATIONS[name] for name in "add sub mul div neg".split()},
    **{f"math.{name}": OPERATIONS[name] for name in (*TRANSCENDENTAL, "rsqrt", "erf")},
    "arith.remf": OPERATIONS["fmod"],
    "arith.maximumf": OPERATIONS["max"],
    "arith.minimumf": OPERATIONS["min"],
    "arith.maxnumf": OPERATIONS["fmax"],
    "arith.minnumf": OPERATIONS["fmin"],
    "math.absf": OPERATIONS["abs"],
    "math.powf": OPERATIONS["pow"],
    "math.copysign": OPERATIONS["copysign"],
    "math.fma": OPERATIONS["fma"],
    "math.ceil": precisely(TO_WHOLE[Rounding.CEIL]),
    "math.floor": precisely(TO_WHOLE[Rounding.FLOOR]),
    "math.round": precisely(TO_WHOLE[Rounding.AWAY]),
    "math.roundeven": precisely(TO_WHOLE[Rounding.EVEN]),
    "math.trunc": precisely(TO_WHOLE[Rounding.TRUNC]),
}
_ROUNDINGS = {
    "downward": Rounding.FLOOR,
    "upward": Rounding.CEIL,
    "toward_zero": Rounding.TRUNC,
    "to_nearest_away": Rounding.AWAY,
}


def _reading(type: Scalar, is_unsigned: bool, function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, after its operands' bits are read as unsigned or as signed numbers."""
    mask, half = (1 << type.bits) - 1, 1 << (type.bits - 1)
    if is_unsigned:
        return lambda *operands: function(*[value & mask for value in operands])
    if type.bits == 1 or type.is_unsigned:
        return lambda *operands: function(*[(value + half & mask) - half for value in operands])
    return function


def _for_each_lane(op: Op, result: Type, compute: Integers) -> Action:
    if not isinstance(result, VectorType):
        return compute
    each, dtype = np.frompyfunc(compute, len(op.operands), 1), dtype_of(result)
    return lambda *operands: each(*operands).astype(dtype)


@executes(*_INTEGER)
def _integer(op: Op) -> Action:
    function, wrap = _INTEGER[op.name], wrapper(element_of(op.result.type))
    if op.name not in _SIGNLESS:
        function = _reading(element_of(op.operands[0].type), op.name in _UNSIGNED, function)

    def compute(*operands: int) -> int:
        try:
            return wrap(function(*operands))
        except ZeroDivisionError:
            raise Fault("invalid-value", f"this divides {operands[0]} by zero") from None

    return _for_each_lane(op, op.result.type, compute)


@executes("arith.cmpi")
def _compare_integers(op: Op) -> Action:
    predicate = op.attr("predicate")
    compare = _reading(op.element("lhs"), predicate[0] == "u", getattr(operator, predicate[-2:]))
    return _for_each_lane(op, op.result.type, lambda *operands: int(compare(*operands)))


@executes("arith.mulsi_extended", "arith.mului_extended", "arith.addui_extended")
def _extended(op: Op) -> Action:
    type = op.element("lhs")
    exact = _reading(type, "ui_" in op.name, operator.add if "add" in op.name else operator.mul)

    def half(result: Type, shift: int) -> Action:
        wrap = wrapper(element_of(result))
        return _for_each_lane(op, result, lambda lhs, rhs: wrap(exact(lhs, rhs) >> shift))

    low, high = half(op.results[0].type, 0), half(op.results[1].type, type.bits)
    return lambda lhs, rhs: (low(lhs, rhs), high(lhs, rhs))


@executes(*_FLOAT)
def _float(op: Op) -> Action:
    function = _FLOAT[op.name]
    return lambda *operands: function(*operands)[()]


@executes("arith.cmpf")
def _compare_floats(op: Op) -> Action:
    predicate = op.attr("predicate")
    if_unordered = predicate[0] == "u" or predicate == "true"
    compare = COMPARISONS.get(predicate[1:], lambda *_: predicate in ("ord", "true"))
    return lambda lhs, rhs: from_array(
        np.where(np.isnan(lhs) | np.isnan(rhs), if_unordered, compare(lhs, rhs)), op.result.type
    )


@action("arith.select")
def _select(condition: Any, true_value: Any, false_value: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, true_value, false_value)
    return true_value if condition else false_value


@executes("arith.extf", "arith.truncf")
def _resize_float(op: Op) -> Action:
    source, target = op.element("input"), op.element("result")
    rounding = _ROUNDINGS.get(op.attr("roundingmode"), Rounding.EVEN)
    return lambda input: from_array(convert(input, source, target, rounding), op.result.type)


@executes("arith.sitofp", "arith.uitofp")
def _integer_to_float(op: Op) -> Action:
    is_unsigned, target = op.name == "arith.uitofp", op.element("result")
    if op.element("input").bits > 64:
        raise op.unsupported("from more than 64 bits in the simulator")
    read = np.frompyfunc(_reading(op.element("input"), is_unsigned, int), 1, 1)
    wide = np.uint64 if is_unsigned else np.int64
    return lambda input: from_array(
        from_numbers(np.array(read(input), wide), target), op.result.type
    )


@executes("arith.fptosi", "arith.fptoui")
def _float_to_integer(op: Op) -> Action:
    source, wide = op.element("input"), scalar("ui64" if op.name == "arith.fptoui" else "i64")
    wrap = _for_each_lane(op, op.result.type, wrapper(op.element("result")))
    return lambda input: wrap(convert(input, source, wide, Rounding.TRUNC).astype(object)[()])


@executes("arith.bitcast", "llvm.bitcast")
def _bitcast(op: Op) -> Action:
    if not isinstance(op.result.type, Scalar | VectorType):
        return lambda input: input
    source, target = dtype_of(op["input"].type), dtype_of(op.result.type)
    return lambda input: from_array(as_element(input, source).ravel().view(target), op.result.type)


def _literal(attribute: IntAttr | FloatAttr) -> Any:
    if isinstance(attribute, IntAttr):
        return as_scalar(attribute.value, attribute.type)
    dtype = dtype_of(attribute.type)
    if attribute.type.text in ("tf32", "f8E4M3"):  # their bits are laid out otherwise here
        return dtype.type(attribute.value)
    return np.array(attribute.bits, bits_dtype(dtype.itemsize)).view(dtype)[()]


@executes("arith.constant", "llvm.mlir.constant")
def _constant(op: Op) -> Action:
    attribute = op.attributes["value"]
    if isinstance(attribute, DenseAttr):
        items = np.array([_literal(item) for item in attribute.items], dtype_of(attribute.type))
        value = np.resize(items, [extent or 0 for extent in attribute.type.shape])
    elif isinstance(attribute, IntAttr | FloatAttr):
        value = _literal(attribute)
    else:
        raise op.unsupported(f"with the value {attribute} in the simulator")
    return lambda: value
