"""Build, check, compile and run `.pto` kernels from Python."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Comparison",
    "CompileError",
    "Finding",
    "Findings",
    "Function",
    "Module",
    "Program",
    "RefactoringError",
    "Validation",
    "Value",
    "change_tile",
    "check",
    "compile",
    "debug",
    "diff",
    "expand_aliases",
    "name_types",
    "parse",
    "place_tiles",
    "profile",
    "run",
    "transform",
    "validate",
]

if TYPE_CHECKING:
    from pto_ls.api import (
        Comparison,
        CompileError,
        Finding,
        Findings,
        Function,
        Module,
        Program,
        RefactoringError,
        Validation,
        Value,
        change_tile,
        check,
        compile,
        debug,
        diff,
        expand_aliases,
        name_types,
        parse,
        place_tiles,
        profile,
        run,
        transform,
        validate,
    )
else:

    def __getattr__(name: str) -> object:
        """Every command imports this package, so the compiler is loaded only on first use."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("pto_ls.api"), name)
