"""Everything that the editor's list of problems holds, beyond an open file's own findings.

That is the findings of closed kernels, those across files, those of configuration files, and each
finding once more on the Python line that generated it. A change costs only what it touches.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from compiler.diagnostics import Diagnostic, Severity, SourcePlace
from pto_ls.analysis.text.lines import Lines, Range
from pto_ls.analysis.workspace.linking import FunctionIndex
from pto_ls.analysis.workspace.origins import GENERATED_STATEMENT, SourceFiles, merged
from pto_ls.analysis.workspace.records import FileReport, ReportedFinding, findings_on
from pto_ls.configuration import ConfigurationFault
from pto_ls.server.open_file import SEVERITIES, OpenFile, Translator

if TYPE_CHECKING:
    from pto_ls.server.session import Session

Diagnostics = list[dict[str, object]]  # as plain JSON
_END_OF_LINE = 2**31 - 1  # LSP takes any column past the end of a line for that end


class Problems:
    def __init__(self, ls: "Session") -> None:
        self.functions = FunctionIndex()  # of the open text where there is one, else of the saved
        self.saved: dict[Path, FileReport] = {}
        self._ls = ls
        self._source_files = SourceFiles(())
        self._published: dict[Path, Diagnostics] = {}  # of the files that are not open
        self._faulty_configurations: set[Path] = set()
        # By source file, the findings of each kernel that it generated; and the reverse.
        self._generated: dict[Path, dict[Path, list[ReportedFinding]]] = defaultdict(dict)
        self._sources: dict[Path, set[Path]] = {}  # has each kernel whose findings have a `loc`
        self._outdated_kernels: set[Path] = set()
        self._outdated_sources: set[Path] = set()

    def take_saved(self, path: Path, report: FileReport | None) -> None:
        """The report on a file on disk; None when it is no longer a kernel of the workspace."""
        if report is None:
            self.saved.pop(path, None)
        else:
            self.saved[path] = report
        self.kernel_changed(path)

    def kernel_changed(self, path: Path) -> None:
        file, report = self._ls.open_at(path), self.saved.get(path)
        functions = file.functions if file else None
        if functions is None:
            functions = report["functions"] if report else ()
        self._outdated_kernels |= {path, *self.functions.update(path, functions)}

    def take_faults(self, faults: Iterable[ConfigurationFault]) -> None:
        by_path = {fault.path: fault for fault in faults}
        for path in self._faulty_configurations - by_path.keys():
            self._publish(path, [])
        for path, text, finding in by_path.values():
            translator = Translator(path.as_uri(), Lines(text, self._ls.encoding))
            self._publish(path, [translator.diagnostic(finding)])
        self._faulty_configurations = set(by_path)

    def look_for_sources_again(self) -> None:
        self._source_files = SourceFiles(self._ls.folders)
        self._outdated_kernels |= self._sources.keys()

    def opening(self, file: OpenFile) -> None:
        """From now on the file speaks for itself, under the URI that the client spells."""
        if file.path and self._published.pop(file.path, None) and file.uri != file.path.as_uri():
            self._ls.send_diagnostics(file.path.as_uri(), [])

    def closed(self, file: OpenFile) -> None:
        """What is on disk counts again."""
        path = file.path
        if path:
            self.kernel_changed(path)
        if not (path and file.uri == path.as_uri() and self._closed_findings(path)):
            self._ls.send_diagnostics(file.uri, [])
        if path:
            self._show_kernel(path)

    async def publish(self) -> None:
        """Sends what has changed, file by file, so that a keystroke can get in between."""
        while self._outdated_kernels or self._outdated_sources:
            if self._outdated_kernels:
                self._show_kernel(self._outdated_kernels.pop())
            else:
                self._show_source(self._outdated_sources.pop())
            await asyncio.sleep(0)

    def of_closed(self, path: Path) -> Diagnostics:
        return self._published.get(path, [])

    def _closed_findings(self, path: Path) -> list[ReportedFinding]:
        report = self.saved.get(path)
        return [*report["findings"], *self.functions.mismatches(path)] if report else []

    def _show_kernel(self, path: Path) -> None:
        file = self._ls.open_at(path)
        if file is None:
            findings, uri = self._closed_findings(path), path.as_uri()
            self._publish(path, [_diagnostic(uri, finding) for finding in findings])
            self._trace(path, findings)
        elif file.buffer.is_settled:  # if not, it has its turn when it is
            mismatches = [_in_text(file.lines, found) for found in self.functions.mismatches(path)]
            if file.buffer.link(mismatches):
                self._ls.publish(file)
                self._ls.refresh("diagnostics")
            generated = (
                replace(found, related=(), fixes=())
                for found in file.buffer.diagnostics
                if found.origin and found.code != "unused-value"  # which is no problem
            )
            self._trace(path, findings_on(str(path), file.lines, generated))

    def _trace(self, kernel: Path, findings: Sequence[ReportedFinding]) -> None:
        """Hands a kernel's findings to the files that generated them."""
        groups = self._source_files.group(findings)
        for source in self._sources.pop(kernel, set()) - groups.keys():
            del self._generated[source][kernel]
            self._outdated_sources.add(source)
        for source, own in groups.items():
            if self._generated[source].get(kernel) != own:
                self._generated[source][kernel] = own
                self._outdated_sources.add(source)
        if any(finding["origin"] for finding in findings):
            self._sources[kernel] = set(groups)

    def _show_source(self, source: Path) -> None:
        by_kernel = self._generated[source]
        uris = {str(kernel): kernel.as_uri() for kernel in by_kernel}
        findings = (finding for kernel in sorted(by_kernel) for finding in by_kernel[kernel])
        shown: Diagnostics = []
        for (line, column, severity, code, message), causes in merged(findings).items():
            where = Range(line=line, column=column, end_line=line, end_column=_END_OF_LINE)
            related = [_note(uris[cause["path"]], cause, GENERATED_STATEMENT) for cause in causes]
            shown.append(_entry(where, severity, code, message, related))
        self._publish(source, shown)

    def _publish(self, path: Path, diagnostics: Diagnostics) -> None:
        if diagnostics != self._published.get(path, []) and not self._ls.open_at(path):
            self._published[path] = diagnostics
            self._ls.send_diagnostics(path.as_uri(), diagnostics)


def plain_range(where: Range) -> dict[str, dict[str, int]]:
    return {
        "start": {"line": where["line"] - 1, "character": where["column"] - 1},
        "end": {"line": where["end_line"] - 1, "character": where["end_column"] - 1},
    }


def _note(uri: str, where: Range, message: str) -> dict[str, object]:
    return {"location": {"uri": uri, "range": plain_range(where)}, "message": message}


def _entry(
    where: Range, severity: str, code: str, message: str, related: list[dict[str, object]]
) -> dict[str, object]:
    return {
        "range": plain_range(where),
        "severity": SEVERITIES[severity],
        "code": code,
        "source": "pto-ls",
        "message": message,
        **({"relatedInformation": related} if related else {}),
    }


def _diagnostic(uri: str, finding: ReportedFinding) -> dict[str, object]:
    related = [_note(uri, note, note["message"]) for note in finding["related"]]
    return _entry(finding, finding["severity"], finding["code"], finding["message"], related)


def _in_text(lines: Lines, finding: ReportedFinding) -> Diagnostic:
    origin = SourcePlace(**finding["origin"]) if finding["origin"] else None
    span, severity = lines.span_of(finding), Severity(finding["severity"])
    return Diagnostic(finding["code"], finding["message"], span, severity, origin=origin)
