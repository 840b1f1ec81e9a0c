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
    for span, _ in _tiles(node):
        if span.touches(at):
            to_long = not _LONG.match(node.statement.quote(span))
            title = f"Use the {'long' if to_long else 'short'} spelling of tiles"
            here = tuple(_respelled(node, to_long))
            yield Fix(f"{title} in this statement", here, safe=True)
            everywhere = tuple(e for other in document.nodes() for e in _respelled(other, to_long))
            if len(everywhere) > len(here):
                yield Fix(f"{title} in this file", everywhere, safe=True)


def _tiles(node: Node) -> Iterator[tuple[Span, TileType]]:
    for span, term in node.statement.terms:
        written = node.statement.quote(span)
        if isinstance(term, TileType) and written.startswith("!pto.") and "//" not in written:
            yield span, term


def _respelled(node: Node, to_long: bool) -> Iterator[Edit]:
    for span, tile in _tiles(node):
        if bool(_LONG.match(node.statement.quote(span))) != to_long:
            yield Edit(node.locate(span), tile.spell_long() if to_long else tile.text)
