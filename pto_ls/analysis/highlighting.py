"""Semantic tokens: what a grammar cannot know, such as which values are arguments or constants."""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.diagnostics import Span
from compiler.dialect.attributes import EnumAttr, SymbolAttr
from compiler.dialect.kinds import Effect
from compiler.dialect.types import Type
from compiler.frontend.tree import Definition, Node
from pto_ls.analysis.text.targets import mentions_of

KINDS = ("function", "keyword", "variable", "parameter", "type", "property", "enumMember", "label")
MODIFIERS = ("declaration", "readonly", "modification")


class Token(NamedTuple):
    span: Span
    kind: str
    modifiers: tuple[str, ...] = ()


def tokens_of(node: Node) -> Iterator[Token]:
    """In no order; none spans two lines."""
    for span, kind, modifiers in _in_statement(node):
        if span.end > span.start and "\n" not in node.statement.quote(span):
            yield Token(node.locate(span), kind, modifiers)


def _in_statement(node: Node) -> Iterator[Token]:
    statement, spec = node.statement, node.statement.spec
    if statement.name.startswith("^"):
        yield Token(statement.name_span, "label", ("declaration",))
    elif spec:
        is_structure = spec.name.startswith(("scf.", "cf.", "func.", "builtin.module"))
        yield Token(statement.name_span, "keyword" if is_structure else "function")
    site = node.site if node.site and not node.site.faults else None
    written = (
        {name for name, kind in site.spec.operands.items() if Effect.WRITE in kind.effect}
        if site
        else ()
    )
    for mention, value in mentions_of(node):
        if value and mention.name:
            yield _value(mention.span, value, mention is value.mention, mention.role in written)
    yield from (Token(mention.span, "label") for mention in statement.successors)
    for span, term in statement.terms:
        head = statement.quote(span).partition("<")[0]
        if isinstance(term, Type) and not head.startswith("("):
            yield Token(Span(span.start, span.start + len(head)), "type")
    for name, attribute, span, name_span in statement.written_attributes:
        if name_span:
            yield Token(name_span, "property")
        if isinstance(attribute, SymbolAttr) or (name == "sym_name" and not name_span):
            yield Token(span, "function", ("declaration",) * (name == "sym_name"))
        elif (
            isinstance(attribute, EnumAttr)
            and (at := statement.quote(span).rfind(attribute.value)) >= 0
        ):
            yield Token(Span(at, at + len(attribute.value)).shifted(span.start), "enumMember")


def _value(span: Span, value: Definition, is_definition: bool, is_written: bool) -> Token:
    flags = (is_definition, value.node.name == "arith.constant", is_written)
    modifiers = tuple(name for name, holds in zip(MODIFIERS, flags, strict=True) if holds)
    return Token(span, "parameter" if value.is_argument else "variable", modifiers)
