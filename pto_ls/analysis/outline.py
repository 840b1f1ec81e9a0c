"""The names under which the server imports four features."""

from pto_ls.analysis.call_hierarchy import calls, function_at
from pto_ls.analysis.folding import comment_folds, region_folds
from pto_ls.analysis.selection import selections
from pto_ls.analysis.symbols import Symbol, function_names, function_symbol, symbols

__all__ = [
    "Symbol",
    "calls",
    "comment_folds",
    "function_at",
    "function_names",
    "function_symbol",
    "region_folds",
    "selections",
    "symbols",
]
