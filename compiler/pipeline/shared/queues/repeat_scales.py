"""Sets a queue's scale, or vector of scales, right before each push that converts with it.

The fixpipe has one such setting for all queues, and reads the tile only when the push runs.
"""

from xdsl.ir import Block

from compiler.dialect.builder import Builder
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.ir import Op, ops_in, owner, users
from compiler.dialect.tile.queues.epilogue import SCALE_SETTERS
from compiler.dialect.tile.queues.links import LOWERED_ID, SCALED_ELEMENT
from compiler.dialect.types import Scalar
from compiler.pipeline.manager import Compilation
from compiler.pipeline.shared.queues.ends import Reservations, queues_of


def run(module: Op, compilation: Compilation) -> None:
    if settings := module.nested(*SCALE_SETTERS):
        popped = _popped_elements(module)
        for block in dict.fromkeys(op.parent for op in settings if op.parent):
            _repeat_in(block, popped)


def _popped_elements(module: Op) -> dict[Op, Scalar]:
    """The element type that the consumer pops, for each end of a queue."""
    found: dict[Op, Scalar] = {}
    for ends in queues_of(module, Reservations(module)):
        pops = (op for end in ends for op in users(end.result) if op.spec.sync is QueueUse.POP)
        if pop := next(pops, None):
            found |= dict.fromkeys(ends, pop.element("tile"))
    return found


def _repeat_in(block: Block, popped: dict[Op, Scalar]) -> None:
    current: dict[int, Op] = {}
    repeated = set()
    for op in ops_in(block):
        if op.name in SCALE_SETTERS:
            current[op.attr("id")] = op
        elif op.spec.sync is QueueUse.PUSH:
            queue = owner(op["pipe_handle"])
            if setting := current.get(queue.attr(LOWERED_ID)):
                copy = setting.clone()
                if copy.has("scale") and queue in popped:
                    copy.set_attr(SCALED_ELEMENT, popped[queue])
                Builder.before(op).insert(copy)
                repeated.add(setting)
    for setting in repeated:
        setting.remove()
