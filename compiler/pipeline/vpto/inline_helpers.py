"""Inlines helpers, so that registers and their layouts never cross a call."""

from compiler.dialect.ir import Op
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.pipeline.cleanup.inlining import inline_calls
from compiler.pipeline.manager import Compilation

_KEPT_APART = ("no_inline", SIMT_ENTRY)


def run(module: Op, compilation: Compilation) -> None:
    inline_calls(module, _is_inlined)


def _is_inlined(function: Op) -> bool:
    return len(function.regions[0].blocks) == 1 and not any(map(function.has, _KEPT_APART))
