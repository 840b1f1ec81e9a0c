"""Simplifies loops and conditionals whose course is known, or whose results are not used."""

from collections.abc import Sequence

from xdsl.ir import Block

from compiler.dialect.builder import Builder
from compiler.dialect.fields import types_of
from compiler.dialect.interfaces.flow import CountedLoop, IfElse
from compiler.dialect.ir import Op, Value, constant_of, ops_in, terminator


def inline_block(block: Block, before: Op, arguments: Sequence[Value] = ()) -> list[Value]:
    """Move a block's ops in front of `before`, and give what it yields."""
    for argument, value in zip(block.args, arguments, strict=True):
        argument.replace_all_uses_with(value)
    *body, last = ops_in(block)
    builder = Builder.before(before)
    for op in body:
        op.detach()
        builder.insert(op)
    yielded = list(last.operands)
    last.remove()
    return yielded


def dissolve(op: Op) -> bool:
    """Replace a conditional with a constant condition, or a loop of at most one iteration."""
    flow = op.spec.flow
    if isinstance(flow, IfElse) and (condition := constant_of(op["condition"])) is not None:
        block = flow.taken(op, condition).first_block
        op.replace_with(*(inline_block(block, op) if block else ()))
        return True
    if isinstance(flow, CountedLoop):
        lower, upper, step = map(constant_of, flow.bounds(op))
        span = None if lower is None or upper is None else upper - lower
        if op["lower"] is op["upper"] or (span is not None and span <= 0):
            op.replace_with(*op.all("inits"))
            return True
        if span is not None and step and span <= step:
            op.replace_with(*inline_block(op.body, op, [op["lower"], *op.all("inits")]))
            return True
    return False


def drop_needless_results(op: Op) -> bool:
    """Drop a result that is unused, or that is the same value on every path."""
    if not isinstance(op.spec.flow, CountedLoop | IfElse) or not op.results:
        return False
    yields = [terminator(region.block) for region in op.regions]
    kept = []
    for index, result in enumerate(op.results):
        first, last = yields[0].operands[index], yields[-1].operands[index]
        if op.spec.repeats:
            init, carried = op.all("inits")[index], op.body.args[index + 1]
            if first is carried or first is init:
                carried.replace_all_uses_with(init)
                result.replace_all_uses_with(init)
            if carried.first_use:
                kept.append(index)
                continue
        elif first is last:
            result.replace_all_uses_with(first)
        if result.first_use:
            kept.append(index)
    if len(kept) < len(op.results):
        _keep_results(op, kept, yields)
    return op.parent is None


def _keep_results(op: Op, kept: Sequence[int], yields: Sequence[Op]) -> None:
    for ending in yields:
        ending.set_operands("operands", *(ending.operands[index] for index in kept))
    if op.spec.repeats:
        op.set_operands("inits", *(op.all("inits")[index] for index in kept))
        for index in sorted(set(range(len(op.results))).difference(kept), reverse=True):
            op.body.erase_arg(op.body.args[index + 1])
    results = [op.results[index] for index in kept]
    regions = [op.detach_region(0) for _ in op.regions]
    narrower = Op(
        op.spec, op.origin, op.operands, op.operand_sizes, types_of(results), op.attributes, regions
    )
    Builder.before(op).insert(narrower)
    for old, new in zip(results, narrower.results, strict=True):
        old.replace_all_uses_with(new)
    op.remove()
