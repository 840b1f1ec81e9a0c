"""Writes a statement again as another op, or in another form, with the user's names and types."""

from collections.abc import Iterable

from xdsl.ir import SSAValue

from compiler.diagnostics import Edit, Span, apply_edits
from compiler.dialect.builder import create
from compiler.dialect.fields import types_of
from compiler.dialect.ir import NOWHERE, Op, new_block
from compiler.dialect.site import Site
from compiler.dialect.spec import Counterpart
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from compiler.frontend.verification import site_of, unknown_fact
from compiler.syntax.chunks import Chunks
from compiler.syntax.formats import forms_of
from compiler.syntax.naming import Names
from compiler.syntax.parser import read_statement
from compiler.syntax.printer import Line, Printer
from compiler.syntax.statement import Mention
from pto_ls.analysis.text.editing import smallest_edit
from pto_ls.analysis.text.probing import vocabulary_at


def respell(document: Document, node: Node, target: Counterpart) -> Edit | None:
    """The edit to the first form of `target` that verifies in the node's place, if one does."""
    statement = node.statement
    end = statement.location_span.start if statement.location_span else statement.span.end
    old = statement.quote(Span(statement.name_span.start, end)).rstrip()
    if node.site is None or statement.regions or "//" in old:  # a comment would be lost
        return None
    op, mentions = _stand_in(node, target)
    for form in forms_of(op.spec):
        line = _LineAsWritten(op, node, mentions)
        if line.fits(form):
            line.custom(form)
            if verifies(document, node, new := "".join(line.printer.parts)):
                return smallest_edit(old, new, node.name_span.start)
    return None


def verifies(document: Document, node: Node, text: str) -> bool:
    """Whether `text`, an op with no results named, is free of errors in the node's place."""
    site = _site_in_place(document, node, text)
    kept = types_of(result.fact for result in node.results)
    return site is not None and not site.faults and types_of(site.results) == kept


def verifies_after(document: Document, node: Node, edits: Iterable[Edit]) -> bool:
    """Whether a broken statement is free of errors after edits, which count from its own start."""
    site = _site_in_place(document, node, apply_edits(node.statement.text, edits))
    return site is not None and not site.faults


def _site_in_place(document: Document, node: Node, text: str) -> Site | None:
    """The site that a statement would have in the node's place, if it can be read."""
    *chunks, _ = Chunks(text).items
    statement = read_statement(vocabulary_at(document, node.span.start), *chunks)
    uses = zip(node.statement.operand_names, node.operands, strict=True)
    facts = {name: value.fact if value else unknown_fact(name) for name, value in uses}
    if statement.is_broken or statement.diagnostics or set(statement.operand_names) - set(facts):
        return None
    given = map(facts.__getitem__, statement.operand_names)
    return site_of(statement, node.block.context, *given) if statement.spec else None


def _stand_in(node: Node, target: Counterpart) -> tuple[Op, dict[SSAValue, Mention]]:
    """The node as a `target` op that stands nowhere, with the mention of each of its values."""
    site, statement = node.site, node.statement
    assert site
    operands = new_block(types_of(site.operands)).args
    parts: dict[str, object] = {
        written.name: site.attributes.get(written.name) for written in statement.written_attributes
    }
    for role, (is_result, start, end) in site.layout.items():
        if start < end:
            given = types_of(site.results) if is_result else operands
            parts[target.roles.get(role, role)] = given[start:end]
    op = create(target.name, NOWHERE, **{**parts, **target.attributes})
    values, written = (*operands, *op.results), (*statement.operands, *statement.results)
    return op, dict(zip(values, written, strict=True))


class _LineAsWritten(Line):
    def __init__(self, op: Op, node: Node, mentions: dict[SSAValue, Mention]) -> None:
        super().__init__(Printer(Names(op, False), False), op, "")
        self.name = lambda value: mentions[value].name
        self._statement = node.statement
        self._mentions = mentions

    def types(self, values: Iterable[SSAValue]) -> None:
        self.write(", ".join(map(self._written_type, values)))

    def short_type(self, value: SSAValue, left_out: str) -> None:
        self.types([value])

    def _written_type(self, value: SSAValue) -> str:
        """An alias stays an alias. A short pointer type is written out, as any form reads it."""
        span = self._mentions[value].type_span
        written = self._statement.quote(span) if span else "<"
        return str(value.type) if written.startswith("<") else written
