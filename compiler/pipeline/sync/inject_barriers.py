"""Orders the pipes bluntly: a full barrier before each op that touches memory, and at the end."""

from typing import cast

from compiler.analysis.calls import CallGraph
from compiler.analysis.footprints import Footprints, footprints_by_function
from compiler.chip import Pipe
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, ops_in, returns_in
from compiler.pipeline.manager import Compilation
from compiler.pipeline.sync.outline import is_full_barrier
from compiler.pipeline.sync.reasons import Inserted


def beside(op: Op, is_after: bool) -> Builder:
    builder = Builder.after(op) if is_after else Builder.before(op)
    builder.origin = Inserted(op.origin.span, op.origin.source, is_after=is_after)
    return builder


def full_barrier(op: Op, is_after: bool = False) -> Op:
    """The full barrier next to an op, which is added if there is none."""
    neighbour = op.next_op if is_after else op.prev_op
    if is_full_barrier(neighbour):
        return cast(Op, neighbour)
    return beside(op, is_after).op("pto.barrier", pipe=Pipe.ALL)


def separate_accesses(parent: Op, footprints: Footprints) -> bool:
    """Puts a full barrier before each access inside an op. True if there is any."""
    found = False
    for region in parent.regions:
        for block in region.blocks:
            for op in ops_in(block):
                if op.regions and not op.spec.is_sealed:
                    found |= separate_accesses(op, footprints)
                elif footprints.within(op):
                    full_barrier(op)
                    found = True
    return found


def run(module: Op, compilation: Compilation) -> None:
    for function, footprints in footprints_by_function(CallGraph(module), compilation.arch):
        if separate_accesses(function, footprints):
            for end in returns_in(function):
                full_barrier(end)
