"""Drops interleavings of full masks, which only give full masks again."""

from compiler.dialect.ir import Op, Value, producer
from compiler.pipeline.manager import Compilation

_WIDTHS = (8, 16, 32)
PATTERN_MASKS = tuple(f"pto.{name}_b{bits}" for name in ("pset", "pge") for bits in _WIDTHS)
_INTERLEAVINGS = tuple(f"pto.{name}_b{bits}" for name in ("pintlv", "pdintlv") for bits in _WIDTHS)


def run(module: Op, compilation: Compilation) -> None:
    for op in module.nested(*_INTERLEAVINGS):
        if all(map(is_full, op.operands)):
            op.replace_with(*op.operands)


def is_full(mask: Value) -> bool:
    source = producer(mask, *PATTERN_MASKS)
    return source is not None and source.attr("pattern") == "PAT_ALL"
