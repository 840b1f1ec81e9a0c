"""`pto-ls run`: a kernel in the simulator, on the arguments that are given and on chosen ones."""

import json
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from compiler.diagnostics import CompileError, Diagnostic
from compiler.simulator.array_files import check_comparable, content, difference
from compiler.simulator.choosing.launches import Recipe
from compiler.simulator.tensors import Tensor
from pto_ls import api, files
from pto_ls.analysis.workspace.records import findings_of
from pto_ls.api.arguments import Arguments, using
from pto_ls.api.array_files import split_entry
from pto_ls.api.calls import traced_names
from pto_ls.api.provenance import element_named
from pto_ls.api.words import buffer_from
from pto_ls.cli import launching
from pto_ls.cli.arguments import parse_own
from pto_ls.cli.formats.machine import as_records
from pto_ls.cli.formats.text import inert_lines, print_diagnostics
from pto_ls.flags import UsageError

_STATUS = """\
The exit status is 0 after a good run, 1 after an error or a wrong result, and 2 for bad usage."""


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "pto-ls run",
        description="Run a kernel in the simulator. Input files are never changed.",
        epilog=f"{launching.ARGUMENTS_HELP}\n\n{_STATUS}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("file", metavar="FILE")
    launching.add_launch_arguments(parser)
    add("--out", metavar="DIR", type=Path, help="write each buffer that the kernel wrote here")
    add(
        "--expect",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="compare a parameter's buffer with a file; NAME may be its position, from 0",
    )
    for name, kind, default in (("--rtol", "relative", 1e-3), ("--atol", "absolute", 1e-5)):
        about = f"{kind} tolerance of --expect for floats (default {default})"
        add(name, type=launching.tolerance, default=default, metavar="X", help=about)
    add(
        "--trace",
        action="append",
        default=[],
        metavar="VALUE",
        help="print this value or tile each time it is written",
    )
    add(
        "--why",
        action="append",
        default=[],
        metavar="NAME[I,J]",
        help="print the store that wrote this element, and the ops and values behind it",
    )
    add("--counts", action="store_true", help="print how often each op was executed")
    add("--strict", action="store_true", help="fail on warnings too")
    add("--format", choices=("text", "json"), default="text", help="of the report (default text)")
    return parser


class _Report:
    """Prints text at once, or gathers the fields of one JSON object."""

    def __init__(self, options: Namespace) -> None:
        self.is_text = options.format == "text"
        self.fields: dict[str, object] = {"written": [], "findings": []}
        self.path, self.text = options.file, ""

    def say(self, text: str) -> None:
        if self.is_text:
            print(text)

    def findings(self, found: Iterable[Diagnostic]) -> None:
        if self.is_text:
            print_diagnostics(self.path, self.text, list(found))
        else:
            self.fields["findings"] = as_records(findings_of(self.path, self.text, found))


def main(arguments: list[str]) -> int:
    options = parse_own(_parser(), arguments)
    report = _Report(options)
    try:
        report.text = files.read(options.file).text
        status = _run(launching.program_from(options.file, report.text, options), options, report)
    except CompileError as error:
        report.findings(error.diagnostics)
        status = 2 if error.diagnostics[0].code == "invalid-launch" else 1
    if not report.is_text:
        print(json.dumps(report.fields, indent=2))
    return status


def _run(program: api.Program, options: Namespace, report: _Report) -> int:
    kernel, arguments = launching.kernel_and_arguments(program, options)
    start = ["run", options.file]
    report.fields["command"] = files.legible(launching.command_line(start, arguments, options))
    if report.is_text:
        launching.announce(start, arguments, options)
    expectations = [_expectation(word, arguments) for word in options.expect]
    questions = [element_named(word, "--why", arguments) for word in options.why]
    if options.out:
        with using(str(options.out), "--out"):
            options.out.mkdir(parents=True, exist_ok=True)

    with launching.launch_settings(arguments, options) as settings:
        settings = replace(settings, traced=traced_names(options.trace))
        findings = api.launch(program, kernel, arguments, settings, options.races)
    report.findings(findings)
    report.fields |= {"written": findings.written, "results": list(map(str, findings.results))}
    if options.counts:
        report.fields["counts"] = dict(findings.counts.most_common())
        for name, count in findings.counts.most_common():
            report.say(f"{count:12,}  {name}")
    for result in findings.results:
        report.say(f"returned {result}")
    written = {name: arguments.tensors[name] for name in findings.written}
    if options.out:
        _save(written, arguments, options)
    elif report.is_text and not (expectations or questions):
        for name, tensor in written.items():
            print(launching.shown(name, tensor))

    has_failed = options.strict and bool(findings)
    verdicts = []
    for name, wanted in expectations:
        wrong = difference(arguments.tensors[name], wanted, options.rtol, options.atol)
        report.say(f"{name} is wrong: {wrong.description}" if wrong else f"{name} is as expected")
        verdicts.append({"name": name, "difference": wrong and wrong.description})
        has_failed |= bool(wrong)
        questions += [(name, wrong.first)] if wrong else []
    with launching.launch_settings(arguments, options) as settings:
        rerun = replace(findings.rerun, settings=settings)
        answers = [rerun.why(*question) for question in dict.fromkeys(questions)]
    for answer in answers:
        report.say(inert_lines(str(answer)))
    report.fields["expectations"] = verdicts
    report.fields["why"] = [
        {"element": answer.element, "causes": [cause._asdict() for cause in answer.causes]}
        for answer in answers
    ]
    if report.is_text:
        print(launching.summary(findings), file=sys.stderr)
    return int(has_failed)


def _expectation(word: str, arguments: Arguments) -> tuple[str, Tensor]:
    key, _, path = word.partition("=")
    if not path:
        raise UsageError(f"`--expect {word}` must have the form NAME=FILE")
    name = arguments.buffer_named(key, "--expect")
    got = arguments.tensors[name]
    with using(path, name):
        wanted = buffer_from(path, name, got.element, rounds=False)
        if isinstance(wanted, Recipe):
            seed = arguments.seed, list(arguments.values).index(name)
            wanted = Tensor.of_pattern(wanted.pattern, wanted.shape or got.shape, got.element, seed)
        check_comparable(got, wanted)
    return name, wanted


def _save(tensors: dict[str, Tensor], arguments: Arguments, options: Namespace) -> None:
    paths = {
        name: options.out / (name.removeprefix("%") + (".bin" if tensor.is_raw else ".npy"))
        for name, tensor in tensors.items()
    }
    words = [*arguments.spellings.values(), *(word.partition("=")[2] for word in options.expect)]
    inputs = [options.file, *(split_entry(word)[0] for word in words)]
    files.protect_inputs(inputs, map(str, paths.values()))
    for name, path in paths.items():
        files.write(str(path), content(tensors[name]))
