"""`pto-ls diff`: two versions of a kernel on the same arguments, and where their numbers part."""

import json
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from compiler.diagnostics import CompileError, Diagnostic
from pto_ls import files
from pto_ls.analysis.text.lines import Lines
from pto_ls.analysis.workspace.records import findings_of
from pto_ls.api.arguments import choose_arguments
from pto_ls.api.comparing import (
    Comparison,
    Side,
    Statement,
    compare_sides,
    kernel_like,
    tolerance_of,
)
from pto_ls.api.program import Program
from pto_ls.cli import launching
from pto_ls.cli.arguments import parse_own
from pto_ls.cli.formats.machine import as_records
from pto_ls.cli.formats.text import inert, print_diagnostics

_STATUS = """\
The exit status is 0 if the results are the same, 1 if they are not or a run cannot tell, and 2 for
bad usage."""
_HEADLINES = {"same": "the same", "different": "different", "undecided": "cannot tell"}
_LONGEST_EXCERPT = 160


@dataclass
class _File:
    path: str
    text: str = ""
    findings: tuple[Diagnostic, ...] = ()

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """A `CompileError` from within is about this file."""
        try:
            yield
        except CompileError as error:
            self.findings = tuple(error.diagnostics)
            raise

    def read(self, options: Namespace) -> Program:
        with self.blamed():
            self.text = files.read(self.path).text
            return launching.program_from(self.path, self.text, options)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "pto-ls diff",
        description="Run two versions of a kernel, and name the first statement of B that differs.",
        epilog=f"{launching.ARGUMENTS_HELP}\n\n{_STATUS}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("first", metavar="A", help="the version to go by; the arguments are chosen for it")
    add("second", metavar="B")
    launching.add_launch_arguments(parser)
    for name, kind in (("--rtol", "relative"), ("--atol", "absolute")):
        about = f"{kind} tolerance for floats (default: none for tile ops, rounding for VPTO)"
        add(name, type=launching.tolerance, metavar="X", help=about)
    add("--strict", action="store_true", help="fail on the warnings of either run too")
    add("--format", choices=("text", "json"), default="text", help="of the report (default text)")
    return parser


def main(arguments: list[str]) -> int:
    options = parse_own(_parser(), arguments)
    a, b = _File(options.first), _File(options.second)
    comparison, command = None, None
    try:
        comparison, command = _compare(a, b, options)
        a.findings, b.findings = tuple(comparison.findings_a), tuple(comparison.findings_b)
        status = int(not comparison.same or (options.strict and bool(a.findings + b.findings)))
    except CompileError as error:
        status = 2 if error.diagnostics[0].code == "invalid-launch" else 1
    if options.format == "json":
        print(json.dumps(_record(a, b, comparison, command), indent=2))
        return status
    for file in (a, b):
        print_diagnostics(file.path, file.text, file.findings)
    if comparison:
        print(inert(f"{_HEADLINES[comparison.verdict]}: {comparison.message}"))
        _print_statement(b, comparison.in_b)
        _print_statement(a, comparison.in_a)
    return status


def _compare(a: _File, b: _File, options: Namespace) -> tuple[Comparison, str]:
    """The comparison, and the command that repeats it."""
    old, new = a.read(options), b.read(options)
    with a.blamed():
        kernel = kernel_like(old, options.kernel, new)
        arguments = choose_arguments(
            kernel, options.arguments, seed=options.seed, blocks=options.blocks
        )
        first = _compiled(Side("A", old, kernel), options)
    start = ["diff", a.path, b.path]
    if options.format == "text":
        launching.announce(start, arguments, options)
    tolerance = tolerance_of(options.rtol, options.atol)
    with b.blamed(), launching.launch_settings(arguments, options) as settings:
        second = _compiled(Side("B", new, kernel_like(new, options.kernel, old)), options)
        comparison = compare_sides(first, second, arguments, settings, tolerance, options.races)
    return comparison, files.legible(launching.command_line(start, arguments, options))


def _compiled(side: Side, options: Namespace) -> Side:
    if not options.sync:
        return side
    kernel = side.program.synchronised(side.kernel, options.sync, options.pto_backend)
    return side._replace(kernel=kernel)


def _print_statement(file: _File, statement: Statement | None) -> None:
    if statement:
        source = Lines(file.text).line(statement.line - 1).strip()
        excerpt = source[:_LONGEST_EXCERPT] + "..." * (len(source) > _LONGEST_EXCERPT)
        print("\n" + inert(f"{file.path}:{statement.line}: {statement.message}"))
        print(inert(f"{statement.line:>6} | {excerpt}"))


def _record(
    a: _File, b: _File, comparison: Comparison | None, command: str | None
) -> dict[str, object]:
    def statement(found: Statement | None) -> dict[str, object] | None:
        return {"line": found.line, "message": found.message} if found else None

    findings = [each for f in (a, b) for each in findings_of(f.path, f.text, f.findings)]
    return {
        "same": bool(comparison and comparison.same),
        "line": comparison and comparison.line,
        "verdict": comparison.verdict if comparison else "undecided",
        "message": comparison.message if comparison else findings[0]["message"],
        "a": statement(comparison.in_a) if comparison else None,
        "b": statement(comparison.in_b) if comparison else None,
        "command": command,
        "findings": as_records(findings),
    }
