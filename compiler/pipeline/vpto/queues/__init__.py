"""Turns cube/vector queues into flags between the cores, and copies to and from their slots.

`protocol.py` has the flags and the counters, `slots.py` the copies, and `entries.py` points tiles
and views at slots. The copies are tile ops, which their templates lower in the next pass.
"""

from compiler.analysis.calls import CallGraph
from compiler.analysis.launches import idles_second_core
from compiler.chip import CoreKind
from compiler.dialect.builder import Builder
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.ir import Op, functions, ops_in, returns_in, terminator, users
from compiler.dialect.standard.func import KERNEL_KIND
from compiler.dialect.tile.queues.epilogue import SCALE_SETTERS
from compiler.dialect.tile.queues.links import HANDLE_MAKERS, PEER
from compiler.dialect.types import TileType
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.queues import slots
from compiler.pipeline.vpto.queues.protocol import QueueEnd, on_first_vector_core
from compiler.templates.builder.emitter import Emitter


def run(module: Op, compilation: Compilation) -> None:
    if not (setups := module.nested(*HANDLE_MAKERS)):
        return
    arch, calls = compilation.arch, CallGraph(module)
    if not arch.has_intra_block_flags:
        raise setups[0].unsupported(f"in the VPTO back end for {arch.label}")
    on_vector_cores = (f for f in functions(module) if f.inherited(KERNEL_KIND) == CoreKind.VECTOR)
    for_one_core = [f for f in on_vector_cores if idles_second_core(f, calls, arch)]
    for function in functions(module):
        ends = [
            QueueEnd(setup, arch, is_alone=function in for_one_core)
            for setup in function.nested(*HANDLE_MAKERS)
        ]
        _lower_queues(function, ends)
    for function in for_one_core:
        _idle_second_core(function)


def _lower_queues(function: Op, ends: list[QueueEnd]) -> None:
    by_handle = {end.setup.result: end for end in ends}
    traffic = [op for op in function.nested() if isinstance(op.spec.sync, QueueUse)]
    for op in traffic:
        _lower_use(Emitter(op), by_handle[op["pipe_handle"]])
        op.remove()
    # All credits leave before any is waited for, or two queues could wait for each other.
    for close in (QueueEnd.send_owed_credits, QueueEnd.take_last_credits):
        for end in ends:
            for last in _ends_of_scope(end.setup, function):
                close(end, Emitter.in_front_of(last))
    for end in ends:
        if stray := users(end.setup.result):
            raise stray[0].unsupported("on a queue in the VPTO back end")
        if end.setup.has(PEER):  # the two functions are still launched together
            function.set_attr(PEER, end.setup.attributes[PEER])
        end.setup.remove()
    for setter in function.nested(*SCALE_SETTERS):
        setter.remove()


def _lower_use(t: Emitter, end: QueueEnd) -> None:
    use = t.op.spec.sync
    if use is QueueUse.CLAIM:
        slots.point_view(t, end, end.outgoing, end.claim(t))
    elif use is QueueUse.PUSH:
        for _ in end.where_connected(t):
            if isinstance(t.op["tile"].type, TileType):
                slots.fill(t, end, end.claim(t))
            end.announce(t)
    elif use is QueueUse.FREE:
        if not end.loads_tiles:  # else the pop has freed the slot
            end.free(t)
    elif isinstance(t.op["tile"].type, TileType):
        slots.take(t, end, end.await_entry(t))
        if end.loads_tiles:
            end.free(t)
    else:
        slots.point_view(t, end, end.incoming, end.await_entry(t))


def _ends_of_scope(setup: Op, function: Op) -> list[Op]:
    """The ops in front of which the queue is closed."""
    if setup.parent is function.body:
        return returns_in(function)
    assert setup.parent
    last = terminator(setup.parent)
    if last.successors or not last.spec.is_terminator:
        raise setup.unsupported("here in the VPTO back end; set it up at the function's start")
    return [last]


def _idle_second_core(function: Op) -> None:
    *body, last = ops_in(function.body)
    if last.successors or last.operands:
        raise last.unsupported("in a VPTO function that only the first vector core runs")
    t = Emitter.in_front_of(last)
    for _ in on_first_vector_core(t):
        inside = Builder(t.builder.block, last.origin)
        for op in body:
            inside.move(op)
