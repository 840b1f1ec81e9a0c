"""Gives the lines that cure a race the indentation and line ends of the op that they precede."""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Fix
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.editing import insert_before


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    def placed(fix: Fix) -> Fix:
        lines = [edit.text.strip() for edit in fix.edits]
        return fix._replace(edits=(insert_before(document.text, node, lines),))

    return replace(found, fixes=tuple(map(placed, found.fixes)))
