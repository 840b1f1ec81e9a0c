"""Gives an allocation the valid extent that its type leaves open.

    %t = pto.alloc_tile valid_row = %rows : <vec, 16x64xf32, valid=?x?>

becomes

    %t = pto.alloc_tile valid_row = %rows valid_col = %c64 : <vec, 16x64xf32, valid=?x?>
"""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.dialect.types import MultiTileType, TileType
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.editing import constant_before


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    statement = node.statement
    if not node.allocates_tile or statement.is_generic:
        return found
    type = statement.results[0].type
    tile = type.slot if isinstance(type, MultiTileType) else type
    assert isinstance(tile, TileType)
    edits: list[Edit] = []
    added = []
    address = statement.mentions("addr")
    end = address[0].span.end if address else statement.name_span.end
    for role, valid, extent in zip(("valid_row", "valid_col"), tile.valid, tile.shape, strict=True):
        if given := statement.mentions(role):
            end = given[0].span.end
        elif valid is None:
            name, definition = constant_before(document, node, extent)
            added.append(f"{role} = {name}")
            edits += [*definition, Edit(node.locate(Span(end, end)), f" {added[-1]}")]
    if not added:
        return found
    # A square tile asks for the same constant twice.
    fix = Fix(f"Add `{' '.join(added)}`", tuple(dict.fromkeys(edits)))
    return replace(found, fixes=(fix,))
