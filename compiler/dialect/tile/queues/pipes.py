"""The pipes on which tiles enter and leave a queue, whether an `id` or a handle names it."""

from compiler.chip import FREEING_PIPES, Pipe, Space
from compiler.dialect.fields import OpLike
from compiler.dialect.routines import PLAIN, Routine, Varying, by_isa
from compiler.dialect.tile.queues.slots import has_slots_in_gm
from compiler.dialect.types import space_of

_ARRIVALS = {space: Routine(pipe, pipe, only_waits=True) for space, pipe in FREEING_PIPES.items()}


def push_pipe(op: OpLike) -> Pipe | None:
    space = space_of(op["tile"].type)
    return {Space.ACC: Pipe.FIX, Space.VEC: Pipe.MTE3}.get(space) if space else None


def _loading_pipe(op: OpLike) -> Pipe | None:
    return Pipe.MTE2 if space_of(op["tile"].type) in _ARRIVALS else None


def _lands_on_chip(op: OpLike) -> bool:
    """Whether the producer on A5 writes straight into the tile. Both ways, it always does."""
    queue = op.maker("pipe_handle") if op.has("pipe_handle") else None
    return not has_slots_in_gm(queue) and space_of(op["tile"].type) in _ARRIVALS


def _arrival(op: OpLike) -> Routine:
    """Only the pipe that usually reads such a tile waits for it. The others run ahead."""
    return _ARRIVALS[op.tile("tile").space] if _lands_on_chip(op) else PLAIN


POP_PIPE: Varying[Pipe | None] = by_isa(
    a2a3=_loading_pipe, a5=lambda op: Pipe.S if _lands_on_chip(op) else _loading_pipe(op)
)
POP_ROUTINE = by_isa(a2a3=PLAIN, a5=_arrival)
