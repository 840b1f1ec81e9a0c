"""Tidies white space, and nothing else: names, comments and line breaks stay.

Regions are indented by two spaces, each statement starts a line, and a wrapped statement goes on
two spaces further in, or four inside brackets. Types are left as they are written.
"""

import re
from itertools import groupby

from compiler.diagnostics import Edit, Span
from compiler.frontend.document import Document
from compiler.syntax.chunks import SEPARATOR_LINE, Chunk, Role
from pto_ls.analysis.text.editing import line_end_of, smallest_edit

_STEP = "  "
_BOM = "\ufeff"
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
# White space, and then a string, a comment, a name (with the `<` of a type), or one character.
_TOKEN = re.compile(
    r'(\s*)(@?"(?:[^"\\\n]|\\.)*"?|//[^\r\n]*|%[\w$.-]+|->|[<>]=(?!=)'
    r"|(?:distinct\[\d+\]|[\w$.!#@^]+)(?:<(?![<=]))?|\S)",
    re.ASCII,
)


def can_format(document: Document) -> bool:
    """Where braces do not balance, the indentation is all that tells what was meant."""
    return document.is_balanced and not document.refusal


def formatting_edits(document: Document, within: Span | None = None) -> list[Edit]:
    if not can_format(document):
        return []
    chunks, line_end = document.chunks, line_end_of(document.text)
    edits, depth = [], 0
    for index, chunk in enumerate(chunks.items):
        start, end = chunks.starts[index : index + 2]
        comment_indent = _STEP * depth  # comments before a `}` still belong to its region
        if chunk.role is Role.CLOSE:
            depth -= 1
        if within is None or (start + chunk.lead <= within.end and within.start < end):
            indent = _STEP * (depth - 1 if chunk.role is Role.LABEL else depth)
            lead = _lead(chunk, comment_indent, indent, is_first=index == 0)
            text = (lead + _body(chunk, indent)).replace("\n", line_end)
            if text != chunk.text:
                edits.append(smallest_edit(chunk.text, text, start))
        if chunk.opens:
            depth += 1
    return edits


def _lead(chunk: Chunk, comment_indent: str, indent: str, is_first: bool) -> str:
    """What stands before a statement: the end of the last line, comments, single blank lines."""
    lead = chunk.text[: chunk.lead]
    lines = [line.strip() for line in re.split(r"\r\n?|\n", lead.lstrip(_BOM))]
    if not all(line.startswith("//") for line in lines if line):  # such as a stray BOM
        return lead.replace("\r\n", "\n")
    kept = [] if is_first else [f" {lines.pop(0)}".rstrip()]
    if lines and not lines[-1]:
        lines.pop()  # the statement's own line
    for is_comment, run in groupby(lines, key=bool):
        if is_comment:
            kept += (_comment(line, comment_indent) for line in run)
        elif kept:
            kept.append("")
    ends_with_blank = len(kept) > 1 and not kept[-1]
    if ends_with_blank and chunk.role in (Role.CLOSE, Role.END):
        kept.pop()
    own_line = "" if chunk.role in (Role.SEPARATOR, Role.END) else indent
    return (_BOM if lead.startswith(_BOM) else "") + "\n".join([*kept, own_line])


def _comment(line: str, indent: str) -> str:
    """Indents a comment. One that looks like the separator is kept off the start of its line."""
    return f" {line}" if not indent and re.fullmatch(SEPARATOR_LINE, line) else indent + line


def _body(chunk: Chunk, indent: str) -> str:
    text = chunk.text[chunk.lead :].rstrip()
    return text.replace("\r\n", "\n") if chunk.role is Role.RESOURCES else _statement(text, indent)


def _statement(text: str, indent: str) -> str:
    parts: list[str] = []
    before = ""
    brackets = angles = 0  # that are open; inside the angles of a type, nothing is changed
    for found in _TOKEN.finditer(text):
        gap, token = found.groups()
        if token in _CLOSERS and brackets and not angles:
            brackets -= 1
        if "\n" in gap or "\r" in gap:
            gap = "\n" + indent + _continuation(token, brackets, angles)
        elif before and not angles:
            gap = _space(before, token, had_space=bool(gap))
        parts += [gap, token.rstrip()]
        if token in _OPENERS and not angles:
            brackets += 1
        elif token == ">" and angles:
            angles -= 1
        elif token.endswith("<") and not token.startswith("//") and (angles or token != "<"):
            angles += 1
        before = token
    return "".join(parts)


def _continuation(token: str, brackets: int, angles: int) -> str:
    """How much further in a line of a wrapped statement starts."""
    if token in _CLOSERS and not brackets:
        return ""
    return _STEP * 2 if brackets or angles else _STEP


def _space(before: str, after: str, had_space: bool) -> str:
    if after.startswith("//") or before == "," or {"=", "->"} & {before, after}:
        return " "
    if after in (",", ")", "]") or before in ("(", "["):
        return ""
    opens_brace = after == "{" and not before.endswith(("<", "{"))
    return " " if had_space or opens_brace else ""
