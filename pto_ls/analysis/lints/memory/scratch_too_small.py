"""A scratch tile that is smaller than what the pto-isa library writes to it.

The verifier refuses the cases that follow from types alone. These depend on valid shapes.
"""

from collections.abc import Iterator

from compiler.analysis.buffers import Buffer
from compiler.chip import ByIsa
from compiler.diagnostics import Diagnostic
from compiler.dialect.routines import Room
from compiler.dialect.types import element_of
from compiler.rounding import ceil_div
from compiler.wording import in_bytes
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning

_ROOMS_HOLD = ByIsa(a2a3=True, a5=False)  # the declared ones were read from one library only


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for step in context.accesses:
        op, tmp = step.op, step.instance.tile("tmp")
        scratch = op.scratch(context.arch) if tmp else None
        if not (tmp and scratch and scratch.room) or not (
            src := step.instance.tile(scratch.sized_by)
        ):
            continue
        rows, cols = 1 if src.shape[0] is None else src.shape[0], src.shape[1] or 0
        need = scratch.room(op, rows, cols) if min(rows, cols) > 0 else None
        size = element_of(src.tile).bytes
        if not need or _holds(tmp, need, size) or not _ROOMS_HOLD[context.arch.isa]:
            continue
        if (when := step.point.witness(*src.sizing)) is not None:
            wanted_cols = ceil_div(need.cols * size, element_of(tmp.tile).bytes)
            message = (
                f"`{op.name}` of {rows}x{cols} elements{when} keeps {need.rows}x{need.cols} "
                f"partial results, {in_bytes(need.rows * need.cols * size)}, in its scratch, but "
                f"{name_of(op['tmp'], 'that')} is {tmp.tile.rows}x{tmp.tile.cols}, "
                f"{in_bytes(tmp.tile.bytes)}; make it at least {need.rows}x{wanted_cols}"
            )
            yield warning(op, "scratch-too-small", message, (tmp.maker, "the scratch tile"))


def _holds(tmp: Buffer[int], need: Room, size: int) -> bool:
    run, line = need.cols * size, (tmp.frame or tmp.tile).cols * element_of(tmp.tile).bytes
    pitch = run if need.is_packed else line
    fits_lines = pitch >= run or need.rows <= 1
    return fits_lines and (need.rows - 1) * pitch + run <= tmp.tile.rows * line
