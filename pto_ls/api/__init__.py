"""What `import pto_ls` offers. Start at `calls`."""

from pto_ls.analysis.refactorings import RefactoringError
from pto_ls.api.building import Function, Module, Value
from pto_ls.api.calls import check, compile, launch, parse, run, transform
from pto_ls.api.comparing import Comparison, diff
from pto_ls.api.debugging import debug
from pto_ls.api.findings import CompileError, Finding, Findings
from pto_ls.api.profiling import profile
from pto_ls.api.program import Program
from pto_ls.api.refactoring import change_tile, expand_aliases, name_types, place_tiles
from pto_ls.api.validating import Validation, validate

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
    "launch",
    "name_types",
    "parse",
    "place_tiles",
    "profile",
    "run",
    "transform",
    "validate",
]
