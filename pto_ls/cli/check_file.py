"""Checks, and perhaps fixes, one file. This is the part of `--check` that runs on every core."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from compiler.diagnostics import CompileError
from pto_ls import files
from pto_ls.cli.report import Finding, findings_of
from pto_ls.configuration import Layer
from pto_ls.flags import UsageError

if TYPE_CHECKING:
    from pto_ls.analysis.checks.checking import Stage


class Job(NamedTuple):
    path: str
    layers: Sequence[Layer]
    stage: "Stage"
    isolated: bool
    fix: Literal["write", "diff"] | None
    unsafe_fixes: bool
    content: bytes | None = None  # of standard input


class Outcome(NamedTuple):
    findings: list[Finding]
    fixes: int = 0
    output: str = ""  # a diff, or the fixed text of standard input
    failure: str | None = None  # why the file could not be read or written


def check_file(job: Job) -> Outcome:
    from pto_ls.analysis.checks.checking import internal_error

    shown = "<stdin>" if job.path == files.STANDARD_STREAM else job.path
    try:
        content = files.read_bytes(job.path) if job.content is None else job.content
        return _check(job, shown, files.decode(content))
    except UsageError as error:
        return Outcome([], failure=str(error))
    except CompileError as error:
        return Outcome(findings_of(shown, "", error.diagnostics))
    except Exception as error:
        return Outcome(findings_of(shown, "", [internal_error(error)]))


def _check(job: Job, shown: str, source: files.Source) -> Outcome:
    from pto_ls.analysis.checks.fixing import findings_in, fix_all

    checker = partial(findings_in, layers=job.layers, infer=not job.isolated, stage=job.stage)
    text, count, output = source.text, 0, ""
    if job.fix and source.is_bytecode:
        raise UsageError(files.cannot_rewrite(shown))
    if job.fix:
        fixed, count = fix_all(text, checker, unsafe=job.unsafe_fixes)
        if job.fix == "diff":
            output = unified_diff(shown, text, fixed)
        else:
            text = fixed
            if job.path == files.STANDARD_STREAM:
                output = "\ufeff" * source.has_bom + text
            elif count:
                files.write(job.path, source._replace(text=text).encoded())
    found = checker(text)[1]
    if source.is_bytecode:  # no tool could apply edits to it
        found = [replace(finding, fixes=()) for finding in found]
    return Outcome(findings_of(shown, text, found), count, output)


def unified_diff(path: str, before: str, after: str) -> str:
    import difflib
    import io

    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before, after))
    lines = difflib.unified_diff(old, new, path, path)
    return "".join(
        line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
