"""`pto-ls --check`: exit 0 with no error, 1 with errors, and 2 for bad usage or I/O."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from compiler.wording import counted
from pto_ls import files
from pto_ls.analysis.workspace.linking import FunctionIndex
from pto_ls.analysis.workspace.records import (
    LEVELS,
    FunctionRecord,
    ReportedFinding,
    findings_of,
    level_of,
)
from pto_ls.cli import arguments
from pto_ls.cli.check.batch import outcomes
from pto_ls.cli.check.one_file import FileJob, FixMode
from pto_ls.cli.formats.text import print_error, render, wants_colour
from pto_ls.configuration import Configurations, Layer, check_codes
from pto_ls.discovery import expand
from pto_ls.flags import UsageError
from pto_ls.saving import write_all


def _parser() -> ArgumentParser:
    parser = arguments.parser_with_flags(
        "--check", "Check .pto files, and the folders that hold them."
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="`-` is standard input; the default is `.`")
    add("--stage", choices=["verify", "pipeline"], default="pipeline", help="how far to go")
    add(
        "--format",
        choices=["text", "json", "sarif", "github"],
        default="text",
        help="of the findings",
    )
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--diff", action="store_true", help="show what --fix would change, and change nothing")
    add("--unsafe-fixes", action="store_true", help="also the fixes that guess what you meant")
    add("--strict", action="store_true", help="warnings fail too")
    add("--select", action="append", metavar="CODE,...", help="report only these codes")
    add("--ignore", action="append", metavar="CODE,...", help="do not report these codes")
    add("--force-exclude", action="store_true", help="apply `exclude` to named files too")
    add("--isolated", action="store_true", help="choose options as `compile` does; no cache")
    add("--no-cache", action="store_true", help="neither read nor write the cache")
    add("-j", "--jobs", type=int, metavar="N", help="processes; the default is one for each core")
    add("-o", metavar="PATH", help="ignored, so that a `compile` command line can be reused")
    return parser


def main(words: list[str]) -> int:
    own, flags = arguments.parse(_parser(), words)
    if own.jobs is not None and own.jobs < 1:
        raise UsageError("--jobs is at least 1")
    for name in ("select", "ignore"):
        if given := getattr(own, name):
            flags.settings[name] = ",".join(given).replace(",", " ").split()
            check_codes(flags.settings[name])
    if flags.settings.get("select") == []:  # as from a variable that is not set
        raise UsageError("--select needs at least one code")
    # Fixes that were made for the wrong options could do harm.
    configurations = Configurations(is_tolerant=not (own.fix or own.diff))
    layer = Layer("the command line", flags.settings)
    jobs = list(_jobs(own, layer, None if own.isolated else configurations))
    # A diff or the fixed text owns standard output.
    is_taken = own.diff or (own.fix and files.STANDARD_STREAM in own.paths)
    stream = sys.stderr if is_taken else sys.stdout
    findings: list[ReportedFinding] = []
    for fault in configurations.faults:
        print_error(str(fault))
        findings += findings_of(_from_here(fault.path), fault.text, [fault.finding])

    def report(found: Sequence[ReportedFinding]) -> None:
        findings.extend(found)
        if own.format == "text":
            stream.writelines(render(finding, wants_colour(stream)) + "\n" for finding in found)

    functions: list[Sequence[FunctionRecord]] = []
    fixes = failures = 0
    for outcome in outcomes(jobs, own.jobs):
        functions.append(outcome.functions)
        fixes += outcome.fixes
        files.write_text(files.STANDARD_STREAM, outcome.output)
        if outcome.failure:
            failures += 1
            print_error(outcome.failure)
        report(outcome.findings)
    if not own.isolated:
        report(list(_across_files(jobs, functions)))
    if own.format != "text":
        from pto_ls.cli.formats.machine import FORMATS

        stream.flush()
        write_all(stream.buffer, FORMATS[own.format](findings).encode())
    stream.flush()
    print(_summary(len(jobs) - failures, findings, fixes, own), file=sys.stderr)
    failing = ("error", "warning") if own.strict else ("error",)
    if failures or configurations.faults:
        return 2
    return int(any(finding["severity"] in failing for finding in findings))


def _from_here(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _across_files(
    jobs: Sequence[FileJob], functions: Sequence[Sequence[FunctionRecord]]
) -> Iterator[ReportedFinding]:
    """The findings that only the files together show."""
    if not any(function["is_checked"] for own in functions for function in own):
        return
    index, paths = FunctionIndex(), [Path(os.path.abspath(job.path)) for job in jobs]
    for path, own in zip(paths, functions, strict=True):
        index.update(path, own)
    for job, path in zip(jobs, paths, strict=True):
        for finding in index.mismatches(path):
            yield {**finding, "path": files.shown_name(job.path)}


def _jobs(own: Namespace, flags: Layer, configurations: Configurations | None) -> Iterator[FileJob]:
    fix: FixMode = "diff" if own.diff else "write" if own.fix else None
    is_cached = not (own.no_cache or own.isolated or fix)
    for path in expand(own.paths, configurations, force_exclude=own.force_exclude):
        layers = [flags, *(configurations.layers_for(Path(path)) if configurations else ())]
        content = files.read_bytes(path) if path == files.STANDARD_STREAM else None
        yield FileJob(
            path, layers, own.stage, own.isolated, fix, own.unsafe_fixes, is_cached, content
        )


def _summary(checked: int, findings: Sequence[ReportedFinding], fixes: int, own: Namespace) -> str:
    counts = Counter(level_of(finding) for finding in findings)
    found = [counted(counts[level], level) for level in LEVELS if counts[level]]
    summary = f"Checked {counted(checked, 'file')}: {', '.join(found) or 'no problems'}."
    if fixes:
        verb = "Would apply" if own.diff else "Applied"
        return f"{summary} {verb} {fixes} {'fix' if fixes == 1 else 'fixes'}."
    fixable = sum(fix["safe"] for finding in findings for fix in finding["fixes"][:1])
    return f"{summary} {fixable} can be fixed with --fix." if fixable and not own.fix else summary
