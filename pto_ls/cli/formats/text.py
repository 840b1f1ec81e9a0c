"""Findings for a person at a terminal: the place, the message, and the source, underlined."""

import os
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TextIO

from compiler.diagnostics import Diagnostic
from pto_ls.analysis.workspace.records import Note, ReportedFinding, findings_of
from pto_ls.files import legible

_COLOURS = {"error": "1;31", "warning": "1;33", "information": "1;36", "hint": "1;32", "note": "34"}
_MOST_NOTES = 4


def wants_colour(stream: TextIO) -> bool:
    return not os.environ.get("NO_COLOR") and bool(os.environ.get("FORCE_COLOR") or stream.isatty())


def terminal_width() -> int:
    return shutil.get_terminal_size((120, 0)).columns


def print_diagnostics(path: str, text: str, diagnostics: Iterable[Diagnostic]) -> None:
    """Prints diagnostics to standard error."""
    for finding in findings_of(path, text, diagnostics):
        print(render(finding, wants_colour(sys.stderr)), file=sys.stderr)


def print_error(message: str) -> None:
    """Reports a failure that has no place in a file."""
    print(f"pto-ls: error: {inert(message)}", file=sys.stderr)


def render(finding: ReportedFinding, colour: bool) -> str:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{_COLOURS.get(style, style)}m{text}\x1b[0m" if colour else text

    def excerpt(note: Note, mark: str, style: str, label: str = "") -> Iterator[str]:
        if note["source_line"].strip():
            line, start, length = _window(note)
            yield paint(f"{note['line']:>{gutter}} |", "note") + f" {line}"
            underline = paint(f"{mark * length} {inert(label)}".rstrip(), style)
            yield f"{paint(' ' * gutter + ' |', 'note')} {' ' * start}{underline}"

    severity, notes = finding["severity"], finding["related"][:_MOST_NOTES]
    gutter = 2 + max(len(str(note["line"])) for note in (finding, *notes))
    place = paint(inert(f"{finding['path']}:{finding['line']}:{finding['column']}:"), "1")
    lines = [
        f"{place} {paint(severity + ':', severity)} {inert(finding['message'])} [{finding['code']}]"
    ]
    lines += excerpt(finding, "^", severity)
    for note in notes:
        lines += excerpt(note, "-", "note", note["message"])
    for fix in finding["fixes"][:1]:
        how = "--fix" if fix["safe"] else "--fix --unsafe-fixes"
        lines.append(f"{' ' * gutter} {paint('= fix:', 'hint')} {inert(fix['title'])} ({how})")
    return "\n".join(lines) + "\n"


def inert_lines(text: str) -> str:
    """As `inert`, for a text whose line breaks are our own."""
    return "\n".join(map(inert, text.split("\n")))


def inert(text: str) -> str:
    """Control characters in a user's file must not drive the terminal."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in legible(text))
    )


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _window(note: Note) -> tuple[str, int, int]:
    """The part of a long line around the span, and the span's column and width on screen."""
    line, room = (
        inert(note["source_line"]),
        max(terminal_width() - 12, 40),
    )
    start = min(note["column"] - 1, len(line))
    end = note["end_column"] - 1 if note["end_line"] == note["line"] else len(line.rstrip())
    first = len(line) - len(line.lstrip()) if end <= room else max(start - room // 3, 0)
    first = min(first, start)
    before = "..." * bool(line[:first].strip()) + line[first:start]
    shown = line[start : first + room]
    return (
        before + shown + "..." * (len(line) > first + room),
        _width(before),
        max(_width(shown[: end - start]), 1),
    )
