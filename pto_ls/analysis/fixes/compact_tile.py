"""Makes a tile compact, so that every routine packs it for its valid shape.

    %sum = pto.alloc_tile : <acc, 48x32xf32, valid=16x32, ...>

becomes, here and wherever else its type is written,

    %sum = pto.alloc_tile : <acc, 48x32xf32, valid=16x32, ..., compact=1>
"""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Fix
from compiler.dialect.types import COMPACT_MODES, TileType
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.lints.memory.misread_tile import MAKE_COMPACT
from pto_ls.analysis.text.editing import rewrite_type


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    operands = (each for role in node.op.spec.operands for each in node.definitions(role) if each)
    tile = next((each for each in operands if f"reads `{each.name}`" in found.message), None)
    if not found.message.endswith(MAKE_COMPACT) or not tile or tile.node.name != "pto.alloc_tile":
        return found
    assert isinstance(tile.fact.type, TileType)
    compact = replace(tile.fact.type, compact=COMPACT_MODES.index("normal"))
    places = [(tile.node, tile.mention), *tile.uses]
    edits = tuple(
        edit for where, mention in places for edit in rewrite_type(where, mention, compact)
    )
    return replace(found, fixes=(Fix(f"Make `{tile.name}` compact", edits),))
