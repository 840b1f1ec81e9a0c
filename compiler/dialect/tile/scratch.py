"""The shapes of scratch tiles that several routines share."""

from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.fields import OpLike
from compiler.dialect.routines import ByForm, Scratch, ScratchUse, Varying, by_isa
from compiler.dialect.types import Scalar, TileType, element_of
from compiler.rounding import round_up


def scratch_tile(
    rows: int, cols: int, element: Scalar, valid: tuple[int, int] | None = None
) -> TileType:
    """A tile in UB whose rows are padded to whole blocks."""
    per_block = BLOCK_BYTES // element.bytes
    shape = max(rows, 1), round_up(max(cols, 1), per_block)
    return TileType(Space.VEC, shape, element, valid or (rows, cols))


def most_valid(tile: TileType) -> tuple[int, int]:
    """The largest valid shape that the tile can have at run time."""
    rows, cols = tile.valid
    return tile.rows if rows is None else rows, tile.cols if cols is None else cols


def like(name: str, element: Scalar | None = None) -> Scratch:
    """Scratch of an operand's shape."""

    def tile(op: OpLike) -> TileType:
        model = op.tile(name)
        return scratch_tile(*model.shape, element or element_of(model), most_valid(model))

    return Scratch(tile)


def rows_of(name: str, rows: int) -> Scratch:
    """Scratch of a few rows, each as long as an operand's."""

    def tile(op: OpLike) -> TileType:
        model = op.tile(name)
        return scratch_tile(rows, model.cols, element_of(model), (rows, most_valid(model)[1]))

    return Scratch(tile)


def placeholder(name: str, element: Scalar | None = None) -> Scratch:
    """One block, by default of an operand's element type."""

    def tile(op: OpLike) -> TileType:
        held = element or op.element(name)
        return scratch_tile(1, BLOCK_BYTES // held.bytes, held)

    return Scratch(tile, ScratchUse.PLACEHOLDER)


def untouched(scratch: Scratch) -> Scratch:
    """The same tile, for a routine that only names it."""
    return scratch._replace(use=ScratchUse.PLACEHOLDER)


def only_on_a2a3(
    scratch: ByForm[Scratch | None], on_a5: Scratch | None = None
) -> Varying[Scratch | None]:
    """A5 works in registers: its routine takes a placeholder, or no scratch at all."""
    return by_isa(a2a3=scratch, a5=on_a5)
