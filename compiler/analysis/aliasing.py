"""Where a tile, view or pointer gets its memory from: another value, or one of several."""

from compiler.dialect.aliases import Aliases
from compiler.dialect.ir import Op, Value, block_of, owner, producer, terminator
from compiler.dialect.tile.storage.pointers import AddressCast
from compiler.dialect.types import space_of


def viewed_by(value: Value) -> Value | None:
    """The value whose memory this one shows, in whole or in part."""
    op = producer(value)
    if not op or op.regions or not op.operands or op.name in ("arith.select", "func.call"):
        return None
    if pointer := _before_round_trip(op):
        source = pointer
    elif alias := op.spec.fact(Aliases):
        source = op[alias.operand]
    else:  # casts, `pto.tassign`, post-updated pointers
        space = space_of(value.type)
        in_space = (operand for operand in op.operands if space_of(operand.type) is space)
        source = next(in_space, op.operands[0])
    return source if space_of(source.type) else None


def _before_round_trip(op: Op) -> Value | None:
    """The pointer that an op gets back, if it casts an integer that was cast from one."""
    if not op.spec.fact(AddressCast) or space_of(op.operands[0].type):
        return None
    first = producer(op.operands[0])
    if not first or not first.spec.fact(AddressCast):
        return None
    pointer: Value = first.operands[0]
    return pointer if space_of(pointer.type) is space_of(op.result.type) else None


def merged_in(value: Value) -> list[Value]:
    """The values that control flow may make this one."""
    op, block, is_result = owner(value), block_of(value), producer(value) is not None
    index = getattr(value, "index", 0)
    if op.name == "arith.select":
        return list(op.operands[1:])
    if not is_result and block and block.prev_block:
        jumps = (use.operation for use in block.uses)
        return [passed for jump in jumps for passed in jump.operands if passed.type == value.type]
    if op.name == "scf.for":
        index -= not is_result  # the counter comes first
        return [op.all("inits")[index], terminator(op.body).operands[index]]
    if op.name == "scf.while":
        condition, end = _terminators(op)
        if block is op.body:
            return [op.operands[index], end.operands[index]]
        return [condition.operands[index + 1]]
    if is_result:
        return [end.operands[index] for end in _terminators(op) if not end.successors]
    return list(op.operands[index : index + 1])


def _terminators(op: Op) -> list[Op]:
    return [terminator(block) for region in op.regions for block in region.blocks if block.last_op]
