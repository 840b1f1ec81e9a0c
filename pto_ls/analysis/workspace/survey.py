"""What is on disk: the kernels of a workspace, and the report on each. A worker does both."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pto_ls import files
from pto_ls.analysis.text.lines import Encoding, Lines, Range
from pto_ls.analysis.workspace import cache
from pto_ls.analysis.workspace.records import FileReport
from pto_ls.analysis.workspace.reports import report_of_failure, report_on
from pto_ls.configuration import ConfigurationFault, Configurations, Layer
from pto_ls.discovery import kernels_in
from pto_ls.flags import UsageError


class SavedKernel(NamedTuple):
    """While this stays the same, so does the kernel's report."""

    stamp: tuple[int, ...]
    layers: Sequence[Layer]


class Survey(NamedTuple):
    kernels: dict[Path, SavedKernel]
    faults: list[ConfigurationFault]
    failures: list[str]  # what could not be read


def survey(folders: Mapping[Path, Sequence[Layer]]) -> Survey:
    """Finds the kernels as `--check` does. Each folder comes with the editor's settings for it."""
    cache.make_private()
    configurations = Configurations(is_tolerant=True)
    found, seen = Survey({}, configurations.faults, []), set()
    for folder in sorted(folders, reverse=True):  # an inner folder's settings win
        try:
            paths = list(kernels_in(folder, configurations, found.failures))
        except UsageError as error:
            found.failures.append(str(error))
            continue
        for path in paths:
            if (real := os.path.realpath(path)) not in seen and (stamp := _stamp(path)):
                seen.add(real)
                layers = [*folders[folder], *configurations.layers_for(path)]
                found.kernels[path] = SavedKernel(stamp, layers)
    return found


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:  # it has gone since its folder was listed
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def saved_report(path: Path, layers: Sequence[Layer], encoding: Encoding) -> FileReport | str:
    """The report of `--check`, without fixes and in an editor's columns; or why there is none."""
    try:
        content = files.read_bytes(str(path))
        source = files.decode(content)
        entry = cache.Entry(str(path), content, layers, "pipeline")
        if (report := entry.load()) is None:
            entry.store(report := report_on(str(path), source, layers, "pipeline"))
    except UsageError as error:
        return str(error)
    except Exception as error:
        return report_of_failure(str(path), error)
    for finding in report["findings"]:
        finding["fixes"] = []
    if not source.text.isascii():
        counted, wanted = Lines(source.text), Lines(source.text, encoding)
        for where in _ranges_in(report):
            where.update(wanted.range_of(counted.span_of(where)))
    return report


def _ranges_in(report: FileReport) -> Iterator[Range]:
    yield from report["functions"]
    for finding in report["findings"]:
        yield finding
        yield from finding["related"]
