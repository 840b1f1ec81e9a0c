"""Checks, and perhaps fixes, one file. This is the part of `--check` that runs on every core."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from pto_ls import files
from pto_ls.analysis.workspace.cache import Entry
from pto_ls.analysis.workspace.records import FunctionRecord, ReportedFinding
from pto_ls.cli.formats.diff import unified_diff
from pto_ls.configuration import Layer
from pto_ls.flags import UsageError

if TYPE_CHECKING:
    from pto_ls.analysis.checks.checking import Stage

FixMode = Literal["write", "diff"] | None


class FileJob(NamedTuple):
    path: str
    layers: Sequence[Layer]
    stage: "Stage"
    isolated: bool
    fix: FixMode
    unsafe_fixes: bool
    is_cached: bool
    content: bytes | None  # of standard input


class Rewrite(NamedTuple):
    before: bytes
    after: bytes


class CheckedFile(NamedTuple):
    findings: list[ReportedFinding]
    functions: Sequence[FunctionRecord] = ()
    fixes: int = 0
    output: str = ""  # a diff, or the fixed text of standard input
    failure: str | None = None  # why the file could not be read or written
    rewrite: Rewrite | None = None  # what `saved` has yet to write


def cached_outcome(job: FileJob) -> CheckedFile | None:
    found = None
    if _is_cacheable(job):
        with suppress(UsageError):  # `check_file` reports it
            found = _entry(job, files.read_bytes(job.path)).load()
    return None if found is None else CheckedFile(**found)


def check_file(job: FileJob) -> CheckedFile:
    # Imported late, here and below: a run that the cache answers needs none of the compiler.
    from pto_ls.analysis.workspace.reports import report_of_failure

    try:
        content = files.read_bytes(job.path) if job.content is None else job.content
        outcome = _check(job, files.decode(content))
    except UsageError as error:
        return CheckedFile([], failure=str(error))
    except Exception as error:
        return CheckedFile(**report_of_failure(job.path, error))
    if _is_cacheable(job):
        _entry(job, content).store(
            {"findings": outcome.findings, "functions": [*outcome.functions]}
        )
    return outcome


def saved(job: FileJob, outcome: CheckedFile) -> CheckedFile:
    """Writes the fixed file. The main process does this, since a worker may be killed mid-way."""
    if outcome.rewrite:
        try:
            files.write(job.path, outcome.rewrite.after, based_on=outcome.rewrite.before)
        except UsageError as error:
            return CheckedFile([], failure=str(error))
    return outcome


def _is_cacheable(job: FileJob) -> bool:
    """A pipe can be read only once."""
    return job.is_cached and job.content is None and os.path.isfile(job.path)


def _entry(job: FileJob, content: bytes) -> Entry:
    return Entry(job.path, content, job.layers, job.stage)


def _check(job: FileJob, source: files.Source) -> CheckedFile:
    from pto_ls.analysis.checks.fixing import findings_in, fix_all
    from pto_ls.analysis.workspace.reports import report_on

    checker = partial(findings_in, layers=job.layers, infer=not job.isolated, stage=job.stage)
    shown = files.shown_name(job.path)
    text, count, output, rewrite = source.text, 0, "", None
    if job.fix and source.is_bytecode:
        raise UsageError(files.cannot_rewrite(shown))
    if job.fix:
        fixed, count = fix_all(text, checker, unsafe=job.unsafe_fixes)
        mark = "\ufeff" * source.has_bom
        if job.fix == "diff":
            output = unified_diff(shown, mark + text, mark + fixed)
        else:
            text = fixed
            if job.path == files.STANDARD_STREAM:
                output = mark + text
            elif count:
                rewrite = Rewrite(source.encoded(), source._replace(text=text).encoded())
    final = source._replace(text=text)
    report = report_on(job.path, final, job.layers, job.stage, infer=not job.isolated)
    return CheckedFile(**report, fixes=count, output=output, rewrite=rewrite)
