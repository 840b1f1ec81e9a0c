"""What the cursor is on. The word is found in the text, so this works in broken statements too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from compiler.diagnostics import Span
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from compiler.syntax.statement import Mention
from pto_ls.analysis.text.editing import line_start
from pto_ls.analysis.text.places import node_at

_SKIPPED = r'"(?:[^"\\\n]|\\.)*"?|//[^\r\n]*'
_NAME = re.compile(rf'(@"[^"\n]*"|[%^][\w$.-]+|[@!#][\w$.]+)(?:#\d+)?|{_SKIPPED}')


class Target(NamedTuple):
    """A name with a sigil, and what it refers to: a value, or the node that defines the rest."""

    name: str
    span: Span
    node: Node
    meaning: Definition | Node | None


def names_in(text: str, span: Span) -> Iterator[re.Match[str]]:
    """Group 1 is the name, without a result number."""
    return (found for found in _NAME.finditer(text, *span) if found[1])


def target_at(document: Document, offset: int) -> Target | None:
    text = document.text
    end = text.find("\n", offset)
    line = Span(line_start(text, offset), len(text) if end < 0 else end)
    found = next((n for n in names_in(text, line) if n.start() <= offset <= n.end()), None)
    return target_of(document, found) if found else None


def target_of(document: Document, name: re.Match[str]) -> Target | None:
    node, span = node_at(document, name.start()), Span(*name.span(1))
    return Target(name[1], span, node, _meaning(document, node, name[1], span)) if node else None


def mentions_of(node: Node) -> Iterator[tuple[Mention, Definition | None]]:
    """Every value that the statement uses or defines."""
    yield from zip(node.statement.operands, node.operands, strict=True)
    blocks = (node.block, *(block for blocks in node.regions for block in blocks))
    arguments = (value for block in blocks for value in block.arguments if value.node is node)
    yield from ((value.mention, value) for value in (*node.results, *arguments))


def operand(node: Node, role: str) -> Definition | None:
    """The first operand of that name."""
    written = zip(node.statement.operands, node.operands, strict=True)
    return next((value for mention, value in written if mention.role == role), None)


def _meaning(document: Document, node: Node, name: str, span: Span) -> Definition | Node | None:
    if name[0] == "%":
        written = (
            value for m, value in mentions_of(node) if node.locate(m.span).start == span.start
        )
        return next(written, None)
    if name[0] == "@":
        return node.lookup(name[1:].strip('"'))
    if name[0] == "^":
        regions = node.parent.regions if node.parent else ()
        labels = (block.label for blocks in regions if node.block in blocks for block in blocks)
        return next((label for label in labels if label and label.statement.name == name), None)
    program = document.program_at(span.start)
    return program.aliases.get(name) if program else None
