"""Gives a bare `!pto.mask` the one granularity with which its statement verifies.

    %all = pto.pset_b32 "PAT_ALL" : !pto.mask

becomes

    %all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>

A statement that would take any granularity gets its fix once the masks that it uses have theirs.
"""

import re
from dataclasses import replace

from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from compiler.syntax.type_readers import GRANULARITIES
from pto_ls.analysis.text.editing import STRING_OR_COMMENT
from pto_ls.analysis.text.respelling import verifies_after

_BARE_MASK = re.compile(rf"(?P<mask>!pto\.mask(?![\w$.]|\s*<))|{STRING_OR_COMMENT.pattern}")


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    if document.text[slice(*found.span)] != "!pto.mask":
        return found
    ends = [word.end() for word in _BARE_MASK.finditer(node.statement.text) if word["mask"]]
    fixes = []
    for granularity in GRANULARITIES:
        edits = [Edit(Span(end, end), f"<{granularity}>") for end in ends]
        if verifies_after(document, node, edits):
            placed = tuple(Edit(node.locate(span), text) for span, text in edits)
            fixes.append(Fix(f"Write `!pto.mask<{granularity}>`", placed))
    return replace(found, fixes=tuple(fix._replace(safe=len(fixes) == 1) for fix in fixes))
