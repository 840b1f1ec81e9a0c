"""A product is to be added to one accumulator and put in another, which the cube unit cannot do."""

from collections.abc import Iterator

from compiler.chip import Pipe, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op
from compiler.dialect.types import space_of
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for step in context.steps_of(_may_add_to_another) if context.backend == "emitc" else ():
        op = step.op
        indexing = op.indexing(context.arch)
        for role in indexing.addends if indexing else ():
            addend, result = step.instance.tile(role), step.instance.tile("dst")
            if not addend or not result or addend.root is not None or result.root is not None:
                continue
            if None in (addend.start, result.start) or addend.start == result.start:
                continue
            if (when := step.point.witness(op[role], op["dst"])) is not None:
                message = (
                    f"{name_of(op[role], 'the addend')} lies at byte {addend.start} and "
                    f"{name_of(op['dst'], 'the result')} at byte {result.start}{when}, but "
                    f"`{op.name}` adds to whatever its result holds; use one tile for both"
                )
                note = addend.maker, "the addend lies here"
                yield warning(op, "other-accumulator", message, note)


def _may_add_to_another(op: Op) -> bool:
    """Whether it is a product that takes an accumulator other than its result."""
    if op.spec.pipe is not Pipe.M:
        return False
    return len({tile for tile in op.operands if space_of(tile.type) is Space.ACC}) > 1
