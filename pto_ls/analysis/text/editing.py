"""Edits to statements that keep the comments and layout around them."""

import re
from collections.abc import Collection, Iterable
from itertools import count

from compiler.diagnostics import Edit, Span
from compiler.dialect.types import INDEX, Scalar, Type
from compiler.frontend.document import Document
from compiler.frontend.reporting import spelled_like
from compiler.frontend.tree import Node
from compiler.syntax.pieces import common_ends
from compiler.syntax.statement import Mention
from pto_ls.analysis.text.places import visible_values

STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"?|(?P<comment>//[^\r\n]*)')
_REST_OF_LINE = re.compile(r"[ \t]*(\r?\n|\Z)?")


def comments_in(text: str) -> list[str]:
    return [found["comment"] for found in STRING_OR_COMMENT.finditer(text) if found["comment"]]


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def indentation(text: str, offset: int) -> str:
    """That of the line which holds the offset."""
    line = text[line_start(text, offset) : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def line_end_of(text: str) -> str:
    """What ends the file's lines, going by the first."""
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def smallest_edit(old: str, new: str, start: int = 0) -> Edit:
    """Turns `old`, which stands at `start`, into `new`, and leaves their common ends alone."""
    same_start, same_end = common_ends(old, new)
    # LSP has no position between CR and LF.
    same_start -= old.endswith("\r", 0, same_start)
    same_end -= same_end > 0 and old.endswith("\r", 0, len(old) - same_end)
    span = Span(same_start, len(old) - same_end).shifted(start)
    return Edit(span, new[same_start : len(new) - same_end])


def moved_span(span: Span, edit: Edit) -> Span | None:
    """Where the text of `span` is after the edit; None if the edit took one of its ends."""
    start, end = edit.span
    growth = len(edit.text) - (end - start)
    if span.end <= start:
        return span
    if end <= span.start:
        return span.shifted(growth)
    return Span(span.start, span.end + growth) if span.start < start and end <= span.end else None


def insert_before(text: str, node: Node, lines: Iterable[str]) -> Edit:
    start = node.span.start
    separator = line_end_of(text) + indentation(text, start)
    return Edit(Span(start, start), "".join(line + separator for line in lines))


def insert_after(text: str, node: Node, lines: Iterable[str]) -> Edit:
    """After any comment at the end of the statement's line."""
    end = node.span.end
    if comment := re.compile(r"[ \t]*//[^\r\n]*").match(text, end):
        end = comment.end()
    separator = line_end_of(text) + indentation(text, node.span.start)
    return Edit(Span(end, end), "".join(separator + line for line in lines))


def delete(text: str, node: Node) -> Edit:
    """Its comments stay; its lines go if nothing else is on them."""
    start, end = node.span
    comments = comments_in(text[start:end])
    rest = _REST_OF_LINE.match(text, end)
    assert rest
    ends_line, first = rest[1] is not None, line_start(text, start)
    if comments:
        separator = line_end_of(text) + indentation(text, start)
        kept = separator.join(comments if ends_line else [*comments, ""])
        return Edit(Span(start, end if ends_line else rest.end()), kept)
    if ends_line and not text[first:start].strip():
        return Edit(Span(first, rest.end()), "")
    return Edit(Span(start, end if ends_line else rest.end()), "")


def rewrite_type(node: Node, mention: Mention, type: Type) -> list[Edit]:
    """Nothing where no type is written for it."""
    if mention.type_span is None:
        return []
    return [
        Edit(
            node.locate(mention.type_span),
            spelled_like(type, node.statement.quote(mention.type_span)),
        )
    ]


def fresh(name: str, taken: Collection[str]) -> str:
    names = (f"{name}_{number}" if number else name for number in count())
    return next(candidate for candidate in names if candidate not in taken)


def value_names(node: Node) -> set[str]:
    """Of the whole function, so that a new name clashes with none."""
    blocks = (block for n in node.unit.nodes for blocks in n.regions for block in blocks)
    values = [
        *(v for n in node.unit.nodes for v in n.results),
        *(v for b in blocks for v in b.arguments),
    ]
    return {value.name for value in values}


def constant_before(
    document: Document, node: Node, number: int, type: Scalar = INDEX
) -> tuple[str, list[Edit]]:
    """The name of a constant that `node` can use, and the edit that adds it if there is none."""
    for value in visible_values(document, node.span.start):
        if value.fact.type == type and not value.fact.broken and value.fact.constant == number:
            return value.name, []
    name = fresh(f"%c{number}" if type == INDEX else f"%c{number}_{type}", value_names(node))
    return name, [
        insert_before(document.text, node, [f"{name} = arith.constant {number} : {type}"])
    ]
