"""What the cursor is on. The word is found in the text, so this works in broken statements too."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compiler.diagnostics import Span
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from compiler.syntax.statement import Mention
from compiler.syntax.terms import symbol_name
from pto_ls.analysis.text.editing import STRING_OR_COMMENT, line_start
from pto_ls.analysis.text.places import node_at, region_of

_SYMBOL = r'@(?:"(?:[^"\\\n]|\\.)*"|[\w$.]+)'
_NAME = re.compile(
    rf"(?P<name>{_SYMBOL}|[%^][\w$.-]+|[!#][\w$.]+)(?:#\d+)?|{STRING_OR_COMMENT.pattern}"
)
_OUTER_SYMBOLS = re.compile(rf"(?:{_SYMBOL}::)+\Z")


class Target(NamedTuple):
    """A name with a sigil, and what it refers to: a value, or the node that defines the rest."""

    name: str
    span: Span
    node: Node
    meaning: Definition | Node | None

    @property
    def sigil(self) -> str:
        return self.name[0]


def names_in(text: str, span: Span) -> Iterator[re.Match[str]]:
    """Outside strings and comments. The group `name` leaves out a result number."""
    return (found for found in _NAME.finditer(text, *span) if found["name"])


def target_at(document: Document, offset: int) -> Target | None:
    text = document.text
    end = text.find("\n", offset)
    line = Span(line_start(text, offset), len(text) if end < 0 else end)
    found = next((n for n in names_in(text, line) if n.start() <= offset <= n.end()), None)
    return target_of(document, found) if found else None


def target_of(document: Document, found: re.Match[str]) -> Target | None:
    name, span = found["name"], Span(*found.span("name"))
    node = node_at(document, span.start)
    return Target(name, span, node, _meaning(document, node, name, span.start)) if node else None


def mentions_of(node: Node) -> Iterator[tuple[Mention, Definition | None]]:
    """Every value that the statement uses or defines."""
    yield from zip(node.statement.operands, node.operands, strict=True)
    yield from ((value.mention, value) for value in node.defined())


def resolve_symbol(user: Node, path: Sequence[str]) -> Node | None:
    """`@outer::@name`, from the module around `user`; a peer may be in a sibling module."""
    found = user.lookup(path[0])
    if found is None and "peer_func" in user.statement.attributes:
        siblings = (node for body in list(user.module_bodies())[1:2] for node in body.ops)
        found = next(filter(None, (_member(module, path[0]) for module in siblings)), None)
    for name in path[1:]:
        found = _member(found, name) if found else None
    return found


def _member(module: Node, name: str) -> Node | None:
    bodies = (block for region in module.regions for block in region)
    return next((body.symbols.get(name) for body in bodies), None)


def _meaning(document: Document, node: Node, name: str, start: int) -> Definition | Node | None:
    match name[0]:
        case "%":
            here = (v for m, v in mentions_of(node) if node.locate(m.span).start == start)
            return next(here, None)
        case "@":
            outer = _OUTER_SYMBOLS.search(document.text, line_start(document.text, start), start)
            path = [*re.findall(_SYMBOL, outer[0] if outer else ""), name]
            return resolve_symbol(node, [symbol_name(part) for part in path])
        case "^":
            labels = (block.label for block in region_of(node.block))
            return next((label for label in labels if label and label.name == name), None)
    program = document.program_at(start)
    return program.aliases.get(name) if program else None
