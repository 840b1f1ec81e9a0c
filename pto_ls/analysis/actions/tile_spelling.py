"""Switches tile types between their two spellings, in one statement or in the whole file.

    !pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=64, v_row=16, v_col=64, blayout=row_major, ...>

becomes

    !pto.tile_buf<vec, 16x64xf32>
"""

import re
from collections.abc import Iterator

from compiler.diagnostics import Edit, Fix, Span
from compiler.dialect.types import TileType
from compiler.frontend.document import Document
from compiler.frontend.tree import Node

_LONG = re.compile(r"!pto\.tile_buf<\s*loc\s*=")


def offer(document: Document, node: Node, at: int) -> Iterator[Fix]:
    if wanted := _other_spelling(node, at):
        edits = tuple(_respelled(node, wanted))
        yield Fix(f"Use the {wanted} spelling of tiles in this statement", edits, safe=True)


def offer_for_file(document: Document, node: Node, at: int) -> Iterator[Fix]:
    if wanted := _other_spelling(node, at):
        edits = tuple(edit for each in document.nodes() for edit in _respelled(each, wanted))
        if edits != tuple(_respelled(node, wanted)):
            yield Fix(f"Use the {wanted} spelling of tiles in this file", edits, safe=True)


def _spelling(node: Node, span: Span) -> str:
    return "long" if _LONG.match(node.statement.quote(span)) else "short"


def _other_spelling(node: Node, at: int) -> str | None:
    """Than that of the tile type at the cursor."""
    for span, _ in _tiles(node):
        if span.touches(at):
            return "short" if _spelling(node, span) == "long" else "long"
    return None


def _tiles(node: Node) -> Iterator[tuple[Span, TileType]]:
    for span, term in node.statement.terms:
        written = node.statement.quote(span)
        if isinstance(term, TileType) and written.startswith("!pto.") and "//" not in written:
            yield span, term


def _respelled(node: Node, wanted: str) -> Iterator[Edit]:
    for span, tile in _tiles(node):
        if _spelling(node, span) != wanted:
            yield Edit(node.locate(span), tile.spell_long() if wanted == "long" else tile.text)
