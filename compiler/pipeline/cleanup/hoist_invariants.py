"""Moves pure ops out of the loops that they do not depend on."""

from compiler.analysis.ranges import constant_of
from compiler.dialect.ir import Op, block_of, ops_in
from compiler.pipeline.cleanup.scopes import is_movable
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    for loop in reversed(module.nested("scf.for")):  # inner loops first
        assert loop.parent
        for op in ops_in(loop.body):
            homes = map(block_of, op.operands)
            if _may_run_early(op) and loop.body not in homes:
                op.detach()
                loop.parent.insert_op_before(op, loop)


def _may_run_early(op: Op) -> bool:
    """The loop may run zero times, and may be what guards a division."""
    divides = (
        op.name.startswith("arith.")
        and op.name.endswith("i")
        and ("div" in op.name or "rem" in op.name)
    )
    return is_movable(op) and not (divides and constant_of(op["rhs"]) in (None, 0, -1))
