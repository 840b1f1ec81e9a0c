"""Definition, references and rename, for values, blocks, functions and aliases."""

import re
from typing import NamedTuple

from compiler.diagnostics import Edit, Span
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from pto_ls.analysis.text.editing import value_names
from pto_ls.analysis.text.targets import Target, names_in, target_at, target_of

_VALID_NAMES = {
    **dict.fromkeys("%^", r"\d+|[A-Za-z_$.-][\w$.-]*"),
    "@": r"[A-Za-z_][\w$.]*",
    **dict.fromkeys("!#", r"[A-Za-z_][\w$]*"),
}


class RenameError(Exception):
    pass


class Occurrence(NamedTuple):
    span: Span
    is_definition: bool


def defined_target(document: Document, offset: int) -> Target | None:
    target = target_at(document, offset)
    return target if target and target.meaning else None


def definition_span(target: Target) -> Span:
    meaning = target.meaning
    if isinstance(meaning, Definition):
        return meaning.span
    assert meaning
    if target.name[0] != "@":
        return meaning.name_span
    return symbol_span(meaning)


def symbol_span(node: Node) -> Span:
    """Where a function or module is named."""
    statement = node.statement
    if written := statement.written("sym_name"):
        return node.locate(written.span)
    names = (name for name in names_in(statement.text, statement.span) if name[1][0] == "@")
    return next((node.locate(Span(*name.span(1))) for name in names), node.name_span)


def occurrences(document: Document, target: Target) -> list[Occurrence]:
    """In written order. The results of one `%x:2` count as one name."""
    meaning, defined = target.meaning, definition_span(target)
    if isinstance(meaning, Definition):
        group = [value for value in meaning.node.results if value.span == defined] or [meaning]
        starts = (node.locate(use.span).start for value in group for node, use in value.uses)
        spans = [Span(start, start + len(target.name)) for start in starts]
    else:
        program = document.program_at(target.span.start)
        assert program
        parent = target.node.parent
        area = parent.span if target.name[0] == "^" and parent else program.span
        same = (name for name in names_in(document.text, area) if name[1] == target.name)
        others = (target_of(document, name) for name in same)
        spans = [other.span for other in others if other and other.meaning is meaning]
    return [Occurrence(span, span == defined) for span in sorted({defined, *spans})]


def rename(document: Document, target: Target, wanted: str) -> list[Edit]:
    """`wanted` may leave out the sigil."""
    sigil = target.name[0]
    bare = wanted.strip().removeprefix(sigil)
    if not re.fullmatch(_VALID_NAMES[sigil], bare, re.ASCII):
        raise RenameError(f"`{wanted}` is no valid name: use ASCII letters, digits and `_`")
    if sigil + bare != target.name and sigil + bare in _taken(document, target):
        raise RenameError(f"`{sigil}{bare}` is already in use")
    return [
        Edit(span, f'"{bare}"' if document.text[span.start] == '"' else sigil + bare)
        for span, _ in occurrences(document, target)
    ]


def _taken(document: Document, target: Target) -> set[str]:
    node = target.node
    if target.name[0] == "%":
        return value_names(node)
    if target.name[0] == "@":
        return {f"@{name}" for name in node.symbols()}
    program = document.program_at(target.span.start)
    return {other.statement.name for other in node.unit.nodes} | set(
        program.aliases if program else ()
    )
