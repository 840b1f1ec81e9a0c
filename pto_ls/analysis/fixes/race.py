"""Gives the lines that cure a race the indentation and line ends of the op that they precede."""

from dataclasses import replace

from compiler.diagnostics import Diagnostic
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.editing import insert_before


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    fixes = (
        fix._replace(
            edits=(insert_before(document.text, node, [e.text.strip() for e in fix.edits]),)
        )
        for fix in found.fixes
    )
    return replace(found, fixes=tuple(fixes))
