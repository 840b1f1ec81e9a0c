"""Links from each `loc(...)` to the line of Python that the op was generated from, and back."""

import re
from collections.abc import Collection, Iterator

from compiler.diagnostics import Span
from compiler.dialect.attributes import Location
from compiler.frontend.document import Document
from compiler.syntax.terms import symbol_name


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


def files_cited(text: str, line: int) -> set[str]:
    """The names that may stand before this line number in a `loc`. It needs no parsing."""
    ends = re.finditer(rf'"\s*:\s*{line}\s*:', text)
    spellings = {text[text.rfind('"', 0, end.start()) : end.start() + 1] for end in ends}
    return {symbol_name(f"@{spelling}") for spelling in spellings if spelling}


def statements_from(document: Document, names: Collection[str], line: int) -> Iterator[Span]:
    """The statements that a line became, of the file that has these names."""
    for program in document.programs:
        for node in (node for unit in program.units for node in unit.nodes if node.spec):
            source = program.location(node)
            if source and source.line == line and source.file in names:
                yield node.head_span
