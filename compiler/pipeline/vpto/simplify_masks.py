"""Drops interleavings of full masks, which only give full masks again."""

from compiler.dialect.ir import Op
from compiler.dialect.vpto.instructions import MASK_WIDTHS
from compiler.pipeline.manager import Compilation
from compiler.pipeline.vpto.masks import is_full

_INTERLEAVINGS = [f"pto.{name}_b{bits}" for name in ("pintlv", "pdintlv") for bits in MASK_WIDTHS]


def run(module: Op, compilation: Compilation) -> None:
    for op in module.nested(*_INTERLEAVINGS):
        if all(map(is_full, op.operands)):
            op.replace_with(*op.operands)
