"""What `import pto_ls` offers. Start at `calls`."""

from pto_ls.api.building import Function, Module, Value
from pto_ls.api.calls import check, compile, launch, parse, run, transform
from pto_ls.api.debugging import debug
from pto_ls.api.findings import CompileError, Finding, Findings
from pto_ls.api.profiling import profile
from pto_ls.api.program import Program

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
    "debug",
    "launch",
    "parse",
    "profile",
    "run",
    "transform",
]
