"""From the findings of generated kernels back to the files, mostly Python, that `loc` names."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from compiler.diagnostics import SourcePlace
from pto_ls.analysis.workspace.records import ReportedFinding

GENERATED_STATEMENT = "the statement that this line became"


class SourceFinding(NamedTuple):
    """A finding as the author of the Python sees it. Its line and column count from 1."""

    line: int
    column: int
    severity: str
    code: str
    message: str


class SourceFiles:
    """Looks each name up once. Make a new one when files may have come or gone."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = roots
        self._found: dict[tuple[str, Path | None], Path | None] = {}

    def named(self, name: str, kernel: Path | None) -> Path | None:
        """The file that a kernel's `loc` names, if it exists.

        A relative name counts from wherever the generator ran. The kernel's folder is tried, then
        each folder above it, and then the roots.
        """
        key = name, kernel and kernel.parent
        if key not in self._found:
            bases = (*(kernel.parents if kernel else ()), *self._roots)
            paths = (os.path.abspath(os.path.join(base, name)) for base in bases)
            self._found[key] = next(map(Path, filter(os.path.isfile, paths)), None)
        return self._found[key]

    def of(self, finding: ReportedFinding) -> Path | None:
        """The file in which to show a finding once more. A kernel shows only its own."""
        origin, kernel = finding["origin"], Path(os.path.abspath(finding["path"]))
        source = self.named(origin["file"], kernel) if origin and origin["line"] > 0 else None
        return source if source and source != kernel and source.suffix != ".pto" else None

    def group(self, findings: Iterable[ReportedFinding]) -> dict[Path, list[ReportedFinding]]:
        """The findings that belong to each source file."""
        groups = defaultdict(list)
        for finding in findings:
            if finding["origin"] and (source := self.of(finding)):
                groups[source].append(finding)
        return groups


def merged(findings: Iterable[ReportedFinding]) -> dict[SourceFinding, list[ReportedFinding]]:
    """The findings of one source file. A line that became many statements says each thing once."""
    groups = defaultdict(list)
    for finding in findings:
        if origin := finding["origin"]:
            message = finding["message"].removesuffix(SourcePlace(**origin).remark)
            place = origin["line"], max(origin["column"], 1)
            seen = SourceFinding(*place, finding["severity"], finding["code"], message)
            groups[seen].append(finding)
    return dict(sorted(groups.items()))
