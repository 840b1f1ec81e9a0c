"""Gives a scratch tile to each op whose routine takes one, and that has no `tmp`."""

from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, named
from compiler.dialect.routines import ScratchUse
from compiler.dialect.types import I64, ShapedType, VectorType
from compiler.pipeline.manager import Compilation


def run(module: Op, compilation: Compilation) -> None:
    is_planned = compilation.options.level != "level3"
    for op in module.nested():
        if op.spec.scratch is None or op.has("tmp") or not _works_on_tiles(op):
            continue
        if (scratch := op.scratch(compilation.arch)) is None:
            continue
        if is_planned or scratch.use is ScratchUse.PLACEHOLDER:
            builder = Builder.before(op)
            address = None if is_planned else builder.constant(0, I64)
            allocated = builder.value("pto.alloc_tile", address, result=scratch.tile(op))
            op.set_operands("tmp", named(allocated, "tmp"))
        elif scratch.use is ScratchUse.NEEDED:
            message = (
                f"`{op.name}` needs a scratch tile here, and at level3 the source must give it: "
                f"add a `tmp` operand such as a {scratch.tile(op)}"
            )
            compilation.report(op.finding("scratch-operand", message))


def _works_on_tiles(op: Op) -> bool:
    """The oldest spelling of some ops has tensors or views in place of tiles."""
    types = (value.type for _, value, _ in op.effects())
    return not any(isinstance(t, ShapedType) and not isinstance(t, VectorType) for t in types)
