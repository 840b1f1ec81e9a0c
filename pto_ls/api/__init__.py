"""What `import pto_ls` offers. Start at `calls`."""

from pto_ls.analysis.refactorings import RefactoringError
from pto_ls.api.building import Function, Module, Value
from pto_ls.api.calls import check, compile, launch, parse, run, transform
from pto_ls.api.debugging import debug
from pto_ls.api.findings import CompileError, Finding, Findings
from pto_ls.api.profiling import profile
from pto_ls.api.program import Program
from pto_ls.api.refactoring import change_tile, expand_aliases, name_types, place_tiles

__all__ = [
    "CompileError",
    "Finding",
    "Findings",
    "Function",
    "Module",
    "Program",
    "RefactoringError",
    "Value",
    "change_tile",
    "check",
    "compile",
    "debug",
    "expand_aliases",
    "launch",
    "name_types",
    "parse",
    "place_tiles",
    "profile",
    "run",
    "transform",
]
