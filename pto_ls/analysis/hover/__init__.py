"""Hover: one file for each kind of thing that the cursor can rest on."""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.diagnostics import Span
from compiler.dialect.site import CONSTANTS
from compiler.dialect.types import Type
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from pto_ls.analysis.hover import attributes, functions, ops, values
from pto_ls.analysis.hover.words import Row
from pto_ls.analysis.text.markdown import block, code, sections
from pto_ls.analysis.text.places import node_at
from pto_ls.analysis.text.targets import Target, mentions_of, target_at
from pto_ls.analysis.views.insights import ChosenTemplate, CostShare, Fusion, InsightIndex


class Hover(NamedTuple):
    span: Span
    markdown: str


def hover(document: Document, offset: int, insights: InsightIndex) -> Hover | None:
    target = target_at(document, offset)
    meaning = target.meaning if target else None
    if target and isinstance(meaning, Definition):
        return Hover(target.span, values.describe_value(meaning, insights, *_role(target)))
    if target and isinstance(meaning, Node) and target.sigil == "@":
        return Hover(target.span, functions.describe(meaning))
    if found := _in_statement(document, offset, insights):
        return found
    if target and isinstance(meaning, Node):  # an alias or a label
        return Hover(target.span, block(meaning.statement.quote(meaning.statement.span)))
    return None


def with_cost(found: Hover, document: Document, costs: InsightIndex) -> Hover:
    """The hover of an op's name, with what the profiler found about its statement."""
    node = node_at(document, found.span.start)
    shares = costs.about(node, CostShare) if node and found.span == node.name_span else []
    rows = "\n".join(share.markdown for share in shares if share.markdown)
    return found._replace(markdown=sections(rows, found.markdown))


def _role(use: Target) -> Iterator[Row]:
    """Which operand it is: an instruction may take seven integers in a row."""
    node, spec = use.node, use.node.statement.spec
    for mention in node.statement.operands if spec and len(spec.operands) > 1 else ():
        kind = spec.operands.get(mention.role) if spec else None
        if kind and node.locate(mention.span).start == use.span.start:
            yield "Here", f"operand {code(mention.role)}: {ops.kind_in_words(kind)}"


def _in_statement(document: Document, offset: int, insights: InsightIndex) -> Hover | None:
    node, program = node_at(document, offset), document.program_at(offset)
    at = node.relative(offset) if node else None
    if node is None or at is None or program is None:
        return None
    statement = node.statement
    if statement.spec and statement.name_span.touches(at):
        templates, fusions = insights.about(node, ChosenTemplate), insights.about(node, Fusion)
        markdown = ops.describe(
            statement.spec, node.block.context.arch, node.site, templates, fusions
        )
        return Hover(node.name_span, markdown)
    parts = _parts(node, at, insights)
    innermost = min(parts, key=lambda part: part.span.end - part.span.start, default=None)
    return innermost and Hover(node.locate(innermost.span), innermost.markdown)


def _parts(node: Node, at: int, insights: InsightIndex) -> Iterator[Hover]:
    """The types and attributes at that place, the most telling first."""
    statement = node.statement
    for mention, value in mentions_of(node):
        span = mention.type_span
        if span and span.touches(at) and value and value.fact.type == mention.type:
            yield Hover(span, values.describe_value(value, insights))
    for written in statement.written_attributes:
        for span in (written.span, written.name_span):
            if not (span and span.touches(at)) or written.name == "function_type":
                continue
            if node.name in CONSTANTS and written.name == "value" and node.results:
                yield Hover(span, values.describe_value(node.results[0], insights))
            else:
                yield Hover(span, attributes.describe(statement.spec, written))
    for span, term in statement.terms:
        if span.touches(at) and isinstance(term, Type):
            yield Hover(span, values.describe_type(term))
