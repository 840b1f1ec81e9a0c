"""Tidies white space, and nothing else: names, comments and line breaks stay.

Regions are indented by two spaces, each statement starts a line, and a wrapped statement goes on
two spaces further in, or four inside brackets. Types are left as they are written.
"""

import re

from compiler.diagnostics import Edit, Span
from compiler.frontend.document import Document
from compiler.syntax.pieces import Piece, Role
from pto_ls.analysis.text.editing import line_end_of, smallest_edit

_STEP = "  "
_TOKEN = re.compile(
    r'(\s*)("(?:[^"\\\n]|\\.)*"?|//[^\r\n]*|%[\w$.-]+|->|[\w$.!#@^]+(?:<(?!<))?|\S)', re.ASCII
)


def can_format(document: Document) -> bool:
    """Where braces do not balance, the indentation is all that tells what was meant."""
    return not (document.refusal or document.nesting.unclosed or document.nesting.stray)


def formatting_edits(document: Document, within: Span | None = None) -> list[Edit]:
    if not can_format(document):
        return []
    pieces, line_end = document.pieces, line_end_of(document.text)
    edits, depth = [], 0
    for index, piece in enumerate(pieces.items):
        start, end = pieces.starts[index : index + 2]
        inner, depth = depth, depth - (piece.role is Role.CLOSE)
        if within is None or (start + piece.lead <= within.end and within.start < end):
            indent = _STEP * max(depth - (piece.role is Role.LABEL), 0)
            before = pieces.items[index - 1] if index else None
            text = _lead(piece, before, _STEP * inner, indent) + _statement(
                piece.text[piece.lead :], indent
            )
            text = text.replace("\n", line_end)
            if text != piece.text:
                edits.append(smallest_edit(piece.text, text, start))
        depth += piece.opens
    return edits


def _lead(piece: Piece, before: Piece | None, comment_indent: str, indent: str) -> str:
    """What stands before a statement: the end of the last line, comments, and one blank line."""
    lead = piece.text[: piece.lead]
    bom, lines = (
        "\ufeff" * lead.startswith("\ufeff"),
        [line.strip() for line in re.split(r"\r\n?|\n", lead.lstrip("\ufeff"))],
    )
    if lead.strip(" \t\r\n\ufeff") and not all(line[:2] in ("", "//") for line in lines):
        return lead.replace("\r\n", "\n")
    text = "" if before is None else f" {lines.pop(0)}".rstrip() + "\n"
    if lines and not lines[-1]:
        lines.pop()  # the statement's own line
    is_blank, may_be_blank = False, before is not None
    for line in lines:
        if line:
            # A rule of five dashes divides programs only at the start of a line.
            shown = (comment_indent or " " * (line == "// -----")) + line
            text += "\n" * (is_blank and may_be_blank) + shown + "\n"
            may_be_blank = True
        is_blank = not line
    if piece.role is Role.END:
        return bom + text
    keeps_blank = is_blank and may_be_blank and piece.role is not Role.CLOSE
    return bom + text + "\n" * keeps_blank + indent * (piece.role is not Role.SEPARATOR)


def _statement(text: str, indent: str) -> str:
    parts: list[str] = []
    before, brackets, angles = "", 0, 0
    for found in _TOKEN.finditer(text):
        gap, token = found.groups()
        brackets = max(brackets - (token in ")]}" and not angles), 0)
        if "\n" in gap or "\r" in gap:
            steps = 0 if token in ")]}" and not brackets else 2 if brackets or angles else 1
            gap = "\n" + indent + _STEP * steps
        elif before and not angles:
            gap = _space(before, token, bool(gap))
        parts += [gap, token.rstrip()]
        angles += token.endswith("<") and token != "<" and token[0] != "/"
        angles += bool(angles) * ((token == "<") - (token == ">"))
        brackets += token in "([{" and not angles
        before = token
    return "".join(parts)


def _space(before: str, after: str, had_space: bool) -> str:
    if after.startswith("//") or before == "," or {"=", "->"} & {before, after}:
        return " "
    if after in ",)]" or before in "([":
        return ""
    return " " * (had_space or (after == "{" and before[-1] not in "<{"))
