"""The ops that order pipes, and the flag or lock that each one names."""

from compiler.analysis.ordering.faults import Lock
from compiler.analysis.ordering.order import PIPES
from compiler.chip import BUFFER_IDS, EVENT_IDS, Flag, Pipe
from compiler.dialect.ir import Op
from compiler.dialect.tile.sync import PIPE_OF_OP_CLASS

# These raise a flag or take a lock; those lower or release it.
UPS = ("pto.set_flag", "pto.set_flag_dyn", "pto.get_buf", "pto.get_buf_dyn")
DOWNS = ("pto.wait_flag", "pto.wait_flag_dyn", "pto.rls_buf", "pto.rls_buf_dyn")
FLAGS_AND_LOCKS = frozenset(UPS + DOWNS)
TO_CORES = ("pto.sync.set", "pto.set_cross_block", "pto.set_intra_block")
FROM_CORES = ("pto.sync.wait", "pto.wait_cross_block", "pto.wait_intra_block")
_FENCES = ("pto.barrier", "pto.tsync", "pto.fence.barrier_all", "pto.syncall")
ORDERING = FLAGS_AND_LOCKS.union(TO_CORES, FROM_CORES, _FENCES, ["func.call"])
_PIPES = {**{pipe.value: pipe for pipe in Pipe}, **PIPE_OF_OP_CLASS}


def pipe_named(op: Op, attribute: str) -> Pipe | None:
    return _PIPES.get(op.attr(attribute))


def keys_of(op: Op, number: int | None = None) -> list[Flag | Lock]:
    """The flag or lock of an op; with an id that is not known, all that it may be."""
    if op.has("op_type"):
        number = op.attr("buf_id") if number is None else number
        pipe = pipe_named(op, "op_type")
        ids = range(BUFFER_IDS) if number is None else [number]
        return [Lock(pipe, id) for id in ids] if pipe else []
    source, target = pipe_named(op, "src_pipe"), pipe_named(op, "dst_pipe")
    if source not in PIPES or target not in PIPES:
        return []
    if stated := op.attr("event_id"):
        number = int(stated.removeprefix("EVENT_ID"))
    return [Flag(source, target, id) for id in (range(EVENT_IDS) if number is None else [number])]
