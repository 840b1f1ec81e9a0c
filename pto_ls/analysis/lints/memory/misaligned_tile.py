"""An op works on a slice, or a tile at a computed address, that starts inside a block."""

from collections.abc import Iterator

from xdsl.ir import SSAValue

from compiler.chip import BLOCK_BYTES, Pipe, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import owner
from compiler.dialect.types import element_of, spell_shape
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    yield from _starts(context)
    yield from _extractions(context)


def _extractions(context: LintContext) -> Iterator[Diagnostic]:
    """The cube's loads address whole boxes. A single row is fetched in another way."""
    for step in context.accesses:
        op = step.op
        if op.name != "pto.textract" or op.tile("dst").space not in (Space.LEFT, Space.RIGHT):
            continue
        box = op.tile("src").box if op.tile("dst").rows > 1 else (1, 1)
        for role, unit in zip(("index_row", "index_col"), box, strict=True):
            index = step.instance.number(role) or 0
            if index % unit and (when := step.point.witness(op[role])) is not None:
                message = (
                    f"`{role}` is {index}{when}, but must be a multiple of {unit}, as "
                    f"{name_of(op['src'])} is stored in {spell_shape(box)} boxes"
                )
                yield warning(op, "misaligned-tile", message, (owner(op["src"]), "the source"))


def _starts(context: LintContext) -> Iterator[Diagnostic]:
    for step, use, tile in context.tile_uses:
        if not tile.start or not (excess := tile.start % BLOCK_BYTES) or not use.region:
            continue
        if step.op.pipe(context.arch) in (None, Pipe.S):
            continue
        if (when := step.point.witness(use.value)) is None:
            continue
        within = (
            f" of {name_of(tile.root, 'its allocation')}" if isinstance(tile.root, SSAValue) else ""
        )
        message = (
            f"{name_of(use.value)} starts at byte {tile.start}{within}{when}, but "
            f"`{step.op.name}` needs a multiple of {BLOCK_BYTES}, such as {tile.start - excess}; "
            f"move in steps of {BLOCK_BYTES // element_of(tile.tile).bytes} elements"
        )
        placed = owner(tile.value if tile.offsets else use.value)
        yield warning(placed, "misaligned-tile", message, (step.op, "it is used here"))
