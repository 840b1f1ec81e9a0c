"""Where a value comes from and goes to: through views of its memory, and through control flow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import cast

from xdsl.ir import Block

from compiler.dialect.interfaces.flow import CountedLoop, Edge
from compiler.dialect.interfaces.views import Allocates, Reinterprets, Shapes, Slices, ViewOf
from compiler.dialect.ir import Op, Value, block_of, owner, position_of, producer
from compiler.dialect.types import ViewType, space_of


def viewed_by(value: Value) -> Value | None:
    """The tile, view or pointer whose memory this value shows, in whole or in part."""
    op, space = producer(value), space_of(value.type)
    if not op or not space or op.regions or op.spec.flow or isinstance(op.spec.view, Allocates):
        return None
    if not isinstance(view := op.spec.view, ViewOf):
        # A cast, or a load that moves its pointer on, stays in the memory that it was given.
        holders = [operand for operand in op.operands if space_of(operand.type)]
        return next(
            (v for v in holders if space_of(v.type) is space), holders[0] if holders else None
        )
    source = op[view.source]
    if space_of(source.type):
        return source
    before = producer(source)  # a pointer may have gone through an integer
    if before and isinstance(earlier := before.spec.view, Reinterprets):
        pointer = before[earlier.source]
        return pointer if space_of(pointer.type) is space else None
    return None


def window_of(view: Value) -> Op | None:
    """The op that cuts a view of global memory out of a larger one, if it is made so."""
    op = producer(view) if isinstance(view.type, ViewType) else None
    return op if op and isinstance(op.spec.view, Slices) else None


def tensor_of(view: Value) -> Op | None:
    """The op that gives a view its shape and strides, where `view` is its very result."""
    op = producer(view)
    return op if op and isinstance(op.spec.view, Shapes) else None


def merged_in(value: Value) -> list[Value]:
    """The values that control flow may make this one."""
    if (op := producer(value)) and not op.spec.flow:
        return []
    position = position_of(value)
    found = []
    for sources, targets in _edges_into(value):
        index = position - position_of(targets[0]) if targets else -1
        if 0 <= index < min(len(sources), len(targets)) and targets[index] is value:
            found.append(sources[index])
    return found


def _edges_into(value: Value) -> Iterator[Edge]:
    block = block_of(value)
    is_jumped_to = block and block.prev_block and not producer(value)
    for op in _jumps_to(cast(Block, block)) if is_jumped_to else [owner(value)]:
        if op and op.spec.flow:
            yield from op.spec.flow.edges(op)


def _jumps_to(block: Block) -> list[Op]:
    return list(dict.fromkeys(cast(Op, use.operation) for use in block.uses))


def flows_to(user: Op, value: Value) -> list[Value]:
    """The values that control flow makes of `value`, where `user` takes it."""
    is_yield = user.spec.is_terminator and not user.successors
    holder = next(user.ancestors()) if is_yield else user
    edges = holder.spec.flow.edges(holder) if holder.spec.flow else ()
    pairs = (pair for sources, targets in edges for pair in zip(sources, targets, strict=False))
    return [target for source, target in pairs if source is value]


def flow_targets(ops: Iterable[Op]) -> dict[Value, list[Value]]:
    """`flows_to` for every value that the control flow of these ops passes on."""
    found = defaultdict(list)
    for op in ops:
        for sources, targets in op.spec.flow.edges(op) if op.spec.flow else ():
            for source, target in zip(sources, targets, strict=False):
                found[source].append(target)
    return dict(found)


def is_carried(value: Value) -> bool:
    """Whether the value may depend on itself, by way of an earlier iteration."""
    block, op = block_of(value), owner(value)
    if producer(value) or not block or not op:
        return False
    return block.prev_block is not None or op.spec.repeats


def loop_counted_by(value: Value) -> Op | None:
    """The loop that has this value as its counter."""
    op = None if producer(value) else owner(value)
    is_counter = op and isinstance(op.spec.flow, CountedLoop) and value is CountedLoop.counter(op)
    return op if is_counter else None


def counted_loops_in(root: Op) -> list[Op]:
    return [op for op in root.nested() if isinstance(op.spec.flow, CountedLoop)]


def enclosing_loops(op: Op) -> Iterator[Op]:
    """The loops around an op, from the innermost outwards."""
    return (outer for outer in op.ancestors() if outer.spec.repeats)


def has_jumps(op: Op) -> bool:
    """Whether a region of the op has several blocks, which may run in any order, and again."""
    return any(region.first_block is not region.last_block for region in op.regions)


def vector_scopes_in(root: Op) -> list[Op]:
    return [op for op in root.nested() if op.spec.is_vector_scope]


def vector_scope_around(op: Op) -> Op | None:
    return next((outer for outer in op.ancestors() if outer.spec.is_vector_scope), None)
