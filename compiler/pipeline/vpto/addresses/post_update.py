"""Turns strided accesses into post-update forms, which move their own pointer at no cost.

    scf.for %i = ... step %c64 {
      %v = pto.vlds %buffer[%i]

becomes

    scf.for %i = ... step %c64 iter_args(%p = %buffer) {
      %v, %next = pto.vlds %p[%c64]
      scf.yield %next
"""

from compiler.analysis.integers import AffineForms, integers_of_ir
from compiler.analysis.value_flow import counted_loops_in, vector_scopes_in
from compiler.dialect.ir import Op
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.addresses.loops import VectorLoop, drop_idle_counters
from compiler.pipeline.vpto.addresses.runs import chain_runs, exact_forms
from compiler.pipeline.vpto.addresses.scalars import remove_unused


def run(module: Op, compilation: Compilation) -> None:
    scopes, arch = vector_scopes_in(module), compilation.arch
    # Nothing is replaced or deleted while an analysis is in use.
    forms = AffineForms(integers_of_ir())
    loops = [loop for scope in scopes for loop in counted_loops_in(scope)]
    changed = {
        loop: old for loop in loops if (old := VectorLoop(loop, forms, arch).carry_pointers())
    }
    remove_unused(value for old in changed.values() for value in old)
    remove_unused([value for loop in reversed(changed) for value in drop_idle_counters(loop)])

    forms = exact_forms(integers_of_ir())
    holders = (op for scope in scopes for op in (scope, *scope.nested()))
    blocks = [block for op in holders for region in op.regions for block in region.blocks]
    remove_unused([value for block in blocks for value in chain_runs(block, forms, arch)])
