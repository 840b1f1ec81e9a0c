"""Links from each `loc(...)` to the line of Python that the op was generated from."""

from collections.abc import Iterator

from compiler.diagnostics import Span
from compiler.dialect.attributes import Location
from compiler.frontend.document import Document


def source_links(document: Document) -> Iterator[tuple[Span, Location]]:
    if "loc(" not in document.text:
        return
    for program in document.programs:
        for node in (node for unit in program.units for node in unit.nodes):
            for span, term in node.statement.terms:
                # The statement's own location may be an alias.
                source = program.location(node) if span == node.statement.location_span else term
                if isinstance(source, Location) and source.file:
                    yield node.locate(span), source
