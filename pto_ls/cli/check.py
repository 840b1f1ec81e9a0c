"""`pto-ls --check`: exit 0 with no error, 1 with errors, and 2 for bad usage or I/O."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from compiler.wording import counted
from pto_ls import files
from pto_ls.cli import arguments
from pto_ls.cli.check_file import Job, Outcome, check_file
from pto_ls.cli.report import Finding
from pto_ls.cli.text_format import render, wants_colour
from pto_ls.configuration import Configurations, Layer, check_codes
from pto_ls.flags import UsageError


def _parser() -> ArgumentParser:
    parser = arguments.parser_with_flags(
        "--check", "Check .pto files, and the folders that hold them."
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="`-` is standard input; the default is `.`")
    add("--stage", choices=["verify", "pipeline"], default="pipeline", help="how far to go")
    add("--format", choices=["text", "json", "sarif", "github"], default="text")
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--diff", action="store_true", help="show what --fix would change, and change nothing")
    add("--unsafe-fixes", action="store_true", help="also the fixes that guess what you meant")
    add("--strict", action="store_true", help="warnings fail too")
    add("--select", action="append", metavar="CODE,...", help="report only these codes")
    add("--ignore", action="append", metavar="CODE,...", help="do not report these codes")
    add("--isolated", action="store_true", help="choose options as `compile` does; no cache")
    add("--no-cache", action="store_true", help="neither read nor write the cache")
    add("-j", "--jobs", type=int, help="how many processes; the default is one for each core")
    add("-o", help="ignored, so that a `compile` command line can be reused")
    return parser


def main(words: list[str]) -> int:
    own, flags = arguments.parse(_parser(), words)
    for name in ("select", "ignore"):
        if given := getattr(own, name):
            flags.settings[name] = [code for group in given for code in group.split(",") if code]
            check_codes(flags.settings[name])
    jobs = list(_jobs(own, Layer("the command line", flags.settings)))
    # A diff or the fixed text owns standard output.
    stream = (
        sys.stderr
        if any(job.fix == "diff" or (job.fix and job.content is not None) for job in jobs)
        else sys.stdout
    )
    findings: list[Finding] = []
    fixes = failures = 0
    for outcome in _with_progress(_outcomes(jobs, own), len(jobs)):
        findings += outcome.findings
        fixes += outcome.fixes
        files.write(files.STANDARD_STREAM, outcome.output.encode())
        if outcome.failure:
            failures += 1
            print(f"pto-ls: error: {outcome.failure}", file=sys.stderr)
        if own.format == "text":
            stream.writelines(
                render(finding, wants_colour(stream)) + "\n" for finding in outcome.findings
            )
    if own.format != "text":
        from pto_ls.cli.machine_formats import FORMATS

        stream.write(FORMATS[own.format](findings))
    stream.flush()
    print(_summary(len(jobs) - failures, findings, fixes, own), file=sys.stderr)
    failing = ("error", "warning") if own.strict else ("error",)
    return 2 if failures else int(any(finding["severity"] in failing for finding in findings))


def _jobs(own: Namespace, flags: Layer) -> Iterator[Job]:
    configurations = Configurations()
    for path in expand(own.paths, None if own.isolated else configurations):
        layers = [flags] if own.isolated else [flags, *configurations.layers_for(Path(path))]
        content = files.read_bytes(path) if path == files.STANDARD_STREAM else None
        job = Job(path, layers, own.stage, own.isolated, None, own.unsafe_fixes, content)
        yield job._replace(fix="diff" if own.diff else "write") if own.diff or own.fix else job


def expand(paths: Sequence[str], configurations: Configurations | None) -> list[str]:
    """Each file once. One that is named is taken even if it is ignored or excluded."""
    found: dict[str, str] = {}
    for path in paths or ["."]:
        if path != files.STANDARD_STREAM and not os.path.exists(path):
            raise UsageError(f"cannot read {path}: No such file or directory")
        if not os.path.isdir(path):
            found.setdefault(os.path.realpath(path), path)
            continue
        for file in files.kernels_in(Path(path)):
            configuration = configurations.nearest(file) if configurations else None
            if not (configuration and configuration.excludes(file)):
                found.setdefault(os.path.realpath(file), str(file))
    return list(found.values())


def _outcomes(jobs: Sequence[Job], own: Namespace) -> Iterator[Outcome]:
    """In the order of the jobs."""
    from pto_ls.cli.cache import Entry

    entries = {}
    for number, job in enumerate(jobs):
        if (
            not (own.no_cache or job.isolated or job.fix)
            and os.path.isfile(job.path)
            and os.access(job.path, os.R_OK)
        ):
            entries[number] = Entry(job.path, files.read_bytes(job.path), job)
    known = {
        number: found for number, entry in entries.items() if (found := entry.load()) is not None
    }
    waiting = [job for number, job in enumerate(jobs) if number not in known]
    with ExitStack() as stack:
        fresh = _checked(waiting, min(own.jobs or os.cpu_count() or 1, len(waiting) // 2), stack)
        for number in range(len(jobs)):
            outcome = Outcome(known[number]) if number in known else next(fresh)
            is_repeatable = not outcome.failure and all(
                f["code"] != "internal-error" for f in outcome.findings
            )
            if number in entries and number not in known and is_repeatable:
                entries[number].store(outcome.findings)
            yield outcome


def _checked(jobs: Sequence[Job], processes: int, stack: ExitStack) -> Iterator[Outcome]:
    if processes < 2:
        return map(check_file, jobs)
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, initializer=_prepare_process)
    stack.callback(pool.shutdown, cancel_futures=True)
    return pool.map(check_file, jobs)


def _prepare_process() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles it, without a traceback


def _with_progress(outcomes: Iterator[Outcome], total: int) -> Iterator[Outcome]:
    if total < 2 or not sys.stderr.isatty():
        yield from outcomes
        return
    from tqdm import tqdm

    with tqdm(outcomes, total=total, unit=" files", leave=False, delay=0.5) as bar:
        for outcome in bar:
            if outcome.findings or outcome.output:
                bar.clear()
            yield outcome


def _summary(checked: int, findings: Sequence[Finding], fixes: int, own: Namespace) -> str:
    counts = Counter(
        "note" if f["severity"] in ("information", "hint") else f["severity"] for f in findings
    )
    found = ", ".join(
        counted(counts[kind], kind) for kind in ("error", "warning", "note") if counts[kind]
    )
    summary = f"Checked {counted(checked, 'file')}: {found or 'no problems'}."
    fixable = sum(bool(f["fixes"] and f["fixes"][0]["safe"]) for f in findings)
    if fixes:
        return (
            f"{summary} {'Would apply' if own.diff else 'Applied'} {fixes} fix{'es' * (fixes > 1)}."
        )
    return f"{summary} {fixable} can be fixed with --fix." if fixable and not own.fix else summary
