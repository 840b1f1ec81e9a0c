"""`pto-ls encode`: writes a kernel as PTO-BC v0. Exit 1 if it is refused, 2 for bad usage."""

import sys

from compiler.diagnostics import CompileError, Diagnostic, Span
from compiler.emit.bytecode.writer import encode_module
from compiler.frontend.document import Document
from compiler.frontend.translation import build_module
from compiler.pipeline.driver import targeted_module
from compiler.pipeline.options import Options
from pto_ls import files
from pto_ls.analysis.checks.reading import options_from
from pto_ls.cli import arguments
from pto_ls.cli.one_input import file_parser, load, print_findings
from pto_ls.flags import UsageError


def main(words: list[str]) -> int:
    parser = file_parser("encode", "Write a kernel as bytecode. Only --pto-arch is stored in it.")
    own, flags = arguments.parse(parser, words)
    if own.output == files.STANDARD_STREAM and sys.stdout.isatty():
        raise UsageError("bytecode is not for a terminal; name a file with -o")
    files.protect_inputs([own.input], [own.output])
    document = load(own.input, flags.settings)
    if document is None:
        return 1
    try:
        files.write(own.output, _encoded(document, options_from(flags.settings)))
    except CompileError as error:
        print_findings(own.input, document, error.diagnostics)
        return 1
    return 0


def _encoded(document: Document, options: Options) -> bytes:
    program, *others = document.programs
    if others:
        message = "bytecode holds one module; put each part between `// -----` in its own file"
        start = others[0].span.start
        raise CompileError([Diagnostic("unsupported", message, Span(start, start))])
    # With no arch given, the choice stays open for whoever compiles the file.
    return encode_module(
        targeted_module(program, options) if options.arch else build_module(program)
    )
