"""Check and run `.pto` kernels from Python: `parse`, `run` and `CompileError`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pto_ls.api import CompileError, Findings, Program, parse, run

__all__ = ["CompileError", "Findings", "Program", "parse", "run"]


def __getattr__(name: str) -> Any:
    """Every command imports this package, so the compiler is loaded only on first use."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pto_ls import api

    return getattr(api, name)
