"""Removes a value that nothing uses, or all such values of the function.

    %c4 = arith.constant 4 : index
    %unused = arith.muli %n, %c4 : index
    return

becomes

    return
"""

from collections.abc import Iterator

from compiler.diagnostics import Fix
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.checks.unused import unused_statements
from pto_ls.analysis.text.editing import delete


def offer(document: Document, node: Node, at: int) -> Iterator[Fix]:
    unused = unused_statements(node.unit) if node.results else []
    if node not in unused:
        return
    if not any(value.uses for value in node.results):
        name = node.results[0].name or node.name
        yield Fix(f"Remove `{name}`", (delete(document.text, node),), safe=True)
    if len(unused) > 1:
        edits = tuple(delete(document.text, each) for each in unused)
        yield Fix(f"Remove all {len(unused)} unused values of this function", edits, safe=True)
