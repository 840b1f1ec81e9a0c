"""Structured and `cf` control flow, and vector scopes."""

from collections import deque
from collections.abc import Sequence

from xdsl import ir
from xdsl.ir import Region

from compiler.dialect.ir import arguments_of, ops_in, terminator
from compiler.emit.llvm.builder import BasicBlock
from compiler.emit.llvm.lowering import Lower, Lowering
from compiler.emit.llvm.values import Value, i64


def _inline(at: Lowering, block: ir.Block, arguments: Sequence[Value] = ()) -> list[Value]:
    """Lowers a block but for its terminator, and gives the operands of that."""
    at.bind(arguments_of(block), arguments)
    *ops, last = ops_in(block)
    at.lower(ops)
    return at._replace(op=last).operands


def lower_blocks(
    at: Lowering, region: Region, arguments: Sequence[Value] = (), after: BasicBlock | None = None
) -> None:
    """Lowers the blocks that can be reached, breadth first: each after those that dominate it.

    An `scf.yield` jumps to `after`.
    """
    code = at.code
    blocks: dict[ir.Block, BasicBlock] = {}
    waiting = deque([region.blocks[0]])

    def jump(target: ir.Block, passed: Sequence[Value]) -> None:
        if target not in blocks:
            blocks[target] = code.block("block", [value.type for value in passed])
            waiting.append(target)
        code.jump(blocks[target], passed)

    while waiting:
        block = waiting.popleft()
        passed = _inline(at, block, code.start(blocks[block]) if block in blocks else arguments)
        last = terminator(block)
        code.span = last.origin.span
        if last.name == "cf.br":
            jump(last.successors[0], passed)
        elif last.successors:
            # A block for each edge, since two edges may pass different values to one target.
            edges = [code.block("edge") for _ in last.successors]
            _choose(at._replace(op=last), edges)
            rest = iter(passed[1:])
            for edge, target in zip(edges, last.successors, strict=True):
                code.start(edge)
                jump(target, [next(rest) for _ in target.args])
        elif after:
            code.jump(after, passed)
        else:
            at.lower([last])


def _choose(at: Lowering, edges: list[BasicBlock]) -> None:
    if at.op.name == "cf.cond_br":
        at.code.branch(at.operand("condition"), *edges)
    else:
        cases = at.op.attr("case_values") or ()
        at.code.switch(at.operand("flag"), edges[0], zip(cases, edges[1:], strict=True))


def _join(at: Lowering, starts: Sequence[BasicBlock]) -> list[Value]:
    """Lowers each region of the op from its own start, and merges what they yield."""
    end = at.code.block("end", at.result_types)
    for start, region in zip(starts, at.op.regions, strict=True):
        at.code.start(start)
        at.code.jump(end, _inline(at, region.first_block) if region.first_block else ())
    return at.code.start(end)


def _if(at: Lowering) -> list[Value]:
    arms = at.code.block("then"), at.code.block("else")
    at.code.branch(at.operand("condition"), *arms)
    return _join(at, arms)


def _index_switch(at: Lowering) -> list[Value]:
    default = at.code.block("default")
    cases = {number: at.code.block("case") for number in at.op.attr("cases")}
    at.code.switch(at.operand("value"), default, cases.items())
    return _join(at, [default, *cases.values()])


def _execute_region(at: Lowering) -> list[Value]:
    end = at.code.block("end", at.result_types)
    lower_blocks(at, at.op.regions[0], after=end)
    return at.code.start(end)


def _enter_loop(
    at: Lowering, role: str, initial: Sequence[Value]
) -> tuple[BasicBlock, list[Value]]:
    head = at.code.block(role, [value.type for value in initial])
    at.code.jump(head, initial)
    return head, at.code.start(head)


def _continue_if(at: Lowering, condition: Value) -> BasicBlock:
    """Starts the body of a loop, and gives the block after the loop."""
    body, end = at.code.block("body"), at.code.block("end")
    at.code.branch(condition, body, end)
    at.code.start(body)
    return end


def _for(at: Lowering) -> list[Value]:
    code = at.code
    head, (counter, *carried) = _enter_loop(at, "for", [at.operand("lower"), *at.all("inits")])
    end = _continue_if(at, code.compare("slt", counter, at.operand("upper")))
    yielded = _inline(at, at.op.body, [counter, *carried])
    code.jump(head, [code.binary("add", counter, at.operand("step")), *yielded])
    code.start(end)
    return carried


def _while(at: Lowering) -> list[Value]:
    head, carried = _enter_loop(at, "while", at.operands)
    condition, *passed = _inline(at, at.op.body, carried)
    end = _continue_if(at, condition)
    at.code.jump(head, _inline(at, at.op.regions[1].blocks[0], passed))
    at.code.start(end)
    return passed


def _vector_scope(at: Lowering) -> None:
    """Bisheng knows a scope as a marked loop of one iteration, whose latch has a single way in."""
    code = at.code
    head, (counter,) = _enter_loop(at, "aivscope", [i64(0)])
    end = _continue_if(at, code.compare("slt", counter, 1))
    at.bind(at.op.body.args, at.operands)
    at.lower(ops_in(at.op.body))
    latch = code.block("aivscope.latch")
    code.jump(latch)
    code.start(latch)
    mark = at.unit.node('!{!"llvm.loop.aivector_scope"}')
    loop = at.unit.node(f"distinct !{{!self, {mark}}}")
    code.jump(head, [code.binary("add", counter, 1)], f", !llvm.loop {loop}")
    code.start(end)


def _assert(at: Lowering) -> None:
    failed, holds = at.code.block("failed"), at.code.block("holds")
    at.code.branch(at.operand("condition"), holds, failed)
    at.code.start(failed)
    at.call("TRAP", [])
    at.code.do("unreachable")
    at.code.start(holds)


LOWERINGS: dict[str, Lower] = {
    "scf.if": _if,
    "scf.for": _for,
    "scf.while": _while,
    "scf.index_switch": _index_switch,
    "scf.execute_region": _execute_region,
    "cf.assert": _assert,
    "pto.assert": _assert,
    "pto.vecscope": _vector_scope,
    "pto.strict_vecscope": _vector_scope,
}
