"""An op works on a slice, or a tile at a computed address, that starts inside a block."""

from collections.abc import Iterator

from compiler.chip import BLOCK_BYTES, Pipe, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import owner
from compiler.dialect.types import element_of, spell_shape
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning
from pto_ls.analysis.lints.subject import Subject


@once_per_statement
def check(subject: Subject) -> Iterator[Diagnostic]:
    yield from _starts(subject)
    yield from _extractions(subject)


def _extractions(subject: Subject) -> Iterator[Diagnostic]:
    """The cube's loads address whole boxes. A single row is fetched in another way."""
    for step in subject.rehearsal.distinct:
        op = step.op
        if op.name != "pto.textract" or op.tile("dst").space not in (Space.LEFT, Space.RIGHT):
            continue
        box = op.tile("src").box if op.tile("dst").rows > 1 else (1, 1)
        for role, unit in zip(("index_row", "index_col"), box, strict=True):
            if (step.at(role) or 0) % unit and (when := step.moment.witness(op[role])) is not None:
                message = (
                    f"`{role}` is {step.at(role)}{when}, but must be a multiple of {unit}, as "
                    f"{name_of(op['src'])} is stored in {spell_shape(box)} boxes"
                )
                yield warning(op, "misaligned-tile", message, (owner(op["src"]), "the source"))


def _starts(subject: Subject) -> Iterator[Diagnostic]:
    for step, touch, tile in subject.rehearsal.touches:
        if not tile.start or not (excess := tile.start % BLOCK_BYTES) or not tile.surely:
            continue
        if step.op.pipe(subject.arch) in (None, Pipe.S):
            continue
        if (when := step.moment.witness(touch.value)) is None:
            continue
        within = f" of {name_of(tile.root, 'its allocation')}" if tile.root else ""
        message = (
            f"{name_of(touch.value)} starts at byte {tile.start}{within}{when}, but "
            f"`{step.op.name}` needs a multiple of {BLOCK_BYTES}, such as {tile.start - excess}; "
            f"move in steps of {BLOCK_BYTES // element_of(tile.type).bytes} elements"
        )
        placed = tile.cut.op if tile.cut else owner(touch.value)
        yield warning(placed, "misaligned-tile", message, (step.op, "it is used here"))
