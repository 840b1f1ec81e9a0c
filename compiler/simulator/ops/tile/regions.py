"""Code for one kind of core, fusion regions, and what a kernel asks about its launch."""

from compiler.dialect.ir import Op
from compiler.simulator.machine.cores import VECTOR
from compiler.simulator.machine.decoding import CORE, Step, action, controls
from compiler.simulator.machine.interpreter import Function
from compiler.simulator.ops.standard.control_flow import region_step


@controls("pto.section.cube", "pto.section.vector")
def _section(op: Op, function: Function) -> Step:
    kind, run = op.name.removeprefix("pto.section."), region_step(op, function, op.regions[0])
    return lambda slots: run(slots) if slots[CORE].kind == kind else None


@controls("pto.fusion_region")
def _fusion_region(op: Op, function: Function) -> Step:
    return region_step(op, function, op.regions[0])


action("pto.get_l2_cache_offset")(lambda: 0)  # simulated memory is mapped only once
action("pto.get_block_idx")(lambda core: core.block.index)
action("pto.get_block_num")(lambda core: core.launch.settings.blocks)
action("pto.get_subblock_idx")(lambda core: core.subblock)
action("pto.get_subblock_num")(
    lambda core: core.launch.kinds.count(VECTOR) if core.kind == VECTOR else 1
)
