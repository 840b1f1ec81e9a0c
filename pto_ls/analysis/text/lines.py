"""Offsets to lines and columns, and back. As in LSP, only LF, CRLF and CR end a line."""

import re
from bisect import bisect_right
from typing import Literal, TypedDict

from compiler.diagnostics import Edit, Span

Encoding = Literal["utf-8", "utf-16", "utf-32"]
_LINE_END = re.compile(r"\r\n?|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Range(TypedDict):
    """Lines and columns count from 1; the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


class Lines:
    """Lines and columns count from 0; columns count the code units of `encoding`."""

    def __init__(self, text: str, encoding: Encoding = "utf-32") -> None:
        self.text = text
        self.encoding: Encoding = encoding
        self.starts = [0, *(end.end() for end in _LINE_END.finditer(text))]
        self._codec, self._unit = _CODECS[encoding]

    def width(self, text: str) -> int:
        if text.isascii():
            return len(text)
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.starts, offset) - 1
        return line, self.width(self.text[self.starts[line] : offset])

    def range_of(self, span: Span) -> Range:
        """The lines and columns of a span, counted from 1."""
        (line, column), (end_line, end_column) = map(self.position, span)
        return Range(
            line=line + 1, column=column + 1, end_line=end_line + 1, end_column=end_column + 1
        )

    def span_of(self, where: Range) -> Span:
        """The reverse of `range_of`."""
        start = self.offset(where["line"] - 1, where["column"] - 1)
        return Span(start, self.offset(where["end_line"] - 1, where["end_column"] - 1))

    def offset(self, line: int, column: int) -> int:
        """A position past the end of a line, or of the text, means that end."""
        if line >= len(self.starts):
            return len(self.text)
        text = self.line(line)
        if not text.isascii():
            column = bisect_right(range(len(text)), column, key=lambda n: self.width(text[: n + 1]))
        return self.starts[line] + min(column, len(text))

    def line(self, number: int) -> str:
        """The text of a line, without its line break."""
        end = self.starts[number + 1] if number + 1 < len(self.starts) else len(self.text)
        return self.text[self.starts[number] : end].rstrip("\r\n")

    def apply(self, edit: Edit) -> None:
        (start, end), growth = edit.span, len(edit.text) - (edit.span.end - edit.span.start)
        self.text = self.text[:start] + edit.text + self.text[end:]
        # From the line before, since an edit can join a CR there to an LF.
        first = max(bisect_right(self.starts, start) - 2, 0)
        following = bisect_right(self.starts, end)
        stop = self.starts[following] + growth if following < len(self.starts) else len(self.text)
        found = [match.end() for match in _LINE_END.finditer(self.text, self.starts[first], stop)]
        self.starts[first + 1 :] = found + [old + growth for old in self.starts[following + 1 :]]
