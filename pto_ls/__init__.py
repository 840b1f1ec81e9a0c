"""Build, check, compile and run `.pto` kernels from Python."""

TYPE_CHECKING = False  # importing `typing` would add a third to the start of the launcher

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
        import pto_ls.api

        return getattr(pto_ls.api, name)
