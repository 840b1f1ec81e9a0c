"""Which function calls, launches or otherwise names which."""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.diagnostics import Span
from compiler.dialect.attributes import SymbolAttr
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from pto_ls.analysis.text.targets import resolve_symbol, target_at


class CallSite(NamedTuple):
    caller: Node
    callee: Node
    span: Span


def function_at(document: Document, offset: int) -> Node | None:
    """The function whose name is at the offset."""
    target = target_at(document, offset)
    meaning = target.meaning if target and target.sigil == "@" else None
    return meaning if isinstance(meaning, Node) and meaning.is_function else None


def calls(document: Document) -> Iterator[CallSite]:
    for node in document.nodes():
        for written in node.statement.written_attributes:
            if isinstance(symbol := written.value, SymbolAttr):
                callee = resolve_symbol(node, [*symbol.outer, symbol.value])
                caller = next((n for n in node.ancestors() if n.is_function), None)
                if caller and callee:
                    yield CallSite(caller, callee, node.locate(written.span))
