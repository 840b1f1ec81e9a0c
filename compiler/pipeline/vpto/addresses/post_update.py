"""Turns strided accesses into post-update forms, which move their own pointer at no cost.

    scf.for %i = ... step %c64 {
      %v = pto.vlds %buffer[%i]

becomes

    scf.for %i = ... step %c64 iter_args(%p = %buffer) {
      %v, %next = pto.vlds %p[%c64]
      scf.yield %next
"""

from compiler.analysis.linear import Sums
from compiler.analysis.ranges import ir_ranges, trace_ir
from compiler.dialect.ir import Op
from compiler.dialect.vpto.vector.rules import SCOPES
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.addresses.loops import Loop, drop_idle_counters
from compiler.pipeline.vpto.addresses.runs import chain_runs, exact_sums
from compiler.pipeline.vpto.addresses.scalars import remove_unused


def run(module: Op, compilation: Compilation) -> None:
    scopes, arch = module.nested(*SCOPES), compilation.arch
    # Nothing is replaced or deleted while an analysis is in use.
    sums = Sums(trace_ir, ir_ranges())
    loops = [loop for scope in scopes for loop in scope.nested("scf.for")]
    changed = {loop: old for loop in loops if (old := Loop(loop, sums, arch).carry_pointers())}
    remove_unused(value for old in changed.values() for value in old)
    remove_unused([value for loop in reversed(changed) for value in drop_idle_counters(loop)])

    sums = exact_sums(ir_ranges())
    holders = (op for scope in scopes for op in (scope, *scope.nested()))
    blocks = [block for op in holders for region in op.regions for block in region.blocks]
    remove_unused([value for block in blocks for value in chain_runs(block, sums, arch)])
