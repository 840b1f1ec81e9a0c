"""Changes a value's type everywhere it is written: edit it in one place, and apply this there.

    %t = pto.alloc_tile : <vec, 32x64xf32>      <- just edited
    pto.tabs ins(%t : <vec, 16x64xf32>) ...

becomes

    %t = pto.alloc_tile : <vec, 32x64xf32>
    pto.tabs ins(%t : <vec, 32x64xf32>) ...
"""

from collections.abc import Iterator

from compiler.diagnostics import Fix
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from compiler.wording import counted
from pto_ls.analysis.text.editing import rewrite_type
from pto_ls.analysis.text.targets import mentions_of


def offer(document: Document, node: Node, at: int) -> Iterator[Fix]:
    for mention, value in mentions_of(node):
        spans = (mention.span, mention.type_span)
        if value and mention.type and any(span and span.touches(at) for span in spans):
            places = [(value.node, value.mention), *value.uses]
            stale = ((where, other) for where, other in places if other.type != mention.type)
            edits = sorted(
                {
                    edit
                    for where, other in stale
                    for edit in rewrite_type(where, other, mention.type)
                }
            )
            if edits:
                places_changed = counted(len(edits), "other place")
                title = f"Give `{value.name}` this type everywhere ({places_changed})"
                yield Fix(title, tuple(edits))
