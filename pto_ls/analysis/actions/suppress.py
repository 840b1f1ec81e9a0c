"""Silences one warning for one statement.

    pto.tload ins(...) outs(...)

becomes

    // pto-ls: ignore[sync-race]
    pto.tload ins(...) outs(...)
"""

from compiler.diagnostics import Diagnostic, Fix, Severity
from compiler.frontend.document import Document
from pto_ls.analysis.text.editing import insert_before, line_start
from pto_ls.analysis.text.places import node_at


def offer(document: Document, found: Diagnostic) -> Fix | None:
    node, text = node_at(document, found.span.start), document.text
    if node is None or found.severity is Severity.ERROR or found.code == "unused-value":
        return None
    lines = [f"// pto-ls: ignore[{found.code}]"]
    if text[line_start(text, node.span.start) : node.span.start].strip():
        lines.insert(0, "")  # on that line, the comment would speak for the statement before
    return Fix(f"Suppress `{found.code}` here", (insert_before(text, node, lines),))
