"""An open file, and the translation of its offsets and findings into LSP's terms."""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

from lsprotocol import types as lsp
from pygls.uris import to_fs_path

from compiler.diagnostics import Diagnostic, Edit, Severity, Span
from pto_ls.analysis.buffer import TextBuffer
from pto_ls.analysis.profile.advice import Advice
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.workspace.records import FunctionRecord

SEVERITIES: dict[str, int] = {severity: number for number, severity in enumerate(Severity, 1)}


def path_of(uri: str) -> Path | None:
    """The file that a URI names; None for an untitled buffer and the like."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path) if path else None


class Translator:
    def __init__(self, uri: str, lines: Lines) -> None:
        self.uri = uri
        self.lines = lines

    def offset(self, position: lsp.Position) -> int:
        return self.lines.offset(position.line, position.character)

    def span(self, range: lsp.Range) -> Span:
        return Span(*sorted((self.offset(range.start), self.offset(range.end))))

    def position(self, offset: int) -> lsp.Position:
        return lsp.Position(*self.lines.position(offset))

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(self.position(span.start), self.position(span.end))

    def location(self, span: Span) -> lsp.Location:
        return lsp.Location(self.uri, self.range(span))

    def text_edits(self, edits: Iterable[Edit]) -> list[lsp.TextEdit]:
        return [lsp.TextEdit(self.range(span), text) for span, text in edits]

    def workspace_edit(self, edits: Iterable[Edit]) -> lsp.WorkspaceEdit:
        return lsp.WorkspaceEdit(changes={self.uri: self.text_edits(edits)})

    def diagnostic(self, found: Diagnostic) -> dict[str, object]:
        """A diagnostic as plain JSON, since hundreds may be sent for one keystroke."""
        related = [
            {"location": {"uri": self.uri, "range": self._plain_range(span)}, "message": note}
            for span, note in found.related
        ]
        return {
            "range": self._plain_range(found.span),
            "severity": SEVERITIES[found.severity],
            "code": found.code,
            "source": "pto-ls",
            "message": found.message,
            **({"relatedInformation": related} if related else {}),
            **({"tags": [lsp.DiagnosticTag.Unnecessary]} if found.code == "unused-value" else {}),
        }

    def _plain_range(self, span: Span) -> dict[str, dict[str, int]]:
        ends = zip(("start", "end"), map(self.lines.position, span), strict=True)
        return {end: {"line": line, "character": column} for end, (line, column) in ends}


class OpenFile(Translator):
    def __init__(self, uri: str, version: int, buffer: TextBuffer) -> None:
        super().__init__(uri, buffer.lines)
        self.path = path_of(uri)
        self.version = version
        self.buffer = buffer
        self.functions: Sequence[FunctionRecord] | None = None  # as the slow tier last saw them
        self.checking: asyncio.Task[None] | None = None  # the slow tier, for this revision
        self.profiling: asyncio.Task[None] | None = None  # for this revision
        self.advice: Sequence[Advice] = ()  # for this revision
        self.had_advice = False  # in the last profile
        self.is_awaited = asyncio.Event()  # a request needs the slow tier, so it must not dawdle

    def stop_work(self) -> None:
        for task in filter(None, (self.checking, self.profiling)):
            task.cancel()
