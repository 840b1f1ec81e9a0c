"""Fixes that need more than the statement at fault. One file each; a table says which code."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from compiler.diagnostics import Diagnostic
from compiler.frontend.document import Document
from compiler.frontend.tree import Node

Fixer = Callable[[Document, Node, Diagnostic], Diagnostic]

_MODULES = {
    "scratch-too-small": "small_scratch",
    "valid-out-of-range": "loop_past_end",
    "view-widening": "view_widening",
    "valid-shape": "missing_valid_extent",
    "operand-count": "short_cube_load",
    "wrong-version": "other_version",
    "sync-race": "race",
}


@cache
def fixer_for(code: str) -> Fixer | None:
    """It gives the diagnostic with its fixes, or with the reason that there is none."""
    return import_module(f"{__name__}.{_MODULES[code]}").amend if code in _MODULES else None
