"""Whether the sizes of FP4 tiles and views count values, or the bytes that hold a pair each.

Tiles in vec always count pairs. Those in mat, left and right count values since ptoas 0.72, and
pairs before. Views count pairs since 0.67; before, the library took their numbers for values. With
no release named, the operands that a tile or view is used with must show which is meant.
"""

from collections.abc import Iterator
from typing import Literal

from compiler.analysis.allocations import allocated_shape
from compiler.analysis.value_flow import window_of
from compiler.chip import BLOCK_BYTES, Space
from compiler.diagnostics import CompileError
from compiler.dialect.fields import tile_type
from compiler.dialect.interfaces.views import Relocates, Slices
from compiler.dialect.ir import Op, Value, constant_of, retype
from compiler.dialect.rules import FP4
from compiler.dialect.types import (
    NONE_BOX,
    Fp4ValueTileType,
    TileType,
    Type,
    ViewType,
    item_type_of,
    rank_of,
    shape_of,
    space_of,
)
from compiler.versions import Version

Fp4Unit = Literal["values", "pairs"]
TILES_COUNT_VALUES, VIEWS_COUNT_PAIRS = Version(0, 72), Version(0, 67)
VIEW_COUNTS_PAIRS = "pto.fp4_view_counts_pairs"  # on a transfer, for the C++ back end
TRANSFERS = ("pto.tload", "pto.tstore", "pto.tprefetch")
_CUBE_SPACES = (Space.MAT, Space.LEFT, Space.RIGHT)
_REINTERPRETING = "pto.treshape pto.bitcast pto.tfillpad pto.tinsert pto.tprefetch pto.tpop".split()
_VALUES_IN_A_BLOCK = 2 * BLOCK_BYTES

# Tiles


def resolve_tile_units(module: Op, version: Version | None, for_vpto: bool = False) -> None:
    """Give the tiles that count values a type that says so. Refuses where that is not known."""
    ops = module.nested()
    tiles = {value: op for op in ops for value in _defined_by(op) if is_for_cube(value.type)}
    if not tiles:
        return
    if version:
        counts_values = version >= TILES_COUNT_VALUES
    else:
        shown = {*_shown_by_scales(ops)} or {*_shown_by_copies(ops)} or {*_shown_by_boxes(tiles)}
        if for_vpto and not shown:  # that back end has always extracted FP4 by values
            shown = {"values"}
        if len(shown) != 1:
            change = f"count pairs before ptoas {TILES_COUNT_VALUES}, and values since"
            raise undecided(next(iter(tiles.values())), "tiles in mat, left and right", change)
        counts_values = shown == {"values"}
    if counts_values:
        for tile, maker in tiles.items():
            if isinstance(maker.spec.view, Slices) and isinstance(maker.operands[0].type, TileType):
                raise maker.unsupported("of a tile that counts FP4 values; use `pto.textract`")
            retype(tile, Fp4ValueTileType.like(tile_type(tile)))


def undecided(op: Op, what: str, change: str) -> CompileError:
    message = (
        f"the sizes of FP4 {what} {change}, and the operands here do not show which is meant; "
        "name the release with `--ptoas-version`"
    )
    return op.error("ambiguous-size", message)


def _defined_by(op: Op) -> Iterator[Value]:
    yield from op.results
    for region in op.regions:
        for block in region.blocks:
            yield from block.args


def is_for_cube(type: Type) -> bool:
    return isinstance(type, TileType) and type.space in _CUBE_SPACES and type.element in FP4.types


def _shown_by_scales(ops: list[Op]) -> Iterator[Fp4Unit]:
    """These ops verify only with a scale for each 32 of K, and an accumulator of M by N."""
    for op in ops:
        is_scaled = op.has("a_scale") or op.spec.has_fact(Relocates)
        if is_scaled and any(is_for_cube(operand.type) for operand in op.operands):
            yield "values"


def _shown_by_copies(ops: list[Op]) -> Iterator[Fp4Unit]:
    """A whole tile that is filled from pairs has as many elements as they, or twice as many."""
    for op in ops:
        if op.name in ("pto.tload", "pto.tmov") and is_for_cube(op["dst"].type):
            source, tile = op["src"].type, op.tile("dst")
            if isinstance(source, ViewType):
                pairs = source.count
            else:
                pairs = op.tile("src").bytes if space_of(source) is Space.VEC else None
            if pairs and allocated_shape(op["dst"]) == tile.shape:
                yield from _unit_if(tile.rows * tile.cols, pairs)


def _shown_by_boxes(tiles: dict[Value, Op]) -> Iterator[Fp4Unit]:
    """Counted in values, a tile that ends in the middle of a block could not be stored."""
    for tile in map(tile_type, tiles):
        if tile.shape[tile.packed_axis] % _VALUES_IN_A_BLOCK:
            yield "pairs"


def _unit_if(count: int, pairs: int) -> Iterator[Fp4Unit]:
    if count in (pairs, 2 * pairs):
        yield "pairs" if count == pairs else "values"


def mixes_units(op: Op) -> bool:
    """Whether an op, other than a load, relates a tile that counts values to other elements."""
    types = [value.type for value in (*op.operands, *op.results)]
    if not any(isinstance(type, Fp4ValueTileType) for type in types):
        return False
    if op.name in ("pto.tmov", "pto.textract"):
        return not all(isinstance(op[end].type, Fp4ValueTileType) for end in ("src", "dst"))
    return op.name in _REINTERPRETING


# Views


def transferred(transfer: Op) -> tuple[Value, Value]:
    """The view and the tile of a load, store or prefetch."""
    source, target = transfer["src"], transfer["dst"]
    return (source, target) if isinstance(source.type, ViewType) else (target, source)


def moves_fp4(transfer: Op) -> bool:
    return all(item_type_of(value.type) in FP4.types for value in transferred(transfer))


def packed_view_axis(transfer: Op, tile: TileType) -> int:
    """The view's dimension in which two values share a byte, counted from the end."""
    rank = rank_of(transferred(transfer)[0].type)
    return -2 if tile.packed_axis == 0 and rank > 1 and transfer.attr("layout") != "nz" else -1


def view_unit(transfer: Op) -> Fp4Unit | None:
    """What the view of an FP4 transfer counts, where the length of its tile's lines shows that."""
    view, tile = transferred(transfer)
    type = tile_type(tile)
    axis = packed_view_axis(transfer, type)
    length, window = shape_of(view.type)[axis], window_of(view)
    if length is None and window and len(window.all("sizes")) == rank_of(view.type):
        length = constant_of(window.all("sizes")[axis])
    if length is None:
        return None
    if transfer.attr("layout") == "nz" and type.slayout != NONE_BOX:
        return next(_unit_if(length, BLOCK_BYTES), None)
    per_pair = 2 if isinstance(type, Fp4ValueTileType) else 1
    if valid := allocated_shape(tile)[type.packed_axis]:
        return next(_unit_if(length, valid // per_pair), None)
    return "values" if length > type.shape[type.packed_axis] // per_pair else None
