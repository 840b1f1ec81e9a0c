"""Finds offsets and addresses that are sure to miss the unit in which the hardware takes them."""

import operator
from itertools import takewhile

from compiler.chip import BLOCK_BYTES
from compiler.dialect.ir import Op, Value, owner
from compiler.dialect.types import element_of
from compiler.templates.facts.operands import SIGNED_CASTS, constant, storage_shapes, strides_of
from compiler.templates.facts.tracing import Operand, made_by, traced

_ARITHMETIC = {"arith.addi": operator.add, "arith.subi": operator.sub, "arith.muli": operator.mul}
_DEPTH = 8  # of the arithmetic that is looked through
_ELEMENTWISE = ("load_scalar", "store_scalar", "vgather2", "vscatter")
_STREAMS = ("vldas", "vldus", "vstus", "vstas")
_SINGLE_LANES = ("BRC_B8", "BRC_B16", "BRC_B32", "1PT_B8", "1PT_B16", "1PT_B32")

Skews = frozenset[int]


def takes_any_address(instruction: str, dist: str | None) -> bool:
    return instruction in _ELEMENTWISE + _STREAMS or dist in _SINGLE_LANES


def remainders(value: Value, unit: int, user: Op, depth: int = _DEPTH) -> set[int]:
    """Some remainders, modulo `unit`, that the value is sure to have when `user` runs."""
    if (number := constant(value)) is not None:
        return {number % unit}
    source = owner(value)
    if source.name == "scf.for" and value is source.body.args[0]:
        lower, upper, step = map(constant, source.operands[:3])
        around = takewhile(lambda op: op is not source, user.ancestors())
        if lower is None or upper is None or not step or any(op.name != "scf.for" for op in around):
            return set()
        return {trip % unit for trip in range(lower, upper, step)[:2]}
    if source.name in SIGNED_CASTS and depth:
        return remainders(source.operands[0], unit, user, depth - 1)
    if source.name not in _ARITHMETIC or not depth:
        return set()
    lhs, rhs = (remainders(operand, unit, user, depth - 1) for operand in source.operands)
    if source.name == "arith.muli" and {0} in (lhs, rhs):
        return {0}
    if len(lhs) > 1 and len(rhs) > 1:  # two that vary may cancel
        return set()
    return {_ARITHMETIC[source.name](a, b) % unit for a in lhs for b in rhs}


def skew(tile: Operand) -> int:
    """The bytes by which a tile starts past a block on some path; 0 if that cannot be shown."""
    return max(traced(tile, _holder, _skews, operator.or_), default=0)


def _holder(tile: Operand) -> Operand | None:
    alias = made_by(tile, "pto.subview", "pto.treshape", "pto.bitcast")
    return (alias.get("source") or alias["src"]) if alias else None


def _skews(tile: Operand, inherited: Skews | None) -> Skews:
    op = made_by(tile, "pto.alloc_tile", "pto.tassign", "pto.subview")
    if not isinstance(op, Op):
        return inherited or Skews()
    if op.name != "pto.subview":
        return Skews(remainders(op["addr"], BLOCK_BYTES, op) if op.has("addr") else ())
    found, size = inherited or Skews(), element_of(tile.type).bytes
    strides = strides_of(op.tile("source"), min(storage_shapes(tile)))
    for offset, stride in zip(op.all("offsets"), strides, strict=True):
        if step := stride * size % BLOCK_BYTES:
            counts = remainders(offset, BLOCK_BYTES, op)
            found = Skews((past + n * step) % BLOCK_BYTES for past in found for n in counts)
    return found
