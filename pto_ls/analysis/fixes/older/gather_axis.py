"""Gives a gather by mask the axis that it always had before there was a choice.

    pto.tgather ins(%src, {maskPattern = ...} : T) outs(...)

becomes

    pto.tgather ins(%src, {maskPattern = ...} : T, "row") outs(...)
"""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Fix
from compiler.dialect.spec import Counterpart
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.respelling import respell


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    attributes = node.statement.attributes
    if node.name != "pto.tgather" or "maskPattern" not in attributes or "axis" in attributes:
        return found
    edit = respell(document, node, Counterpart(node.name, attributes={"axis": "row"}))
    fixes = (Fix("Gather along each row, as the old form did", (edit,), safe=True),) if edit else ()
    return replace(found, fixes=fixes)
