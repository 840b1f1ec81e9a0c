"""`pto-ls profile`: an estimate of where a kernel's cycles go, or of what a change does to them."""

import json
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from compiler.diagnostics import CompileError
from pto_ls import files
from pto_ls.analysis.profile.report import Report
from pto_ls.analysis.profile.text import change
from pto_ls.api.arguments import Arguments, choose_arguments
from pto_ls.api.profiling import profile_launch
from pto_ls.cli import launching
from pto_ls.cli.arguments import parse_own
from pto_ls.cli.formats.text import inert_lines, print_diagnostics
from pto_ls.flags import UsageError

_KERNEL_SUFFIXES = (".pto", ".ptobc", ".mlir")


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "pto-ls profile",
        usage="%(prog)s FILE [CHANGED.pto] [ARG ...] [options]",
        description="Estimate where a kernel's cycles go. With two files, show what changes.",
        epilog=launching.ARGUMENTS_HELP,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("file", metavar="FILE")
    launching.add_launch_arguments(parser)
    add("--perfetto", metavar="OUT.json", help="write the timeline as a trace that Perfetto opens")
    add("--picture", metavar="OUT.svg", help="draw the timeline; of two files, the second's")
    add("--no-advice", action="store_true", help="do not try out changes, which takes longer")
    add("--format", choices=("text", "json"), default="text", help="of the report (default text)")
    return parser


def main(arguments: list[str]) -> int:
    options = parse_own(_parser(), arguments)
    paths = [options.file]
    if options.arguments and options.arguments[0].endswith(_KERNEL_SUFFIXES):
        paths.append(options.arguments.pop(0))
    outputs = [path for path in (options.perfetto, options.picture) if path]
    inputs = [*options.arguments, *(word.partition("=")[2] for word in options.arguments)]
    files.protect_inputs([*paths, *inputs], outputs)
    if len(outputs) == 2 and files.would_collide(*outputs):
        raise UsageError("`--perfetto` and `--picture` name the same file")

    reports: list[Report] = []
    launch: Arguments | None = None
    for path in paths:
        text = ""
        try:
            text = files.read(path).text
            program = launching.program_from(path, text, options)
            if launch is None:
                kernel, launch = launching.kernel_and_arguments(program, options)
                if options.format == "text":
                    launching.announce(["profile", *paths], launch, options)
            else:  # the same launch, once it is known to suit this kernel too
                kernel = program.kernel(options.kernel)
                launch = choose_arguments(kernel, [*launch.values.values()], blocks=launch.blocks)
            reports.append(
                profile_launch(program, kernel, launch, options.sync, options.pto_backend)
            )
        except CompileError as error:
            print_diagnostics(path, text, error.diagnostics)
            return 2 if error.diagnostics[0].code == "invalid-launch" else 1
    _present(reports, options)
    return 0


def _present(reports: list[Report], options: Namespace) -> None:
    if options.no_advice:
        reports = [each.without_advice() for each in reports]
    *earlier, report = reports
    if options.perfetto:
        files.write_text(options.perfetto, report.trace())
    if options.picture:
        files.write_text(options.picture, report.picture())
    if options.format == "json":
        before = {"before": earlier[0].as_json()} if earlier else {}
        print(json.dumps(report.as_json() | before, indent=2))
    else:
        text = change(*reports) if earlier else str(report)
        print(inert_lines(text))
