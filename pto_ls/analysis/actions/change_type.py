"""Changes a value's type everywhere it is written: edit it in one place, and apply this there.

    %t = pto.alloc_tile : <vec, 32x64xf32>      <- just edited
    pto.tabs ins(%t : <vec, 16x64xf32>) ...

becomes

    %t = pto.alloc_tile : <vec, 32x64xf32>
    pto.tabs ins(%t : <vec, 32x64xf32>) ...
"""

import re
from collections.abc import Iterator

from compiler.diagnostics import Edit, Fix
from compiler.dialect.types import Type
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from compiler.wording import counted
from pto_ls.analysis.text.editing import rewrite_type
from pto_ls.analysis.text.targets import mentions_of

_ALIAS = re.compile(r"![\w$]+")


def offer(document: Document, node: Node, at: int) -> Iterator[Fix]:
    for mention, value in mentions_of(node):
        span = mention.type_span
        if value and mention.type and span and (span.touches(at) or mention.span.touches(at)):
            edits = _retyped(value, mention.type)
            if _ALIAS.fullmatch(written := node.statement.quote(span)):
                edits = {Edit(edit.span, written) for edit in edits}
            if edits:
                places = counted(len(edits), "other place")
                title = f"Give `{value.name}` this type everywhere ({places})"
                yield Fix(title, tuple(sorted(edits)))


def _retyped(first: Definition, type: Type) -> set[Edit]:
    """One written type may serve several values, as in `iter_args`; these change too."""
    edits: set[Edit] = set()
    waiting, seen = [first], {first}
    while waiting:
        value = waiting.pop()
        for node, mention in [(value.node, value.mention), *value.uses]:
            if mention.type_span is None:
                continue
            if mention.type != type:
                edits.update(rewrite_type(node, mention, type))
            sharers = {v for v in node.defined() if v.mention.type_span == mention.type_span}
            waiting += sharers - seen
            seen |= sharers
    return edits
