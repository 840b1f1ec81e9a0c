"""Brings the dropped four-operand form of `pto.mte_l1_l0a` and `_l0b` up to date.

    pto.mte_l1_l0a %l1, %l0a, %m, %k : T, T, i64, i64

becomes

    pto.mte_l1_l0a %l1, %l0a, %m, %k, %c0_i64, %c0_i64 : T, T, i64, i64, i64, i64
"""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Edit, Fix, Span
from compiler.dialect.types import I64
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.editing import constant_before


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    statement = node.statement
    operands = statement.operands
    is_short = len(operands) == 4 and "(" not in statement.quote(statement.span).partition(":")[0]
    if node.name not in ("pto.mte_l1_l0a", "pto.mte_l1_l0b") or not is_short:
        return found
    zero, definition = constant_before(document, node, 0, I64)
    last = operands[-1]
    after_operands, after_types = last.span.end, (last.type_span or last.span).end
    edits = (
        *definition,
        Edit(node.locate(Span(after_operands, after_operands)), f", {zero}, {zero}"),
        Edit(node.locate(Span(after_types, after_types)), ", i64, i64"),
    )
    message = (
        f"`{statement.name}` no longer has a form with four operands; add start_row and start_col"
    )
    fix = Fix("Start at row 0 and column 0, as the old form did", edits, safe=True)
    return replace(found, message=message, span=node.name_span, fixes=(fix,))
