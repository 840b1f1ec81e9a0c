"""Hover: one file for each kind of thing that the cursor can rest on."""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.diagnostics import Span
from compiler.dialect.types import Type
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from pto_ls.analysis.hover import attributes, functions, ops, values
from pto_ls.analysis.text.markdown import block, sections
from pto_ls.analysis.text.places import node_at
from pto_ls.analysis.text.targets import mentions_of, target_at
from pto_ls.analysis.views.insights import ChosenTemplate, InsightIndex, Insights, indexed


class Hover(NamedTuple):
    span: Span
    markdown: str


def hover(document: Document, offset: int, insights: Insights | InsightIndex = ()) -> Hover | None:
    insights = indexed(insights)
    target = target_at(document, offset)
    if target and isinstance(target.meaning, Definition):
        return Hover(target.span, values.describe_value(target.meaning, insights))
    if target and isinstance(target.meaning, Node) and target.name[0] == "@":
        return Hover(target.span, functions.describe(target.meaning))
    node, program = node_at(document, offset), document.program_at(offset)
    at = node.relative(offset) if node else None
    if node is None or at is None or program is None:
        return None
    statement = node.statement
    if statement.spec and statement.name_span.touches(at):
        templates = insights.about(node, ChosenTemplate)
        return Hover(
            node.name_span, ops.describe(statement.spec, program.arch, node.site, templates)
        )
    found = min(
        _parts(node, at, insights), key=lambda part: part.span.end - part.span.start, default=None
    )
    if found is None and target and isinstance(alias := target.meaning, Node):
        return Hover(target.span, block(alias.statement.quote(alias.statement.span)))
    return found and Hover(node.locate(found.span), found.markdown)


def _parts(node: Node, at: int, insights: InsightIndex) -> Iterator[Hover]:
    statement = node.statement
    for mention, value in mentions_of(node):
        span = mention.type_span
        if span and span.touches(at) and value and value.fact.type == mention.type:
            yield Hover(span, values.describe_value(value, insights))
    for written in statement.written_attributes:
        for span in (written.span, written.name_span):
            if span and span.touches(at) and written.name != "function_type":
                yield Hover(span, attributes.describe(statement.spec, written))
    for span, term in statement.terms:
        if span.touches(at) and isinstance(term, Type):
            yield Hover(
                span, sections(block(term.text), values.describe_type(term, None, insights))
            )
