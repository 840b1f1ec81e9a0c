"""Hover on a tile: where it is, what of it is valid, and how it lies in memory."""

from collections.abc import Iterator

from compiler.dialect.types import NONE_BOX, PAD_VALUES, MultiTileType, TileType
from compiler.frontend.tree import Definition
from compiler.wording import in_bytes, one_of
from pto_ls.analysis.hover.words import (
    LAYOUTS,
    MEMORIES,
    Row,
    element_in_words,
    extents,
    number_in_words,
)
from pto_ls.analysis.text.markdown import code
from pto_ls.analysis.text.numbers import Number, Numbers, fixed, made_by
from pto_ls.analysis.views.insights import InsightIndex, Placement


def rows(
    type: TileType | MultiTileType, value: Definition | None, insights: InsightIndex
) -> Iterator[Row]:
    tile, slots = (type.slot, type.count) if isinstance(type, MultiTileType) else (type, 1)
    numbers = Numbers()
    valid = numbers.valid_shape(value) if value else list(map(fixed, tile.valid))
    is_changed = value and any(node.name == "pto.set_validshape" for node, _ in value.uses)
    boxes = "" if tile.slayout == NONE_BOX else f"; a box is {extents(map(fixed, tile.box))}"
    yield "Memory", f"{code(tile.space)}: {MEMORIES[tile.space]}"
    yield "Shape", f"{tile.rows} × {tile.cols} of {element_in_words(tile)}"
    yield "Valid", extents(valid) + ", until `pto.set_validshape`" * bool(is_changed)
    yield "Padding", PAD_VALUES[tile.pad] if tile.pad else ""
    yield "Layout", f"{tile.layout}, {LAYOUTS[tile.layout]}{boxes}"
    yield "Size", in_bytes(tile.bytes) + f" in each of {slots} slots" * (slots > 1)
    yield "Address", _address(value, numbers, insights) if value else ""


def _address(value: Definition, numbers: Numbers, insights: InsightIndex) -> str:
    node = made_by(value, "pto.alloc_tile", "pto.alloc_multi_tile", "pto.tassign")
    if node is None:
        return ""
    whole = node.results[0]
    if given := numbers.operands(node, "addr"):
        where = _written(whole, given[0])
    elif planned := insights.about(node, Placement):
        places = (f"{start} to {end - 1}" for start, end in dict.fromkeys(planned))
        where = f"bytes {one_of(places, 'and')}, chosen by the memory planner"
    else:
        return "left to the memory planner"
    return where if whole is value else f"within {code(whole.name)}, {where}"


def _written(tile: Definition, address: Number) -> str:
    type, start = tile.fact.type, address.constant
    if start is None:
        return f"from byte {number_in_words(address)}"
    size = (
        type.slot.bytes * type.count
        if isinstance(type, MultiTileType)
        else getattr(type, "bytes", 0)
    )
    return f"bytes {start} to {start + size - 1}"
