"""Withdraws the fix to a similar op name, unless the statement verifies with that name."""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.respelling import verifies_after


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    def verifies(fix: Fix) -> bool:
        ((_, name),) = fix.edits
        start, end = node.statement.name_span
        quote = int(node.statement.is_generic)
        return verifies_after(document, node, [Edit(Span(start + quote, end - quote), name)])

    return replace(found, fixes=tuple(filter(verifies, found.fixes)))
