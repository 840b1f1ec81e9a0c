"""A tile is used with a valid extent that is negative, or larger than the tile."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning
from pto_ls.analysis.lints.subject import Subject


@once_per_statement
def check(subject: Subject) -> Iterator[Diagnostic]:
    for step, touch, tile in subject.rehearsal.touches:
        for role, valid, limit in zip(VALID_OPERANDS, tile.valid, tile.type.shape, strict=True):
            if valid is None or 0 <= valid <= limit or not (given := tile.sized_by.get(role)):
                continue
            if (when := step.moment.witness(given)) is not None:
                lines = "rows" if role == "valid_row" else "columns"
                message = (
                    f"{name_of(given, f'`{role}`')} is {valid}{when}, but "
                    f"{name_of(touch.value)} can have only 0 to {limit} valid {lines}"
                )
                use = step.op, f"`{step.op.name}` then works on {valid} {lines}"
                yield warning(tile.sized_by, "valid-out-of-range", message, use)
