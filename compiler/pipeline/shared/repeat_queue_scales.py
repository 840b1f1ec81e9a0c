"""Sets a queue's vector of scales right before each push that converts with it.

The fixpipe has one such setting for all queues, and reads the tile only when the push runs.
"""

from xdsl.ir import Block

from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, ops_in, owner
from compiler.dialect.tile.queue_links import LOWERED_ID
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    settings = module.nested("pto.set_quant_vector")
    for block in dict.fromkeys(op.parent for op in settings if op.parent):
        _repeat_in(block)


def _repeat_in(block: Block) -> None:
    current: dict[int, Op] = {}
    repeated = set()
    for op in ops_in(block):
        if op.name == "pto.set_quant_vector":
            current[op.attr("id")] = op
        elif op.name == "pto.tpush":
            if setting := current.get(owner(op["pipe_handle"]).attr(LOWERED_ID)):
                Builder.before(op).insert(setting.clone())
                repeated.add(setting)
    for setting in repeated:
        setting.remove()
