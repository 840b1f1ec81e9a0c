"""Warnings about kernels that compile, and then hang, race or compute garbage.

Each lint is a module below with a function `check(context)` that yields diagnostics. A false alarm
costs more than a miss: a lint warns only of what it can show, and gives a witness.
"""

from collections.abc import Iterable
from importlib import import_module

from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op, functions
from compiler.pipeline.backends import backend_of
from compiler.pipeline.manager import SEAM, SOURCE, Compilation, Observer
from pto_ls.analysis.lints.context import LintContext, ModuleContext

# For each stage of the pipeline, or pass after which to look: the lints that run there.
_LINTS: dict[str, tuple[str, ...]] = {
    SOURCE: (
        "bounds.valid_out_of_range",
        "bounds.window_outside",
        "bounds.store_window",
        "bounds.invalid_values",
        "instructions.addresses",
        "instructions.spoiled_tail",
        "memory.tile_past_end",
        "memory.misaligned_tile",
        "memory.scratch_too_small",
        "memory.overlapping_operands",
        "memory.live_data_overwritten",
        "memory.misread_tile",
        "memory.unwritten_tile",
        "lost_work.unread_result",
        "lost_work.stored_twice",
        "lost_work.overlapping_rows",
        "sync.blocks",
        "incomplete",
    ),
    "pto-infer-validate-pipe-init": ("sync.queue_size",),
    "pto-remove-identity-tmov": ("sync.turned_off",),  # the last pass before flags are added
    SEAM: (
        "sync.pairs",
        "sync.races",
        "sync.missing",
        "sync.cores",
        "library.empty_tile",
        "memory.other_accumulator",
        "instructions.fields",
    ),
    "pto-lower-frontend-pipe-ops": ("memory.queue_entry",),
    "pto-infer-vpto-vecscope": ("rebuilt_address", "instructions.memory_barriers"),
}


class Linter(Observer):
    def after(self, name: str, module: Op, compilation: Compilation) -> None:
        self.reached(name, module, compilation)

    def reached(self, stage: str, module: Op, compilation: Compilation) -> None:
        if stage not in _LINTS:
            return
        shared = ModuleContext(module, compilation.arch)
        earlier = list(compilation.diagnostics)
        for function in functions(module):
            backend = backend_of(next(function.ancestors()), compilation)
            context = LintContext(function, shared, compilation.options, backend, earlier)
            for lint in _LINTS[stage]:
                found: Iterable[Diagnostic] = import_module(f"{__name__}.{lint}").check(context)
                compilation.report(*found)
