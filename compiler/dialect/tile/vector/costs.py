"""The costs that tile ops share. The instructions are those of A2/A3, as pto-isa times them.

On a chip with vector registers an op is timed through its template, unless it has a `LibraryLoop`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from compiler.dialect.enums import is_refined
from compiler.dialect.interfaces.costs import Cost, LibraryLoop, Repeats, Walk
from compiler.dialect.routines import Varying, by_isa
from compiler.dialect.rules import FP4

if TYPE_CHECKING:
    from compiler.dialect.fields import OpLike

TWO_SOURCES = Repeats(2, 24, Walk.ROWS)
ONE_SOURCE = Repeats(1, 26)
FILL = Repeats(1, 24)
DIVIDE = Repeats(4, 30, Walk.ROWS)
TRANSCENDENTAL = Repeats(2, 32)
COMPARE = Repeats(2, 36, Walk.ROWS)
SELECT = Repeats(2, 27, Walk.ROWS)
SORT = Repeats(32, 21)  # a repeat sorts half as many bytes as it would add
MERGE = Repeats(20, 20, is_guess=True)
SPREAD_ROWS = Repeats(1, 18, Walk.ONE_PER_EIGHT_ROWS)
FOLD_ROWS = replace(TWO_SOURCES, walk=Walk.FOLDING_ROWS)
FOLD_COLUMNS = replace(TWO_SOURCES, walk=Walk.FOLDING_COLUMNS)
REDUCE_ROWS = Repeats(7, 46, Walk.ONE_PER_ROW)

_EXACT_DIVISION = {4: LibraryLoop(346), 2: LibraryLoop(168)}  # by the bytes of an element
# These routines put a fence before each store.
_TO_ONE_BYTE = LibraryLoop(12, nested_cycles=40, row_cycles=40)
_TO_HALF_A_BYTE = LibraryLoop(12, nested_cycles=80, row_cycles=40)
# These spread their lanes with further instructions.
_FROM_ONE_BYTE, _FROM_HALF_A_BYTE = LibraryLoop(5.5), LibraryLoop(2)


def with_one_row(first: Repeats, *others: Repeats) -> Callable[["OpLike"], Cost]:
    """The cost of an op that applies one row to every row. The type of `dst` picks the routine."""

    def cost(op: "OpLike") -> Cost:
        tile = op.tile("dst")
        is_whole = tile.valid[1] == tile.cols or tile.rows == 1
        return (first if is_whole else replace(first, walk=Walk.ROW_BY_ROW), *others)

    return cost


def division(*instructions: Repeats) -> Varying[Cost | None]:
    """The cost of an op that divides, with these instructions on A2/A3."""
    return by_isa(a2a3=instructions, a5=_exact_division)


def _exact_division(op: "OpLike") -> Cost | None:
    is_exact = is_refined(op.attr("precisionType")) and op.element("dst").is_float
    return _EXACT_DIVISION.get(op.element("dst").bytes) if is_exact else None


def _conversion_loop(op: "OpLike") -> Cost | None:
    source, target = op.element("src"), op.element("dst")
    if target in FP4:
        return _TO_HALF_A_BYTE
    if source in FP4:
        return _FROM_HALF_A_BYTE
    if source.is_integer or target.is_integer:
        return None
    return {(4, 1): _TO_ONE_BYTE, (1, 4): _FROM_ONE_BYTE}.get((source.bytes, target.bytes))


CONVERT: Varying[Cost | None] = by_isa(a2a3=(Repeats(1, 27),), a5=_conversion_loop)
