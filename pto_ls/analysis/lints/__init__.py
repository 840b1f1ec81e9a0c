"""Warnings about kernels that compile, and then hang, race or compute garbage.

Each lint is a module here with a function `check(subject)` that yields diagnostics. A false alarm
costs more than a miss: a lint warns only of what it can show, and gives a witness.
"""

from collections.abc import Iterable
from importlib import import_module

from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op, functions
from compiler.pipeline.backends import backend_of
from compiler.pipeline.manager import SEAM, SOURCE, Compilation, Observer
from pto_ls.analysis.lints.subject import Subject

# For each stage of the pipeline, or pass after which to look: the lints that run there.
_LINTS: dict[str, tuple[str, ...]] = {
    SOURCE: (
        "valid_out_of_range",
        "window_outside",
        "store_window",
        "tile_past_end",
        "misaligned_tile",
        "scratch_too_small",
        "overlapping_operands",
        "live_data_overwritten",
        "unwritten_tile",
    ),
    "pto-infer-validate-pipe-init": ("sync_queue_size", "sync_queue_uneven"),
    SEAM: (
        "sync_pairs",
        "sync_races",
        "sync_missing",
        "sync_turned_off",
        "library_layout",
        "library_element",
        "library_empty_tile",
    ),
    "pto-infer-vpto-vecscope": ("rebuilt_address",),
}


class Linter(Observer):
    def after(self, name: str, module: Op, compilation: Compilation) -> None:
        self.reached(name, module, compilation)

    def reached(self, stage: str, module: Op, compilation: Compilation) -> None:
        for function in functions(module) if stage in _LINTS else ():
            backend = backend_of(next(function.ancestors()), compilation)
            subject = Subject(function, compilation.arch, compilation.options, backend)
            for lint in _LINTS[stage]:
                found: Iterable[Diagnostic] = import_module(f"{__name__}.{lint}").check(subject)
                compilation.report(*found)
