"""Which elements of its tiles a routine goes through, after the indexing maps of MLIR's `linalg`.

Each operand has an index for its rows and one for its columns; `1` stands for the first alone. An
element of the result is computed from those of the sources that agree with it on every index:

    indexed("lhs:MK rhs:KN dst:MN", sized_by="lhs rhs")

An index runs over the valid extent of the first operand in `sized_by` that has it. The valid shapes
of the other operands are not asked for, which is how a routine comes to read beyond them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, NamedTuple

from compiler.chip import FRACTAL_ROWS, Space
from compiler.dialect.types import COMPACT_MODES, NONE_BOX, ROW_MAJOR, Dim, Shape, TileType
from compiler.rounding import round_up

FIRST = "1"
_OTHERS = "*"


class Pitch(Enum):
    """What a routine takes to be the length of a line of fractals, up to where the next starts."""

    WHOLE = auto()  # the tile's own extent
    VALID = auto()  # its valid extent
    BY_MODE = auto()  # its valid extent if it is compact, and else its own
    BY_TYPE = auto()  # its own extent if its type fixes a smaller valid one, and else the valid
    INDEXED = auto()  # the extent of the index


class Padding(Enum):
    """What a routine does to its result outside the extents of the indices."""

    KEPT = auto()
    BLOCK_FILLED = auto()  # up to the end of each line's last 32 bytes
    FRACTAL_FILLED = auto()  # up to the edges of the last fractals
    FILLED = auto()
    COPIED = auto()  # from the source, whatever that holds there


@dataclass(frozen=True)
class Indexing:
    maps: Mapping[str, str]  # the two indices of each operand; `*` stands for those not named
    sized_by: Sequence[str]
    takes_least: bool = False  # an index stops at the least extent in `sized_by`, not the first
    pitches: Mapping[str, Pitch] = field(default_factory=dict)
    padding: Padding = Padding.KEPT
    addends: Sequence[str] = ()  # it never looks at these, and adds to what its result holds

    def indices(self, role: str) -> str | None:
        return self.maps.get(role) or self.maps.get(_OTHERS)

    def extents(self, valid_shape: Callable[[str], Shape | None]) -> dict[str, Dim]:
        """How far each index runs. `valid_shape` gives None for an operand that sets no bound."""
        found: dict[str, Dim] = {FIRST: 1}
        for role in self.sized_by:
            for index, extent in zip(self.maps[role], valid_shape(role) or (), strict=False):
                earlier = found.setdefault(index, extent)
                if self.takes_least:
                    is_known = earlier is not None and extent is not None
                    found[index] = min(earlier or 0, extent or 0) if is_known else None
        return found


def indexed(
    maps: str,
    sized_by: str,
    *,
    takes_least: bool = False,
    padding: Padding = Padding.KEPT,
    **pitches: Pitch,
) -> Indexing:
    by_role = dict(entry.split(":") for entry in maps.split())
    return Indexing(by_role, sized_by.split(), takes_least, pitches, padding)


SAME_PLACE = indexed("dst:RC *:RC", sized_by="dst")


class Combines(NamedTuple):
    """For `facts`: each result is the sum, maximum or minimum of the elements behind it."""

    into: Literal["sum", "maximum", "minimum"]


SUMS, TAKES_MAXIMUM, TAKES_MINIMUM = Combines("sum"), Combines("maximum"), Combines("minimum")


def is_compact(tile: TileType) -> bool:
    return COMPACT_MODES[tile.compact] == "normal"


def line_axis(tile: TileType) -> int:
    """The axis along which a line runs: a row of elements or of fractals, or a column of them."""
    return int(tile.blayout == ROW_MAJOR)


def fractal_of(tile: TileType) -> tuple[int, int]:
    """The cube unit writes an accumulator in squares, whatever `fractal` its type states."""
    is_square = tile.space is Space.ACC and tile.slayout != NONE_BOX
    return (FRACTAL_ROWS, FRACTAL_ROWS) if is_square else tile.box


def line_length(tile: TileType, pitch: Pitch, valid: Shape, extents: Shape) -> Dim:
    """In elements, for a tile with this valid shape whose indices have these extents."""
    axis = line_axis(tile)
    whole = tile.shape[axis]
    is_part = (tile.valid[axis] or whole) < whole
    extent = {
        Pitch.WHOLE: whole,
        Pitch.VALID: valid[axis],
        Pitch.BY_MODE: valid[axis] if is_compact(tile) else whole,
        Pitch.BY_TYPE: whole if is_part else valid[axis],
        Pitch.INDEXED: extents[axis],
    }[Pitch.WHOLE if tile.slayout == NONE_BOX else pitch]
    return extent and round_up(extent, fractal_of(tile)[axis])
