"""Code actions that are not a diagnostic's own fix. One file each, with an example at its top."""

from collections.abc import Iterator

from compiler.diagnostics import Fix
from compiler.frontend.document import Document
from pto_ls.analysis.actions import (
    change_type,
    fixed_base,
    inline_helper,
    remove_unused,
    tile_spelling,
)
from pto_ls.analysis.text.places import node_at

# Each with its kind, in LSP's words.
_ACTIONS = (
    ("quickfix", change_type.offer),
    ("quickfix", remove_unused.offer),
    ("quickfix", fixed_base.offer),
    ("refactor.inline", inline_helper.offer),
    ("refactor.rewrite", tile_spelling.offer),
)
# These read the whole file, which is too much to do each time that the cursor moves.
_ON_REQUEST = (("refactor.rewrite", tile_spelling.offer_for_file),)


def actions_at(
    document: Document, offset: int, *, is_invoked: bool = True
) -> Iterator[tuple[str, Fix]]:
    """`is_invoked` says that the user asked, and not only the editor's light bulb."""
    node = node_at(document, offset)
    at = node.relative(offset) if node else None
    if node and at is not None:
        for kind, offer in (*_ACTIONS, *_ON_REQUEST) if is_invoked else _ACTIONS:
            yield from ((kind, fix) for fix in offer(document, node, at))
