"""Fixes that need more than the statement at fault. One file each; a table says which code."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from compiler.diagnostics import Diagnostic
from compiler.frontend.document import Document
from compiler.frontend.tree import Node

Fixer = Callable[[Document, Node, Diagnostic], Diagnostic]

_MODULES = {
    "scratch-too-small": ["small_scratch"],
    "pitch-mismatch": ["compact_tile"],
    "valid-out-of-range": ["loop_past_end"],
    "view-widening": ["view_widening"],
    "valid-shape": ["missing_valid_extent"],
    "operand-count": ["short_cube_load", "older.gather_scratch"],
    "operand-type": ["older.ffts_pointer"],
    "missing-attribute": ["older.gather_axis"],
    "invalid-type": ["older.mask_granularity"],
    "syntax": ["older.strides_comma"],
    "unknown-op": ["guessed_op", "older.renamed_op", "older.subset"],
    "wrong-version": ["other_version"],
    "sync-race": ["race"],
}


@cache
def fixers_for(code: str) -> list[Fixer]:
    """Each in turn gives the diagnostic with its fixes, or with the reason that there is none."""
    return [import_module(f"{__name__}.{name}").amend for name in _MODULES.get(code, ())]
