"""Findings with lines and columns, as plain data for the output formats, the cache and editors."""

from collections.abc import Iterable
from typing import TypedDict

from compiler.diagnostics import Diagnostic, SourcePlace, Span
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


class OriginRecord(TypedDict):
    """A `loc(...)`, as it is written."""

    file: str
    line: int
    column: int


class ReportedFinding(Note):
    path: str
    severity: str
    code: str
    related: list[Note]
    fixes: list[FixRecord]
    origin: OriginRecord | None


class FunctionRecord(Range):
    """A function that a file offers to others, or expects of them. The range is its name's."""

    name: str
    signature: str
    has_body: bool
    is_checked: bool  # it is a declaration, and nothing silences a mismatch of its signature
    source_line: str
    origin: OriginRecord | None


class FileReport(TypedDict):
    """All that one file says by itself."""

    findings: list[ReportedFinding]
    functions: list[FunctionRecord]


def level_of(finding: ReportedFinding) -> str:
    """One of `LEVELS`, for those who know nothing finer."""
    return finding["severity"] if finding["severity"] in LEVELS else "note"


def origin_record(place: SourcePlace | None) -> OriginRecord | None:
    return {"file": place.file, "line": place.line, "column": place.column} if place else None


def excerpt(lines: Lines, where: Range) -> str:
    return lines.line(where["line"] - 1)[:_LONGEST_EXCERPT]


def findings_of(path: str, text: str, diagnostics: Iterable[Diagnostic]) -> list[ReportedFinding]:
    diagnostics = list(diagnostics)
    return findings_on(path, Lines(text), diagnostics) if diagnostics else []


def findings_on(
    path: str, lines: Lines, diagnostics: Iterable[Diagnostic]
) -> list[ReportedFinding]:
    """The findings, with columns in the encoding of `lines`."""

    def note(span: Span, message: str) -> Note:
        where = lines.range_of(span)
        return {**where, "message": message, "source_line": excerpt(lines, where)}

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
            "origin": origin_record(found.origin),
        }
        for found in diagnostics
    ]
