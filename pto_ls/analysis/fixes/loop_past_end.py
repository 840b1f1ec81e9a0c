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
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.integers import CAST, MINIMUM, SUBTRACT
from compiler.dialect.types import element_of
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from pto_ls.analysis.text.editing import constant_before
from pto_ls.analysis.text.numbers import sound_node


def amend(document: Document, node: Node, found: Diagnostic) -> Diagnostic:
    for difference in filter(None, map(_subtraction_behind, node.operands)):
        total, counter = difference.operands
        if not (total and counter and _is_counter(counter)):
            continue
        loop, end = counter.node, total.fact.constant
        upper = loop.definitions("upper")[0]
        if end is not None and upper and end < (upper.fact.constant or 0):
            name, definition = constant_before(document, loop, end, element_of(counter.fact.type))
            bound = Edit(loop.locate(loop.statement.mentions("upper")[0].span), name)
            return replace(found, fixes=(Fix(f"End the loop at {end}", (*definition, bound)),))
    return found


def _is_counter(value: Definition) -> bool:
    return isinstance(value.node.flow, CountedLoop) and value.block.arguments[:1] == [value]


def _subtraction_behind(value: Definition | None) -> Node | None:
    """The subtraction that gives the value, or whose result the value caps."""
    node = sound_node(value) if value else None
    semantics = node.op.integer() if node else None
    if node and semantics in (CAST, MINIMUM):
        return next(filter(None, map(_subtraction_behind, node.operands)), None)
    return node if semantics is SUBTRACT else None
