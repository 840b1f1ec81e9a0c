"""Inlines the functions marked as tile helpers, before memory and flags are planned."""

from compiler.dialect.ir import Op
from compiler.pipeline.cleanup.inlining import inline_calls
from compiler.pipeline.manager import Compilation


def is_tile_helper(function: Op) -> bool:
    return function.has("pto.tileop.helper")


def run(module: Op, compilation: Compilation) -> None:
    inline_calls(module, is_tile_helper)
