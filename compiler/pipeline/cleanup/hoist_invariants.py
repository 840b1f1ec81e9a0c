"""Moves pure ops out of the loops that they do not depend on."""

from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.ir import Op, block_of, ops_in
from compiler.pipeline.cleanup.scopes import may_run_early
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    loops = [op for op in module.nested() if op.regions and isinstance(op.spec.flow, CountedLoop)]
    for loop in reversed(loops):  # inner loops first
        assert loop.parent
        for op in ops_in(loop.body):
            homes = map(block_of, op.operands)
            if may_run_early(op) and loop.body not in homes:
                op.detach()
                loop.parent.insert_op_before(op, loop)
