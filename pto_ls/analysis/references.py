"""Definition, references and rename, for values, blocks, functions and aliases."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from compiler.diagnostics import Edit, Span
from compiler.dialect.attributes import quoted
from compiler.frontend.document import Document
from compiler.frontend.tree import Definition, Node
from compiler.syntax.terms import symbol_name
from pto_ls.analysis.text.places import region_of
from pto_ls.analysis.text.targets import Target, names_in, target_at, target_of

_VALID_NAMES = {
    **dict.fromkeys("%^", r"\d+|[A-Za-z_$.-][\w$.-]*"),
    "@": r'[A-Za-z_][\w$.]*|"(?:[^"\\\n]|\\[nt"\\]|\\[0-9A-Fa-f]{2})+"',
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
    assert meaning
    if isinstance(meaning, Definition):
        return meaning.span
    return symbol_span(meaning) if target.sigil == "@" else meaning.name_span


def symbol_span(node: Node) -> Span:
    """Where a function or module is named."""
    statement = node.statement
    if written := statement.written("sym_name"):
        return node.locate(written.span)
    names = (name for name in names_in(statement.text, statement.span) if name[0].startswith("@"))
    return next((node.locate(Span(*name.span())) for name in names), node.name_span)


def occurrences(document: Document, target: Target) -> list[Occurrence]:
    """Where the target is defined and used, in written order."""
    defined = definition_span(target)
    if isinstance(target.meaning, Definition):
        uses = _uses_of_value(target.meaning, target.name)
    else:
        uses = _uses_of_name(document, target)
    return [Occurrence(span, span == defined) for span in sorted({defined, *uses})]


def _uses_of_value(value: Definition, name: str) -> Iterator[Span]:
    """The results of one `%x:2` count as one name, and a use's `#1` is not part of it."""
    group = [result for result in value.node.results if result.span == value.span] or [value]
    for node, mention in (use for member in group for use in member.uses):
        start = node.locate(mention.span).start
        yield Span(start, start + len(name))


def _uses_of_name(document: Document, target: Target) -> Iterator[Span]:
    program, parent = document.program_at(target.span.start), target.node.parent
    assert program
    area = parent.span if target.sigil == "^" and parent else program.span
    for found in names_in(document.text, area):
        if _unquoted(found["name"]) == _unquoted(target.name):
            other = target_of(document, found)
            if other and other.meaning is target.meaning:
                yield other.span


def _unquoted(name: str) -> str:
    """`@f`, `@"f"` and `@"\\66"` are one name."""
    return f"@{symbol_name(name)}" if name[0] == "@" else name


def rename(document: Document, target: Target, wanted: str) -> list[Edit]:
    """`wanted` may leave out the sigil."""
    bare = wanted.strip().removeprefix(target.sigil)
    name = target.sigil + bare
    if not re.fullmatch(_VALID_NAMES[target.sigil], bare, re.ASCII):
        rule = "start with an ASCII letter or `_`, and go on with those or digits"
        raise RenameError(f"`{wanted}` is no valid name: {rule}")
    if _unquoted(name) != _unquoted(target.name) and _unquoted(name) in _taken(document, target):
        raise RenameError(f"`{name}` is already in use")
    _require_all_uses_known(document, target)
    # In generic form, a function's name is a string.
    return [
        Edit(span, quoted(symbol_name(name)) if document.text[span.start] == '"' else name)
        for span, _ in occurrences(document, target)
    ]


def _require_all_uses_known(document: Document, target: Target) -> None:
    """Refuses where an error may hide a use, since a partial rename would go unnoticed."""
    if not document.is_balanced:
        broken = (found.span for found in document.diagnostics if found.code == "syntax")
        line = _line_of(document, next(broken, target.span))
        raise RenameError(f"the braces do not balance: first fix the error on line {line}")
    program, unit = document.program_at(target.span.start), target.node.unit
    assert program
    is_local = target.sigil in "%^" and unit is not program.units[0]
    area = Span(unit.offset, unit.offset + unit.starts[-1]) if is_local else program.span
    for found in names_in(document.text, area):
        if _unquoted(found["name"]) == _unquoted(target.name):
            other = target_of(document, found)
            # A function of that name may well be one of another file.
            is_foreign = other and other.sigil == "@" and not other.node.statement.is_broken
            if not (other and (other.meaning or is_foreign)):
                line = _line_of(document, Span(*found.span()))
                raise RenameError(
                    f"`{target.name}` on line {line} may be the same: first fix the error there"
                )


def _line_of(document: Document, span: Span) -> int:
    return document.text.count("\n", 0, span.start) + 1


def _taken(document: Document, target: Target) -> Collection[str]:
    meaning = target.meaning
    if not isinstance(meaning, Node):
        return target.node.unit.value_names
    if target.sigil == "@":
        return {f"@{name}" for name in (*meaning.symbols(), *target.node.symbols())}
    if target.sigil == "^":
        return {block.label.name for block in region_of(meaning.block) if block.label}
    program = document.program_at(target.span.start)
    return program.aliases if program else ()
