"""Hover on a tile: where it is, what of it is valid, and how it lies in memory."""

from collections.abc import Iterator

from compiler.analysis.fp4_units import TILES_COUNT_VALUES, is_for_cube
from compiler.dialect.types import NONE_BOX, PAD_VALUES, ConvTileType, MultiTileType, TileType
from compiler.frontend.tree import Definition
from compiler.wording import in_bytes, one_of
from pto_ls.analysis.hover.words import Row, element_in_words, extents, number_in_words
from pto_ls.analysis.text.glossary import LAYOUTS, MEMORIES
from pto_ls.analysis.text.markdown import code
from pto_ls.analysis.text.numbers import Number, Numbers, fixed, made_by
from pto_ls.analysis.views.insights import InsightIndex, Placement


def rows(
    type: TileType | MultiTileType, value: Definition | None, insights: InsightIndex
) -> Iterator[Row]:
    tile, slots = (type.slot, type.count) if isinstance(type, MultiTileType) else (type, 1)
    numbers = Numbers()
    if isinstance(tile, ConvTileType):
        yield "Memory", f"{code(tile.space)}: {MEMORIES[tile.space]}"
        yield "Shape", f"{extents(map(fixed, tile.extents))} of {element_in_words(tile)}"
        yield "Layout", tile.conv_layout.upper()
        yield "Size", in_bytes(tile.bytes)
        yield "Address", _address(value, numbers, insights) if value else ""
        return
    valid = extents(numbers.valid_shape(value) if value else map(fixed, tile.valid))
    if value and None in tile.valid and _is_resized(value):
        valid += ", until `pto.set_validshape`"
    layout = f"{tile.layout}, {LAYOUTS[tile.layout]}"
    if tile.slayout != NONE_BOX:
        layout += f"; a box is {extents(map(fixed, tile.box))}"
    size = in_bytes(tile.bytes)
    if is_for_cube(tile):
        size += f", or half of that where it counts values, as since ptoas {TILES_COUNT_VALUES}"
    yield "Memory", f"{code(tile.space)}: {MEMORIES[tile.space]}"
    yield "Shape", f"{tile.rows} × {tile.cols} of {element_in_words(tile)}"
    yield "Valid", valid
    yield "Padding", PAD_VALUES[tile.pad] if tile.pad else ""
    yield "Layout", layout
    yield "Size", f"{size} in each of {slots} slots" if slots > 1 else size
    yield "Address", _address(value, numbers, insights) if value else ""


def _is_resized(tile: Definition) -> bool:
    return any(user.resizes_tile for user, _ in tile.uses)


def _address(value: Definition, numbers: Numbers, insights: InsightIndex) -> str:
    node = made_by(value, lambda node: node.allocates_tile or node.op.has("addr"))
    if node is None:
        return ""
    whole = node.results[0]
    if given := numbers.operands(node, "addr"):
        where = _written(whole, given[0])
    elif planned := insights.about(node, Placement):
        places = (f"{start} to {end - 1}" for start, end in planned)
        where = f"bytes {one_of(places, 'and')}, chosen by the memory planner"
    else:
        return "left to the memory planner"
    return where if whole is value else f"within {code(whole.name)}, {where}"


def _written(tile: Definition, address: Number) -> str:
    type, start = tile.fact.type, address.constant
    if start is None or not isinstance(type, TileType | MultiTileType):
        return f"from byte {number_in_words(address)}"
    size = type.bytes if isinstance(type, TileType) else type.slot.bytes * type.count
    return f"bytes {start} to {start + size - 1}"
