"""Build, check, compile and run `.pto` kernels from Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = [
    "CompileError",
    "Finding",
    "Findings",
    "Function",
    "Module",
    "Program",
    "Value",
    "check",
    "compile",
    "parse",
    "run",
]

if TYPE_CHECKING:
    from pto_ls.api import CompileError, Finding, Findings, Program, check, compile, parse, run
    from pto_ls.building import Function, Module, Value
else:

    def __getattr__(name: str) -> Any:
        """Every command imports this package, so the compiler is loaded only on first use."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "building" if name in ("Function", "Module", "Value") else "api"
        return getattr(import_module(f"pto_ls.{home}"), name)
