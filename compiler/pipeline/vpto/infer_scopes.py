"""Wraps each run of vector instructions in a `pto.vecscope`.

A run ends at any op that the scalar unit has to issue. No register outlives its scope, so one
that is needed after that is computed again there.
"""

from collections.abc import Iterator
from enum import IntEnum
from itertools import groupby

from xdsl.ir import Block, Region

from compiler.analysis.value_flow import vector_scope_around
from compiler.diagnostics import CompileError
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, ops_in, owner, producer, users
from compiler.dialect.tile.runtime import LaunchQuery
from compiler.dialect.types import ALIGN, MaskType, RegisterType, VmiMaskType, VmiVectorType
from compiler.dialect.vpto.instructions import RunsInScope
from compiler.pipeline.cleanup.dead_code import remove_dead_code
from compiler.pipeline.manager import Compilation

_OUTSIDE_ONLY = (LaunchQuery.BLOCK_INDEX, LaunchQuery.BLOCK_COUNT)  # Bisheng cannot expand them


class _Issuer(IntEnum):
    """Which unit runs an op. Control flow takes the highest that it holds."""

    EITHER = 0
    VECTOR = 1
    SCALAR = 2


def _is_register(value: Value) -> bool:
    registers = RegisterType | MaskType | VmiVectorType | VmiMaskType
    return isinstance(value.type, registers) or value.type is ALIGN


def run(module: Op, compilation: Compilation) -> None:
    units: dict[Op, _Issuer] = {}
    _classify(module, units)
    scopes = list(filter(None, map(_wrap, _runs(module, units))))
    homes = {inner: scope for scope in scopes for inner in ops_in(scope.body)}
    copies: dict[Op, dict[Value, Value]] = {}
    for op in list(homes):
        for result in op.results:
            for user in users(result):
                _reach(user, result, homes, copies)
    for scope in scopes if copies else ():
        remove_dead_code(scope)
        if scope.body.first_op is None:
            scope.remove()


def scope_starts(function: Op) -> set[Op]:
    """The written scopes of a function, and the first op of each that this pass would make."""
    units: dict[Op, _Issuer] = {}
    _classify(function, units)
    written = (op for op in function.nested() if op.spec.is_vector_scope)
    return {*written, *(next(iter(members)) for members in _runs(function, units))}


def _members(op: Op) -> Iterator[list[Op]]:
    return (ops_in(block) for region in op.regions for block in region.blocks)


def _needs(op: Op) -> Iterator[Value]:
    return (value for inner in (op, *op.nested()) for value in inner.operands)


def _is_vector_instruction(op: Op) -> bool:
    names_register = any(map(_is_register, (*op.operands, *op.results)))
    return (names_register and op.spec.level != "standard") or bool(op.spec.fact(RunsInScope))


def _classify(op: Op, units: dict[Op, _Issuer]) -> _Issuer:
    if (
        op.spec.is_vector_scope
        or op.spec.fact(LaunchQuery) in _OUTSIDE_ONLY
        or op.spec.is_terminator
    ):
        unit = _Issuer.SCALAR
    elif op.regions:
        held = {inner: _classify(inner, units) for ops in _members(op) for inner in ops}
        work = [unit for inner, unit in held.items() if not inner.spec.is_terminator]
        unit = max(work, default=_Issuer.EITHER) if op.spec.is_structured else _Issuer.SCALAR
    elif _is_vector_instruction(op):
        unit = _Issuer.VECTOR
    else:
        unit = _Issuer.EITHER if op.spec.is_pure else _Issuer.SCALAR
    units[op] = unit
    return unit


def _runs(parent: Op, units: dict[Op, _Issuer]) -> Iterator[dict[Op, _Issuer]]:
    """Each stretch of ops outside the written scopes that needs no scalar unit."""
    for ops in _members(parent):
        if any(op.regions and op.results and units[op] is _Issuer.VECTOR for op in ops):
            _keep_results_outside(ops, units)
        for is_scalar, members in groupby(ops, lambda op: units[op] is _Issuer.SCALAR):
            if is_scalar:
                holders = (op for op in members if op.regions and not op.spec.is_vector_scope)
                yield from (inner for op in holders for inner in _runs(op, units))
            else:
                yield {op: units[op] for op in members}


def _keep_results_outside(ops: list[Op], units: dict[Op, _Issuer]) -> None:
    """A scope has no results, so control flow whose scalars are needed later stays outside."""
    outside: set[Value] = set()
    in_run: set[Value] = set()
    for op in reversed(ops):
        is_needed = not outside.isdisjoint(op.results) and not any(map(_is_register, op.results))
        if is_needed and op.regions and units[op] is _Issuer.VECTOR:
            units[op] = _Issuer.SCALAR
        if units[op] is _Issuer.SCALAR:
            outside |= in_run
            in_run.clear()
        (outside if is_needed or units[op] is _Issuer.SCALAR else in_run).update(_needs(op))


def _wrap(members: dict[Op, _Issuer]) -> Op | None:
    """Scalar arithmetic that needs nothing from the scope is left in front of it."""
    if _Issuer.VECTOR not in members.values():
        return None
    scope = Builder.after(next(reversed(members))).op("pto.vecscope", regions=[Region(Block())])
    scope.origin = next(op.origin for op, unit in members.items() if unit is _Issuer.VECTOR)
    inside: set[Value] = set()
    for op, unit in members.items():
        if unit is _Issuer.VECTOR or not inside.isdisjoint(_needs(op)):
            Builder(scope.body, op.origin).move(op)
            inside.update(op.results)
    return scope


def _reach(
    user: Op, value: Value, homes: dict[Op, Op], copies: dict[Op, dict[Value, Value]]
) -> None:
    """Makes a value of an inferred scope available to a user that may stand outside it."""
    source, scope = producer(value), vector_scope_around(user)
    assert source
    if scope is homes[source]:
        return
    if scope is None:
        raise _escape(source, user)
    known = copies.setdefault(scope, {})
    builder = Builder.at_start(scope.body, user.origin)
    if known:  # after the earlier copies, which this one may build on
        builder = Builder.after(owner(next(reversed(known.values()))))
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


def _escape(source: Op, user: Op) -> CompileError:
    message = (
        f"the result of `{source.name}` lives only in its vector scope, which ends before"
        f" `{user.name}` needs it; store it to UB, or move what divides the two"
    )
    return source.error("vector-scope", message, (user, "it is needed here"))
