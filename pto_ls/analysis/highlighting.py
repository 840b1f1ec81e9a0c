"""Semantic tokens: what a grammar cannot know, such as which values are arguments or constants.

Editors ask for those of the whole file after every key, so each chunk's are encoded only once.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from compiler.diagnostics import Span
from compiler.dialect.attributes import EnumAttr, SymbolAttr
from compiler.dialect.site import CONSTANTS
from compiler.dialect.types import FunctionType, Type
from compiler.frontend.document import Document
from compiler.frontend.tree import Node
from compiler.syntax.statement import Mention, Statement
from pto_ls.analysis.text.lines import Encoding, Lines
from pto_ls.analysis.text.places import chunks_in, owner_of_chunk
from pto_ls.analysis.text.targets import mentions_of

KINDS = ("function", "keyword", "variable", "parameter", "type", "property", "enumMember", "label")
MODIFIERS = ("declaration", "readonly", "modification")
_STRUCTURE = ("scf.", "cf.", "func.", "builtin.module")  # these ops are shown as keywords
_REMEMBERED_CHUNKS = 1 << 13

# For each value that a statement mentions: whether it is defined there, an argument, a constant.
_Values = tuple[tuple[Mention, bool, bool, bool], ...]


class Token(NamedTuple):
    span: Span
    kind: str
    modifiers: tuple[str, ...] = ()


class _ChunkTokens(NamedTuple):
    """The tokens of one chunk. Only the position of the first depends on the rest of the file."""

    first: int  # where the first and the last token start in the chunk
    last: int
    numbers: list[int]  # but for that position


def encoded_tokens(document: Document, span: Span, lines: Lines) -> Iterator[list[int]]:
    """Chunk by chunk, LSP's five numbers for each token: its distance from the token before in
    lines and columns, its length, its place in `KINDS`, and a bit for each of `MODIFIERS`."""
    previous = 0, 0
    for index in chunks_in(document, span):
        node, start = owner_of_chunk(document, index), document.chunks.starts[index]
        at = node.relative(start) if node else None
        if node is None or at is None:
            continue
        part = Span(at, at + len(document.chunks.items[index].text))
        if run := _run(node.statement, _values_of(node), part, lines.encoding):
            yield [*_distance(previous, lines.position(start + run.first)), *run.numbers]
            previous = lines.position(start + run.last)


def _distance(earlier: tuple[int, int], later: tuple[int, int]) -> tuple[int, int]:
    (first_line, first_column), (line, column) = earlier, later
    return line - first_line, column - first_column if line == first_line else column


def _values_of(node: Node) -> _Values:
    return tuple(
        (mention, mention is value.mention, value.is_argument, value.node.name in CONSTANTS)
        for mention, value in mentions_of(node)
        if value and mention.name
    )


@lru_cache(maxsize=_REMEMBERED_CHUNKS)
def _run(
    statement: Statement, values: _Values, part: Span, encoding: Encoding
) -> _ChunkTokens | None:
    lines = Lines(statement.text, encoding)
    numbers: list[int] = []
    starts: list[int] = []
    free, previous = part.start, (0, 0)
    for span, kind, modifiers in sorted(_tokens(statement, values)):
        text = statement.quote(span)
        # Tokens may neither overlap nor span lines.
        if free <= span.start < span.end <= part.end and "\n" not in text:
            position = lines.position(span.start)
            bits = sum(1 << MODIFIERS.index(name) for name in modifiers)
            numbers += (*_distance(previous, position), lines.width(text), KINDS.index(kind), bits)
            starts.append(span.start - part.start)
            free, previous = span.end, position
    return _ChunkTokens(starts[0], starts[-1], numbers[2:]) if starts else None


def _tokens(statement: Statement, values: _Values) -> Iterator[Token]:
    if statement.name.startswith("^"):
        yield Token(statement.name_span, "label", ("declaration",))
    elif statement.spec:
        is_structure = statement.spec.name.startswith(_STRUCTURE)
        yield Token(statement.name_span, "keyword" if is_structure else "function")
    yield from (Token(mention.span, "label") for mention in statement.successors)
    yield from _value_tokens(statement, values)
    yield from _attribute_tokens(statement)
    for span, term in statement.terms:
        if isinstance(term, Type) and not isinstance(term, FunctionType):
            name = statement.quote(span).partition("<")[0]
            yield Token(Span(span.start, span.start + len(name)), "type")


def _value_tokens(statement: Statement, values: _Values) -> Iterator[Token]:
    operands = statement.spec.operands if statement.spec else {}
    for mention, is_definition, is_argument, is_constant in values:
        is_written = mention.role in operands and operands[mention.role].effect.writes
        holds = zip(MODIFIERS, (is_definition, is_constant, is_written), strict=True)
        modifiers = tuple(name for name, applies in holds if applies)
        yield Token(mention.span, "parameter" if is_argument else "variable", modifiers)


def _attribute_tokens(statement: Statement) -> Iterator[Token]:
    for name, value, span, name_span in statement.written_attributes:
        if name_span:
            yield Token(name_span, "property")
        if name == "sym_name" and not name_span:
            yield Token(span, "function", ("declaration",))
        elif isinstance(value, SymbolAttr):
            yield Token(span, "function")
        elif isinstance(value, EnumAttr) and value.value in (written := statement.quote(span)):
            start = span.start + written.rindex(value.value)
            yield Token(Span(start, start + len(value.value)), "enumMember")
