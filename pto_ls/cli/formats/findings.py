"""Findings with lines and columns, as plain data that every output format and the cache share."""

from collections.abc import Iterable
from typing import TypedDict

from compiler.diagnostics import Diagnostic, Span
from pto_ls.analysis.text.lines import Lines, Range
from pto_ls.files import shown_name

LEVELS = ("error", "warning", "note")
_LONGEST_EXCERPT = 2000


class Note(Range):
    message: str
    source_line: str


class TextEdit(Range):
    text: str


class FixRecord(TypedDict):
    title: str
    safe: bool
    edits: list[TextEdit]


class ReportedFinding(Note):
    path: str
    severity: str
    code: str
    related: list[Note]
    fixes: list[FixRecord]


def level_of(finding: ReportedFinding) -> str:
    """One of `LEVELS`, for those who know nothing finer."""
    return finding["severity"] if finding["severity"] in LEVELS else "note"


def findings_of(path: str, text: str, diagnostics: Iterable[Diagnostic]) -> list[ReportedFinding]:
    diagnostics = list(diagnostics)
    lines = Lines(text if diagnostics else "")

    def note(span: Span, message: str) -> Note:
        where = lines.range_of(span)
        return {
            **where,
            "message": message,
            "source_line": lines.line(where["line"] - 1)[:_LONGEST_EXCERPT],
        }

    return [
        {
            "path": shown_name(path),
            "severity": found.severity.value,
            "code": found.code,
            **note(found.span, found.message),
            "related": [note(*related) for related in found.related],
            "fixes": [
                {
                    "title": title,
                    "safe": safe,
                    "edits": [{**lines.range_of(s), "text": t} for s, t in edits],
                }
                for title, edits, safe in found.fixes
            ],
        }
        for found in diagnostics
    ]
