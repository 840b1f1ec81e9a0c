"""The flag, lock or pipe that an op which orders pipes names."""

from compiler.analysis.ordering.faults import Lock
from compiler.analysis.ordering.order import PIPES
from compiler.chip import BUFFER_IDS, MOST_EVENT_IDS, Flag, Pipe
from compiler.dialect.interfaces.signals import Barrier, BufferLock, Half, PipeFlag
from compiler.dialect.ir import Op
from compiler.dialect.tile.sync import PIPE_OF_OP_CLASS

_PIPES = {**{pipe.value: pipe for pipe in Pipe}, **PIPE_OF_OP_CLASS}


def is_half(op: Op) -> bool:
    """Whether the op sets or waits for a flag between pipes, or takes or releases a lock."""
    return isinstance(op.spec.sync, Half)


def is_first_half(op: Op) -> bool:
    return isinstance(op.spec.sync, Half) and op.spec.sync.is_first


def pipe_named(op: Op, attribute: str) -> Pipe | None:
    return _PIPES.get(op.attr(attribute))


def drained_by(op: Op) -> Pipe | None:
    """The pipe of a barrier; None for any other op."""
    if not isinstance(barrier := op.spec.sync, Barrier):
        return None
    return pipe_named(op, barrier.pipe) if barrier.pipe else Pipe.ALL


def keys_of(op: Op, number: int | None = None) -> list[Flag | Lock]:
    """The flag or lock of an op; with an id that is not known, all that it may be."""
    match op.spec.sync:
        case BufferLock(pipe=name) if pipe := pipe_named(op, name):
            number = op.attr("buf_id") if number is None else number
            return [Lock(pipe, id) for id in (range(BUFFER_IDS) if number is None else [number])]
        case PipeFlag() as flag:
            source, target = pipe_named(op, flag.source), pipe_named(op, flag.target)
            if stated := op.attr("event_id"):
                number = int(stated.removeprefix("EVENT_ID"))
            ids = range(MOST_EVENT_IDS) if number is None else [number]
            if source in PIPES and target in PIPES:
                return [Flag(source, target, id) for id in ids]
    return []
