"""Edits to statements that keep the comments and layout around them."""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import count

from compiler.diagnostics import Edit, Span, apply_edits
from compiler.dialect.types import INDEX, Scalar, Type
from compiler.frontend.document import Document
from compiler.frontend.reporting import spelled_like
from compiler.frontend.tree import Node
from compiler.syntax.chunks import common_ends
from compiler.syntax.statement import Mention
from pto_ls.analysis.text.places import visible_values

STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"?|(?P<comment>//[^\r\n]*)')
_TRAILING_COMMENT = re.compile(r"[ \t]*//[^\r\n]*")
_REST_OF_LINE = re.compile(r"[ \t]*(?P<line_end>\r?\n|\Z)?")


def comments_in(text: str) -> list[str]:
    return [found["comment"] for found in STRING_OR_COMMENT.finditer(text) if found["comment"]]


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def indentation(text: str, offset: int) -> str:
    """The indentation of the line that holds the offset."""
    line = text[line_start(text, offset) : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def line_end_of(text: str) -> str:
    """What ends the file's lines, going by the first."""
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def line_break(text: str, offset: int) -> str:
    """What starts a new line that is indented like the offset's."""
    return line_end_of(text) + indentation(text, offset)


def smallest_edit(old: str, new: str, start: int = 0) -> Edit:
    """Turns `old`, which stands at `start`, into `new`, and leaves their common ends alone."""
    same_start, same_end = common_ends(old, new)
    # LSP has no position between CR and LF.
    if old.endswith("\r", 0, same_start):
        same_start -= 1
    if same_end and old.endswith("\r", 0, len(old) - same_end):
        same_end -= 1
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
    separator = line_break(text, start)
    return Edit(Span(start, start), "".join(line + separator for line in lines))


def insert_after(text: str, node: Node, lines: Iterable[str]) -> Edit:
    """Inserts lines after a statement, and after any comment at the end of its line."""
    end = node.span.end
    if comment := _TRAILING_COMMENT.match(text, end):
        end = comment.end()
    separator = line_break(text, node.span.start)
    return Edit(Span(end, end), "".join(separator + line for line in lines))


def delete(text: str, node: Node) -> Edit:
    """Deletes a statement. Its comments stay, and its lines go if nothing else is on them."""
    start, end = node.span
    comments, rest = comments_in(text[start:end]), _REST_OF_LINE.match(text, end)
    assert rest, "it may be empty"
    separator = line_break(text, start)
    if rest["line_end"] is None:
        return Edit(Span(start, rest.end()), "".join(each + separator for each in comments))
    first = line_start(text, start)
    if comments or text[first:start].strip():
        return Edit(node.span, separator.join(comments))
    return Edit(Span(first, rest.end()), "")


def replace_statement(text: str, node: Node, lines: Sequence[str]) -> Edit:
    """The comments inside it go above the new lines, of which an empty one stays empty."""
    if not lines:
        return delete(text, node)
    start, end = node.span
    first, *others = *comments_in(text[start:end]), *lines
    separator = line_break(text, start)
    new = first + "".join(separator + line if line else line_end_of(text) for line in others)
    rest = _REST_OF_LINE.match(text, end)
    if comments_in(lines[-1]) and rest and rest["line_end"] is None:
        return Edit(Span(start, rest.end()), new + separator)  # or the comment would swallow it
    return Edit(node.span, new)


def edited_copy(text: str, part: Span, edits: Iterable[Edit]) -> str:
    """A part of the text, with the edits that lie in it applied."""
    inside = (Edit(span.shifted(-part.start), new) for span, new in edits)
    return apply_edits(text[part.start : part.end], inside)


def rewrite_type(node: Node, mention: Mention, type: Type) -> list[Edit]:
    """The edits that give a mention another type; none where no type is written for it."""
    span = mention.type_span
    return [Edit(node.locate(span), spelled_like(type, node.statement.quote(span)))] if span else []


def fresh(name: str, taken: Container[str]) -> str:
    names = (f"{name}_{number}" if number else name for number in count())
    return next(candidate for candidate in names if candidate not in taken)


def constant_name(number: int, type: Scalar) -> str:
    """The name that MLIR would print for a constant."""
    return f"%c{number}" if type == INDEX else f"%c{number}_{type}"


def visible_constant(document: Document, node: Node, number: int, type: Scalar) -> str | None:
    """The name of such a constant that `node` can use."""
    for value in visible_values(document, node.span.start):
        if value.fact.type == type and not value.fact.broken and value.fact.constant == number:
            return value.name
    return None


def constant_before(
    document: Document, node: Node, number: int, type: Scalar = INDEX
) -> tuple[str, list[Edit]]:
    """The name of a constant that `node` can use, and the edit that adds it if there is none."""
    if name := visible_constant(document, node, number, type):
        return name, []
    name = fresh(constant_name(number, type), node.unit.value_names)
    definition = f"{name} = arith.constant {number} : {type}"
    return name, [insert_before(document.text, node, [definition])]
