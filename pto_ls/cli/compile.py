"""`pto-ls compile`: the flags, defaults and exit status of ptoas."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from typing import Any

from compiler.diagnostics import CompileError, Diagnostic
from compiler.dialect.ir import Op
from compiler.frontend.document import Document, capped
from compiler.pipeline import backends
from compiler.pipeline.driver import compile_program
from compiler.pipeline.manager import Compilation
from pto_ls import files
from pto_ls.analysis.checks.checking import amended
from pto_ls.analysis.checks.reading import options_from
from pto_ls.cli import arguments
from pto_ls.cli.dumps import Dumps
from pto_ls.cli.text_format import print_diagnostics
from pto_ls.flags import UsageError
from pto_ls.version import VERSION

PTOAS_VERSION = f"ptoas 0.60 (pto-ls {VERSION})"


def file_parser(command: str, description: str) -> ArgumentParser:
    parser = arguments.parser_with_flags(command, description)
    parser.add_argument("input", nargs="?", default="-", help="`-`, the default, is standard input")
    parser.add_argument(
        "-o", "--o", dest="output", default="-", help="`-`, the default, is standard output"
    )
    return parser


def main(words: list[str]) -> int:
    parser = file_parser("compile", "Compile a kernel to C++, VPTO or LLVM IR.")
    parser.add_argument("--version", "-version", action="version", version=PTOAS_VERSION)
    try:
        own, flags = arguments.parse(parser, words)
        for note in flags.notes:
            print(f"pto-ls: note: {note}", file=sys.stderr)
        return translate(own.input, own.output, flags.settings, backends.compile_module)
    except UsageError as error:  # ptoas exits with 1 whatever went wrong
        print(f"pto-ls: error: {error}", file=sys.stderr)
        return 1


def load(path: str, settings: Mapping[str, Any]) -> Document | None:
    """A file that has no error. Otherwise None, and the errors are printed."""
    try:
        text = files.decode(files.read_bytes(path)).text
    except CompileError as error:
        print_diagnostics(path, "", error.diagnostics)
        return None
    document = Document(text, options_from(settings).chip)
    if document.obstacles:
        print_findings(path, document, document.obstacles)
        return None
    return document


def translate(
    source: str, target: str, settings: Mapping[str, Any], work: Callable[[Op, Compilation], str]
) -> int:
    """Nothing is written unless every program in the file compiles."""
    document = load(source, settings)
    if document is None:
        return 1
    dumps, options = Dumps(settings), options_from(settings)
    outputs = [compile_program(p, options, [dumps], work=work) for p in document.programs]
    dumps.finish()
    print_findings(
        source, document, [f for out in outputs for f in out.diagnostics if f.severity != "hint"]
    )
    texts = [output.text for output in outputs if output.text is not None]
    if len(texts) < len(outputs):
        return 1
    files.write(target, "\n// -----\n".join(texts).encode("utf-8", "surrogateescape"))
    return 0


def print_findings(path: str, document: Document, found: list[Diagnostic]) -> None:
    shown = "<stdin>" if path == files.STANDARD_STREAM else path
    print_diagnostics(shown, document.text, [amended(document, each) for each in capped(found)])
