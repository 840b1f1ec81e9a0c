"""Gives a scratch tile the shape that the compiler would give it, wherever its type is written.

    %tmp = pto.alloc_tile : <vec, 32x8xf32>
    pto.trowmax ins(%src, %tmp : <vec, 32x256xf32>, <vec, 32x8xf32>) ...

becomes

    %tmp = pto.alloc_tile : <vec, 32x256xf32>
    pto.trowmax ins(%src, %tmp : <vec, 32x256xf32>, <vec, 32x256xf32>) ...
"""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Fix
from compiler.dialect.types import TileType, element_of, spell_shape
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.editing import rewrite_type


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    tmp, scratch = node.definitions("tmp")[0], node.op.scratch(node.op.arch)
    if not scratch or not tmp or not tmp.node.allocates_tile or tmp.node.definitions("addr"):
        return found  # a tile with an address may have no room to grow
    model, old = scratch.tile(node.op), tmp.fact.type
    assert isinstance(old, TileType)
    is_only_scratch = all(mention.role == "tmp" for _, mention in tmp.uses)
    if not is_only_scratch or element_of(old).bytes < element_of(model).bytes:
        return found
    rows, cols = map(max, model.shape, old.shape)
    valid = None if old.valid[0] is None else rows, None if old.valid[1] is None else cols
    grown = replace(old, shape=(rows, cols), valid=valid, blayout=model.blayout)
    places = [(tmp.node, tmp.mention), *tmp.uses]
    edits = tuple(edit for where, mention in places for edit in rewrite_type(where, mention, grown))
    return replace(found, fixes=(Fix(f"Make `{tmp.name}` {spell_shape(grown.shape)}", edits),))
