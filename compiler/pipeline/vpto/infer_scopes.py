"""Wraps each run of vector instructions in a `pto.vecscope`.

A run ends at any op that the scalar unit has to issue. No register outlives its scope, so one
that is needed after that is computed again there.
"""

from collections.abc import Iterator
from enum import IntEnum
from itertools import groupby

from xdsl.ir import Block, Region, SSAValue

from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, ops_in, producer, users
from compiler.dialect.types import ALIGN, MaskType, RegisterType
from compiler.dialect.vpto.vector_rules import SCOPES
from compiler.pipeline.cleanup.dead_code import remove_dead_code
from compiler.pipeline.manager import Compilation

_STRUCTURED = ("scf.for", "scf.if", "scf.while")
_WITHOUT_REGISTERS = ("pto.mem_bar", "pto.sprclr")
_OUTSIDE_ONLY = ("pto.get_block_idx", "pto.get_block_num")  # Bisheng cannot expand them inside


class _Unit(IntEnum):
    """Which unit runs an op. Control flow takes the highest that it holds."""

    EITHER = 0
    VECTOR = 1
    SCALAR = 2


def is_register(value: Value) -> bool:
    return isinstance(value.type, RegisterType | MaskType) or value.type is ALIGN


def run(module: Op, compilation: Compilation) -> None:
    scopes: list[Op] = []
    _visit(module, scopes)
    homes = {inner: scope for scope in scopes for inner in ops_in(scope.body)}
    copies: dict[Op, dict[SSAValue, SSAValue]] = {}
    for op in list(homes):
        for result in op.results:
            for user in users(result):
                _reach(user, result, homes, copies)
    for scope in scopes if copies else ():
        remove_dead_code(scope)
        if scope.body.first_op is None:
            scope.remove()


def _blocks(op: Op) -> Iterator[Block]:
    return (block for region in op.regions for block in region.blocks)


def _visit(op: Op, scopes: list[Op]) -> _Unit:
    """Finds the unit of an op, and makes scopes inside it if that is the scalar unit."""
    if op.name in SCOPES or op.name in _OUTSIDE_ONLY:
        return _Unit.SCALAR
    if not op.regions:
        if op.name.startswith("pto.") and (
            op.name in _WITHOUT_REGISTERS or any(map(is_register, (*op.operands, *op.results)))
        ):
            return _Unit.VECTOR
        return _Unit.EITHER if op.spec.is_pure else _Unit.SCALAR
    bodies = [
        {inner: _visit(inner, scopes) for inner in ops_in(block) if not inner.spec.is_terminator}
        for block in _blocks(op)
    ]
    highest = max((unit for body in bodies for unit in body.values()), default=_Unit.EITHER)
    if op.name in _STRUCTURED and highest is not _Unit.SCALAR:
        return highest
    for body in bodies:
        for is_scalar, members in groupby(body.items(), lambda item: item[1] is _Unit.SCALAR):
            if not is_scalar and (scope := _wrap(dict(members))):
                scopes.append(scope)
    return _Unit.SCALAR


def _wrap(members: dict[Op, _Unit]) -> Op | None:
    """Scalar arithmetic that needs nothing from the scope is left in front of it."""
    if _Unit.VECTOR not in members.values():
        return None
    scope = Builder.after(next(reversed(members))).op("pto.vecscope", regions=[Region(Block())])
    scope.origin = next(op.origin for op, unit in members.items() if unit is _Unit.VECTOR)
    inside: set[Value] = set()
    for op, unit in members.items():
        needed = (value for inner in (op, *op.nested()) for value in inner.operands)
        if unit is _Unit.VECTOR or not inside.isdisjoint(needed):
            op.detach()
            scope.body.add_op(op)
            inside.update(op.results)
    return scope


def _reach(
    user: Op, value: Value, homes: dict[Op, Op], copies: dict[Op, dict[SSAValue, SSAValue]]
) -> None:
    """Makes a value of an inferred scope available to a user that may stand outside it."""
    source, scope = producer(value), user.enclosing(*SCOPES)
    assert source
    if scope is homes[source]:
        return
    if scope is None:
        raise _escape(source, user)
    known = copies.setdefault(scope, {})
    builder = Builder.at_start(scope.body, user.origin)
    if known:  # after the earlier copies, which this one may build on
        builder.anchor = next(reversed(known.values())).owner.next_op
    waiting = [source]
    while waiting:
        op = waiting[-1]
        if not op.spec.is_pure:
            raise _escape(op, user)
        lacking = (producer(operand) for operand in op.operands if operand not in known)
        if first := next((earlier for earlier in lacking if earlier in homes), None):
            waiting.append(first)
        elif waiting.pop().result not in known:
            builder.insert(op.clone(known))
    user.operands = [known[value] if operand is value else operand for operand in user.operands]


def _escape(source: Op, user: Op) -> Exception:
    message = (
        f"the result of `{source.name}` lives only in its vector scope, which ends before"
        f" `{user.name}` needs it; store it to UB, or move what divides the two"
    )
    return source.error("vector-scope", message, (user, "it is needed here"))
