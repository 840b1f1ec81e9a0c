"""What `arith` computes on integers, exactly, with wrap-around."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeGuard

from compiler.dialect.attributes import wrapped
from compiler.dialect.ir import Op
from compiler.dialect.types import Scalar, Type
from compiler.rounding import ceil_div


def truncated(a: int, b: int) -> int:
    """Division that rounds towards zero."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _same(a: int) -> int:
    return a


_SIGNED: dict[str, Callable[..., int]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "divsi": truncated,
    "ceildivsi": ceil_div,
    "floordivsi": operator.floordiv,
    "remsi": lambda a, b: a - b * truncated(a, b),
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shrsi": operator.rshift,
    "maxsi": max,
    "minsi": min,
    **dict.fromkeys(["extsi", "trunci", "index_cast"], _same),
}
_UNSIGNED: dict[str, Callable[..., int]] = {
    "divui": operator.floordiv,
    "ceildivui": ceil_div,
    "remui": operator.mod,
    "shli": operator.lshift,
    "shrui": operator.rshift,
    "maxui": max,
    "minui": min,
    **dict.fromkeys(["extui", "index_castui"], _same),
}
INTEGER_CASTS = frozenset(
    f"arith.{name}" for name in ("extsi", "extui", "trunci", "index_cast", "index_castui")
)


def as_signed(value: int, type: Scalar) -> int:
    half = 1 << (type.bits - 1)
    return (value + half) % (2 * half) - half


def as_unsigned(value: int, type: Scalar) -> int:
    return value % (1 << type.bits)


def evaluate(name: str, operands: Sequence[int], source: Scalar, result: Scalar) -> int | None:
    """None for another op, and where the result is undefined."""
    name = name.removeprefix("arith.")
    if name in _SIGNED:
        compute, numbers = _SIGNED[name], [as_signed(n, source) for n in operands]
    elif name in _UNSIGNED:
        compute, numbers = _UNSIGNED[name], [as_unsigned(n, source) for n in operands]
    else:
        return None
    if name.startswith("sh") and not 0 <= numbers[1] < source.bits:
        return None
    if ("div" in name or "rem" in name) and not numbers[1]:
        return None
    return wrapped(compute(*numbers), result)


def compare(predicate: str, lhs: int, rhs: int, type: Scalar) -> bool:
    read = as_unsigned if predicate[0] == "u" else as_signed
    return bool(getattr(operator, predicate[-2:])(read(lhs, type), read(rhs, type)))


def result_of(op: Op, operands: Sequence[Any]) -> Any:
    """Of an `arith` op, whose unknown operands are None. `arith.select` hands on anything."""
    name = op.name
    if name == "arith.select":
        return None if operands[0] is None else operands[1 if operands[0] else 2]
    if None in operands or not is_integer(type := op.result.type):
        return None
    if name == "arith.constant":
        return int(op.attr("value"))
    source = op.operands[0].type
    if name == "arith.cmpi":
        return int(compare(op.attr("predicate"), operands[0], operands[1], source))
    return evaluate(name, operands, source, type)


def is_integer(type: Type) -> TypeGuard[Scalar]:
    """Counts `index` in."""
    return isinstance(type, Scalar) and not type.is_float


def trip_count(lower: int, upper: int, step: int) -> int:
    """Of an `scf.for`; 0 where its step is not positive."""
    return max(ceil_div(upper - lower, step), 0) if step > 0 else 0
