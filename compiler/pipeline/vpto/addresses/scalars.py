"""Writes, moves and deletes the scalar ops that compute addresses."""

from collections.abc import Callable, Iterable

from xdsl.ir import Block

from compiler.dialect.builder import Builder
from compiler.dialect.fields import scalar_type
from compiler.dialect.interfaces.views import Reinterprets, Slices
from compiler.dialect.ir import Op, Value, ops_in, producer
from compiler.dialect.types import INDEX, PointerType, Scalar
from compiler.integers.affine import Affine
from compiler.pipeline.cleanup.scopes import may_run_early


def write_sum(builder: Builder, total: Affine[Value], type: Scalar = INDEX) -> Value:
    def term(atom: Value, factor: int) -> Value:
        value = _converted(builder, atom, type)
        if factor == 1:
            return value
        return builder.value("arith.muli", value, builder.constant(factor, type))

    added = [term(atom, factor) for atom, factor in total.terms.items() if factor > 0]
    if total.constant or not added:
        added.append(builder.constant(total.constant, type))
    result = added[0]
    for value in added[1:]:
        result = builder.value("arith.addi", result, value)
    for atom, factor in total.terms.items():
        if factor < 0:
            result = builder.value("arith.subi", result, term(atom, -factor))
    return result


def _converted(builder: Builder, value: Value, type: Scalar) -> Value:
    if value.type == type:
        return value
    resize = "arith.extsi" if scalar_type(value).bits < type.bits else "arith.trunci"
    name = "arith.index_cast" if INDEX in (value.type, type) else resize
    return builder.value(name, value, result=type)


def makers(values: Iterable[Value], is_wanted: Callable[[Op], bool]) -> list[Op]:
    """The wanted ops that the values are computed by, each after those that it uses."""
    found: dict[Op, None] = {}
    waiting = [(producer(value), False) for value in values][::-1]
    while waiting:
        op, is_ready = waiting.pop()
        if op and is_ready:
            found[op] = None
        elif op and op not in found and is_wanted(op):
            waiting += [(op, True), *((producer(operand), False) for operand in op.operands)]
    return list(found)


def remove_unused(values: Iterable[Value]) -> None:
    """Delete what was only there to compute these values, if they are no longer used."""
    for op in reversed(makers(values, lambda op: bool(op.parent) and is_arithmetic(op))):
        if not any(result.first_use for result in op.results):
            op.remove()


def is_arithmetic(op: Op) -> bool:
    """Whether the op only computes a number, or a pointer from a pointer or a number."""
    if isinstance(op.spec.view, Slices | Reinterprets):
        return all(isinstance(value.type, Scalar | PointerType) for value in op.operands)
    return op.spec.level == "standard" and op.spec.is_pure


class BlockOrder:
    """Makes values ready earlier in a block. Call `advance` for the first ops first."""

    def __init__(self, block: Block) -> None:
        self.positions = {op: position for position, op in enumerate(ops_in(block))}

    def _late(self, values: Iterable[Value], user: Op) -> list[Op]:
        return makers(values, lambda op: self.positions.get(op, -1) >= self.positions[user])

    def can_advance(self, values: Iterable[Value], user: Op) -> bool:
        return all(map(may_run_early, self._late(values, user)))

    def advance(self, values: Iterable[Value], user: Op) -> None:
        for op in self._late(values, user):
            Builder.before(user).move(op)
            del self.positions[op]
