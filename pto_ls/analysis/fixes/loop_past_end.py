"""Ends a loop where the rows that it counts down run out.

    scf.for %row = %c0 to %c160 step %c32 {
      %left = arith.subi %c100, %row : index
      %n = arith.minsi %left, %c32 : index
      %t = pto.alloc_tile valid_row = %n : ...

becomes

    scf.for %row = %c0 to %c100 step %c32 {
"""

from dataclasses import replace

from compiler.diagnostics import Diagnostic, Edit, Fix
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from pto_ls.analysis.text.editing import constant_before
from pto_ls.analysis.text.targets import operand


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    for difference in filter(None, map(_unclamped, node.operands)):
        total, counter = difference.operands
        if not total or not counter or counter.node.name != "scf.for" or not counter.is_argument:
            continue
        loop, end = counter.node, total.fact.constant
        upper = loop.operands[1]
        if counter is not counter.block.arguments[0] or end is None or not upper:
            continue
        if end < (upper.fact.constant or 0):
            name, definition = constant_before(document, loop, end)
            bound = Edit(loop.locate(loop.statement.operands[1].span), name)
            return replace(found, fixes=(Fix(f"End the loop at {end}", (*definition, bound)),))
    return found


def _unclamped(value: Definition | None) -> Node | None:
    """The subtraction that it is, or that it caps."""
    is_capped = value and value.node.name == "arith.minsi"
    terms = (
        [operand(value.node, side) for side in ("lhs", "rhs")] if value and is_capped else [value]
    )
    return next((term.node for term in terms if term and term.node.name == "arith.subi"), None)
