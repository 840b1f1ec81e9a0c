"""Where the elements of a tile lie in a queue's slot, as each end's routine works that out.

Through global memory, an entry is a dense matrix, and each end takes its pitch and its own place in
it from its own valid shape. On A5 the producer can also write straight into the consumer's tile,
for which it assumes a shape. The two ends exchange nothing, so only the kernel can make them agree.
"""

from typing import NamedTuple

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Arch, Space
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.indexing import Indexing, Pitch, indexed
from compiler.dialect.routines import Varying, by_isa, compiles_only, works_only
from compiler.dialect.rules import when, where
from compiler.dialect.site import Rule, Site
from compiler.dialect.tile.measures import Extents, multiple_of
from compiler.dialect.tile.queues.entries import ODD_SPLITS
from compiler.dialect.tile.queues.links import Direction
from compiler.dialect.tile.rules import laid_out
from compiler.dialect.types import TileType

Pair = tuple[int, int]
BY_ROWS, BY_COLUMNS = 1, 2  # values of `split`


def split_axis(split: int) -> int | None:
    return (split - 1) % 2 if split else None


def has_slots_in_gm(setup: OpLike | None) -> bool:
    """For a chip that can also deliver tiles itself, as it always does in a two-way queue."""
    if setup is None or setup.attr("dir_mask") == Direction.BOTH:
        return False
    return setup.has("gm_addr") or setup.has("gm_slot_tensor")


def passes_through_gm(setup: OpLike | None, arch: Arch) -> bool:
    """Whether the tiles of the queue that this op sets up are stored and loaded again."""
    return not arch.queues_deliver_on_chip or has_slots_in_gm(setup)


class Part(NamedTuple):
    """What one core pushes or pops of an entry."""

    corner: Pair  # its first row and column in the entry
    shape: Pair
    pitch: int  # the columns that this core takes the whole entry to have

    @property
    def offset(self) -> int:
        """In elements from the start of the slot."""
        return self.corner[0] * self.pitch + self.corner[1]

    @property
    def end(self) -> int:
        rows, cols = self.shape
        return self.offset + (rows - 1) * self.pitch + cols if rows and cols else 0


def own_part(space: Space, valid: Pair, split: int, subblock: int) -> Part:
    """The cube core has all of the entry. A vector core takes the other's part to be like its own.

    With an odd split, the first core has the spare line.
    """
    (rows, cols), axis = valid, split_axis(split)
    if space is not Space.VEC or axis is None:
        return Part((0, 0), valid, cols)
    spare = int(split in ODD_SPLITS)
    if axis == 0:
        return Part((subblock * (rows + spare), 0), valid, cols)
    return Part((0, subblock * (cols + spare)), valid, 2 * cols + (spare if subblock else -spare))


def delivered_part(valid: Pair, split: int, subblock: int) -> Part:
    """What of an accumulator's valid part A5 writes into the tile of one vector core."""
    rows, cols = valid
    if split == BY_ROWS:
        return Part((subblock * (rows // 2), 0), (rows // 2, cols), cols)
    if split == BY_COLUMNS:
        return Part((0, subblock * (cols // 2)), (rows, cols // 2), cols)
    return Part((0, 0), valid, cols)


def assumed_shape(pushed: TileType, split: int) -> Pair:
    """The shape that a producer which writes straight into the consumer's tile takes it to have."""
    shape = list(pushed.shape)
    if (axis := split_axis(split)) is not None:
        shape[axis] = shape[axis] // 2 if pushed.space is Space.ACC else shape[axis] * 2
    return shape[0], shape[1]


# The declarations of `tpush` and `tpop`


def _pushed(op: OpLike, can_deliver: bool) -> Indexing | None:
    if not isinstance(tile := op["tile"].type, TileType):
        return None
    setup = op.maker("pipe_handle") if op.has("pipe_handle") else None
    is_moved = can_deliver and tile.space is Space.ACC and not has_slots_in_gm(setup)
    pitch = Pitch.BY_TYPE if is_moved else Pitch.BY_MODE
    return indexed("tile:RC", sized_by="tile", tile=pitch)


PUSH_INDEXING: Varying[Indexing | None] = by_isa(
    a2a3=lambda op: _pushed(op, can_deliver=False), a5=lambda op: _pushed(op, can_deliver=True)
)
_TILE = Extents("tile")


def _of_tiles(space: Space, *rules: Rule, through_gm: bool) -> Rule:
    def applies(op: Site) -> bool:
        tile, setup = op["tile"].type, op.maker("pipe_handle")
        is_plain = not (setup and setup.has("acc_push_epilogue"))
        is_there = isinstance(tile, TileType) and tile.space is space
        return is_there and is_plain and passes_through_gm(setup, op.arch) == through_gm

    return when(applies, *rules)


PUSH_LIMITS = (
    compiles_only(
        _of_tiles(
            Space.VEC,
            when(lambda op: 1 not in op.tile("tile").shape, laid_out("tile", "ND")),
            through_gm=True,
        ),
        _of_tiles(
            Space.ACC,
            where("split", BY_COLUMNS, multiple_of(_TILE.cols, 2 * FRACTAL_ROWS)),
            through_gm=False,
        ),
    ),
    works_only(
        _of_tiles(
            Space.ACC,
            where("split", BY_COLUMNS, multiple_of(_TILE.v_col, 2 * FRACTAL_ROWS)),
            through_gm=False,
        ),
        _of_tiles(
            Space.VEC,
            where("split", BY_COLUMNS, multiple_of(_TILE.v_col * _TILE.element_bytes, BLOCK_BYTES)),
            through_gm=False,
        ),
        otherwise="cuts the entry in another place",
    ),
)
POP_LIMITS = (
    compiles_only(
        _of_tiles(Space.VEC, laid_out("tile", "ND"), through_gm=True),
        _of_tiles(Space.MAT, laid_out("tile", "ND NZ"), through_gm=True),
    ),
)
