"""Decides `nosplit` for each queue: whether one vector core takes each entry whole."""

from compiler.dialect.ir import Op, users
from compiler.pipeline.manager import Compilation
from compiler.pipeline.shared.queues.ends import Reservations, queues_of


def run(module: Op, compilation: Compilation) -> None:
    for ends in queues_of(module, Reservations(module)):
        witnesses: dict[bool, Op] = {}
        for end in ends:
            for op in (end, *users(end.result)):
                if op.has("split") or op.has("nosplit"):
                    witnesses.setdefault(bool(op.attr("nosplit") or op.attr("split") == 0), op)
            if len(witnesses) > 1:
                message = (
                    "a queue's entries are either all whole (`split = 0`, `nosplit = true`) or "
                    "all shared between the vector cores, but this queue has both"
                )
                whole = witnesses[True], "entries are whole here"
                shared = witnesses[False], "entries are shared here"
                raise end.error("invalid-queue", message, whole, shared)
        for end in ends:
            end.set_attr("nosplit", True in witnesses)
