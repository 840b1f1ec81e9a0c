"""`pto-ls compile`: the flags, defaults and exit status of ptoas."""

import shlex
import sys
from argparse import ArgumentParser
from functools import partial

from compiler.diagnostics import CompileError
from compiler.frontend.document import Document
from compiler.pipeline import backends
from compiler.pipeline.options import Options
from compiler.versions import NEWEST, parse_version
from pto_ls.analysis.lints import Linter
from pto_ls.cli import arguments
from pto_ls.cli.bisheng import Bisheng
from pto_ls.cli.formats.text import inert, print_diagnostics
from pto_ls.cli.one_input import file_parser, translate
from pto_ls.flags import PTOAS_VERSION, ParsedFlags, UsageError
from pto_ls.version import VERSION


def compile_parser() -> ArgumentParser:
    parser = file_parser("compile", "Compile a kernel to C++, VPTO, LLVM IR or an object.")
    parser.add_argument("--version", "-version", action="store_true", help="print it as ptoas does")
    parser.add_argument(
        "--validate",
        action="store_true",
        help="run each kernel before and after the passes, and fail if its results change",
    )
    return parser


def print_notes(flags: ParsedFlags) -> None:
    for note in flags.notes:
        print(f"pto-ls: note: {note}", file=sys.stderr)


def main(words: list[str]) -> int:
    try:
        own, flags = arguments.parse(compile_parser(), words)
        if own.version:
            version = parse_version(flags.settings.get(PTOAS_VERSION, str(NEWEST)))
            print(f"ptoas {version} (pto-ls {VERSION})")
            return 0
        print_notes(flags)
        toolchain = Bisheng(flags.settings)
        return translate(
            own.input,
            own.output,
            flags.settings,
            partial(backends.compile_module, toolchain=toolchain),
            Linter(),
            accepts=lambda document, options: (
                not own.validate or _keeps_results(own.input, document, options)
            ),
            objects=toolchain.objects,
        )
    except UsageError as error:  # ptoas exits with 1 whatever went wrong
        print(f"pto-ls: error: {error}", file=sys.stderr)
        return 1


def _keeps_results(path: str, document: Document, options: Options) -> bool:
    from pto_ls.api.program import Program
    from pto_ls.api.validating import validate_program

    try:
        validations = validate_program(Program(document, options.arch), options)
    except CompileError as error:
        print_diagnostics(path, document.text, error.diagnostics)
        return False
    for each in validations:
        if each.finding:
            print_diagnostics(path, document.text, [each.finding])
        note = (
            f"is validated: {each.message}"
            if each.same
            else f"ran with {shlex.join(each.arguments)}"
        )
        print(inert(f"pto-ls: note: `@{each.kernel}` {note}"), file=sys.stderr)
    return all(each.same for each in validations)
