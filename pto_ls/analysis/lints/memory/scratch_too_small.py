"""A scratch tile that is smaller than what the pto-isa library writes to it.

The verifier refuses the cases that follow from types alone. These depend on valid shapes.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from compiler.analysis.rehearsal.run import Step
from compiler.analysis.rehearsal.tiles import Tile
from compiler.chip import BLOCK_BYTES, MOST_REPEATS, REGISTER_BYTES, SORTED_RUN, Arch
from compiler.diagnostics import Diagnostic
from compiler.dialect.types import F32, element_of
from compiler.wording import in_bytes
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning
from pto_ls.analysis.lints.subject import Subject

# With these static f32 shapes a row reduction first reduces each block to one element.
_REDUCED_BY_BLOCKS = ((64, 128), (32, 256), (16, 512), (8, 1024))
_LONGEST_COPIED_ROW = MOST_REPEATS * BLOCK_BYTES


class _Need(NamedTuple):
    rows: int
    cols: int
    is_packed: bool = False  # its rows follow each other, whatever the shape of the scratch


def _for_row_reduction(step: Step, src: Tile, rows: int, cols: int) -> _Need | None:
    element = element_of(src.type)
    lanes, dst = REGISTER_BYTES // element.bytes, step.op.tile("dst")
    if not element.is_float or cols <= lanes:
        return None
    is_tuned = src.type.valid == src.type.shape in _REDUCED_BY_BLOCKS and element == F32
    if is_tuned and dst.layout == "DN" and dst.valid[1] == 1:
        return _Need(rows, cols * element.bytes // BLOCK_BYTES, is_packed=True)
    pairs = cols // lanes // 2 if step.op.name == "pto.trowsum" else 1
    return _Need(rows, max(pairs, 1) * lanes)


def _for_column_sum(step: Step, src: Tile, rows: int, cols: int) -> _Need | None:
    return _Need(rows // 2, cols) if step.op.attr("isBinary") and rows > 1 else None


def _for_sort(step: Step, src: Tile, rows: int, cols: int) -> _Need | None:
    """A last run that is not full is padded in scratch, and a short row is copied there whole."""
    is_short = cols * element_of(src.type).bytes <= _LONGEST_COPIED_ROW
    padding = -cols % SORTED_RUN
    return _Need(1, cols + padding if is_short else SORTED_RUN) if padding else None


_NEEDS: dict[str, Callable[[Step, Tile, int, int], _Need | None]] = {
    **dict.fromkeys(["pto.trowmax", "pto.trowmin", "pto.trowsum"], _for_row_reduction),
    "pto.tcolsum": _for_column_sum,
    "pto.tsort32": _for_sort,
}


@once_per_statement
def check(subject: Subject) -> Iterator[Diagnostic]:
    if subject.arch is not Arch.A3:
        return
    for step in subject.rehearsal.distinct:
        op = step.op
        if op.name not in _NEEDS or not (tmp := step.at("tmp")) or not (src := step.at("src")):
            continue
        rows, cols = 1 if src.valid[0] is None else src.valid[0], src.valid[1] or 0
        need = _NEEDS[op.name](step, src, rows, cols) if min(rows, cols) > 0 else None
        size = element_of(src.type).bytes
        if not need or _holds(tmp, need, size):
            continue
        if (when := step.moment.witness(*src.sized_by.operands)) is not None:
            message = (
                f"`{op.name}` of {rows}x{cols} elements{when} keeps {need.rows}x{need.cols} "
                f"partial results, {in_bytes(need.rows * need.cols * size)}, in its scratch, but "
                f"{name_of(op['tmp'], 'that')} is {tmp.type.rows}x{tmp.type.cols}, "
                f"{in_bytes(tmp.type.bytes)}; make it at least {need.rows}x{need.cols}"
            )
            yield warning(op, "scratch-too-small", message, (tmp.allocation, "the scratch tile"))


def _holds(tmp: Tile, need: _Need, size: int) -> bool:
    run = need.cols * size
    pitch = run if need.is_packed else tmp.frame.cols * size
    fits_lines = pitch >= run or need.rows == 1
    return fits_lines and (need.rows - 1) * pitch + run <= tmp.type.rows * tmp.frame.cols * size
