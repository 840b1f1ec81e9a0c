"""Which refactorings the cursor is at. This looks at one statement, and works out no edit."""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.dialect.types import TileType
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from pto_ls.analysis.refactorings.name_types import long_types
from pto_ls.analysis.text.places import node_at
from pto_ls.analysis.text.targets import mentions_of, target_at


class Refactoring(NamedTuple):
    name: str
    title: str
    kind: str  # in LSP's words


CHANGE_TILE = Refactoring(
    "changeTile", "Change the tile's shape or element type", "refactor.rewrite.tile"
)
PLACE_TILES = Refactoring("placeTiles", "Place the tiles anew", "refactor.rewrite.addresses")
NAME_TYPES = Refactoring("nameTypes", "Name the repeated types", "refactor.extract.aliases")
EXPAND_ALIASES = Refactoring("expandAliases", "Expand the type aliases", "refactor.inline.aliases")
REFACTORINGS = {each.name: each for each in (CHANGE_TILE, PLACE_TILES, NAME_TYPES, EXPAND_ALIASES)}
# The findings that other addresses can cure.
CURED_BY_PLACING = ("live-data-overwritten", "overlapping-operands", "tile-past-end")


def refactorings_at(document: Document, offset: int) -> Iterator[Refactoring]:
    if not (node := node_at(document, offset)):
        return
    if tile_at(document, offset):
        yield CHANGE_TILE
    if _has_address(node) or (node.is_function and any(map(_has_address, node.walk()))):
        yield PLACE_TILES
    if node.spec and any(long_types(node)):
        yield NAME_TYPES
    target = target_at(document, offset)
    if target and target.sigil == "!" and target.meaning:
        yield EXPAND_ALIASES


def _has_address(node: Node) -> bool:
    return node.allocates_tile and bool(node.statement.mentions("addr"))


def tile_at(document: Document, offset: int) -> Definition | None:
    """The tile whose name or type is at the offset, or else the one that its statement makes."""
    if not (node := node_at(document, offset)):
        return None
    at = node.relative(offset)
    tiles = [(m, v) for m, v in mentions_of(node) if v and isinstance(v.fact.type, TileType)]
    for mention, value in tiles if at is not None else ():
        if any(span and span.touches(at or 0) for span in (mention.span, mention.type_span)):
            return value
    return next((value for _, value in tiles if value in node.results and not node.regions), None)
