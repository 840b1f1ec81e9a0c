"""Gives each long type that is written more than once a name, at the top of its module's text.

    %t = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32>
    pto.tabs ins(%t : !pto.tile_buf<vec, 16x64xf32>) ...

becomes

    !vec_16x64xf32 = !pto.tile_buf<vec, 16x64xf32>
    ...
    %t = pto.alloc_tile : !vec_16x64xf32
    pto.tabs ins(%t : !vec_16x64xf32) ...
"""

from collections import defaultdict
from collections.abc import Iterator

from compiler.diagnostics import Edit, Span
from compiler.dialect.types import MultiTileType, PartitionViewType, TileType, ViewType, element_of
from compiler.frontend.document import Document, Program
from compiler.frontend.tree import Node
from pto_ls.analysis.text.editing import comments_in, fresh, insert_before


def name_types(document: Document, program: Program) -> list[Edit]:
    text, first = document.text, program.top.ops[0]
    places: dict[TileType | ViewType, list[Span]] = defaultdict(list)
    for node in program.top.walk():
        for span, type in long_types(node):
            places[type].append(node.locate(span))
    known = {
        node.statement.attributes.get("value"): name
        for name, node in program.aliases.items()
        if node.span.start < first.span.start
    }
    taken = set(program.aliases)
    definitions: list[str] = []
    edits: list[Edit] = []
    for type, spans in places.items():
        if type not in known and len(spans) > 1:
            known[type] = fresh(_name_for(type), taken)
            taken.add(known[type])
            definitions.append(f"{known[type]} = {text[slice(*spans[0])]}")
        edits += (Edit(span, known[type]) for span in spans if type in known)
    return [insert_before(text, first, definitions), *edits] if definitions else edits


def long_types(node: Node) -> Iterator[tuple[Span, TileType | ViewType]]:
    """The tile and view types that a statement writes out, and not inside another type."""
    statement, end = node.statement, 0
    for span, term in sorted(statement.terms, key=lambda found: (found[0].start, -found[0].end)):
        if isinstance(term, TileType | ViewType | MultiTileType) and span.start >= end:
            written, end = statement.quote(span), span.end
            is_plain = written.startswith("!pto.") and not comments_in(written)
            if is_plain and not isinstance(term, MultiTileType):
                yield span, term


def _name_for(type: TileType | ViewType) -> str:
    shape = "x".join("D" if extent is None else str(extent) for extent in type.shape)
    if isinstance(type, TileType):
        kind = type.space.value
    else:
        kind = "window" if isinstance(type, PartitionViewType) else "view"
    return f"!{kind}_{shape}x{element_of(type)}".replace("!pto.", "")
