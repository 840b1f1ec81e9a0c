"""Turns the flags and barriers that name classes of op into those that name pipes."""

from compiler.chip import Pipe
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op
from compiler.dialect.tile.sync import PIPE_OF_OP_CLASS
from compiler.pipeline.manager import Compilation

_FLAG_OPS = {"pto.record_event": "pto.set_flag", "pto.wait_event": "pto.wait_flag"}


def run(module: Op, compilation: Compilation) -> None:
    for op in module.nested(*_FLAG_OPS, "pto.barrier_sync", "pto.barrier"):
        lowered = op if op.name == "pto.barrier" else _lower(op)
        # A vector pipe that orders its own work has no barrier.
        if lowered.attr("pipe") == Pipe.V and Pipe.V in compilation.arch.in_order_pipes:
            lowered.remove()


def _lower(op: Op) -> Op:
    def pipe(name: str) -> str:
        return PIPE_OF_OP_CLASS[op.attr(name)].value

    if op.name in _FLAG_OPS:
        lowered = Builder.before(op).op(
            _FLAG_OPS[op.name],
            src_pipe=pipe("src_op"),
            dst_pipe=pipe("dst_op"),
            event_id=op.attr("event_id"),
        )
    else:
        lowered = Builder.before(op).op("pto.barrier", pipe=pipe("op_type"))
    op.remove()
    return lowered
