"""A tile is used with a valid extent that is negative, or larger than the tile."""

from collections.abc import Iterator

from compiler.diagnostics import Diagnostic
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for step, use, tile in context.tile_uses:
        if not (sizer := tile.sized_by):
            continue
        for role, valid, limit in zip(VALID_OPERANDS, tile.shape, tile.tile.shape, strict=True):
            if valid is None or 0 <= valid <= limit or not (given := sizer.get(role)):
                continue
            if (when := step.point.witness(given)) is not None:
                lines = "rows" if role == "valid_row" else "columns"
                message = (
                    f"{name_of(given, f'`{role}`')} is {valid}{when}, but "
                    f"{name_of(use.value)} can have only 0 to {limit} valid {lines}"
                )
                note = step.op, f"`{step.op.name}` then works on {valid} {lines}"
                yield warning(sizer, "valid-out-of-range", message, note)
