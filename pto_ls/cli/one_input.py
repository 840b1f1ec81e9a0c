"""What `compile`, `opt` and `encode` share: one file in, and one out if it has no error."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Sequence

from compiler.diagnostics import CompileError, Diagnostic, Severity, errors
from compiler.dialect.ir import Op
from compiler.frontend.document import PROGRAM_DIVIDER, Document, capped
from compiler.pipeline.driver import compile_program
from compiler.pipeline.manager import Compilation, Observer
from compiler.pipeline.options import Options
from pto_ls import files
from pto_ls.analysis.checks.checking import amended, wanted
from pto_ls.analysis.checks.reading import options_from
from pto_ls.cli import arguments
from pto_ls.cli.dumps import Dumps
from pto_ls.cli.formats.text import print_diagnostics
from pto_ls.flags import Settings, UsageError


def file_parser(command: str, description: str) -> ArgumentParser:
    parser = arguments.parser_with_flags(command, description)
    add = parser.add_argument
    add("input", nargs="?", default="-", help="`-`, the default, is standard input")
    add("-o", "--o", dest="output", default="-", help="`-`, the default, is standard output")
    return parser


def load(path: str, settings: Settings) -> Document | None:
    """A file that has no error. Otherwise None, and the errors are printed."""
    return _document_of(path, files.read_bytes(path), settings)


def _document_of(path: str, content: bytes, settings: Settings) -> Document | None:
    try:
        text = files.decode(content).text
    except CompileError as error:
        print_diagnostics(path, "", error.diagnostics)
        return None
    options = options_from(settings)
    document = Document(text, options.chip, version=options.version)
    if document.obstacles:
        print_findings(path, document, document.obstacles)
        return None
    return document


def translate(
    source: str,
    target: str,
    settings: Settings,
    work: Callable[[Op, Compilation], str],
    *observers: Observer,
    accepts: Callable[[Document, Options], bool] = lambda document, options: True,
    objects: Sequence[bytes] = (),
) -> int:
    """Nothing is written unless every program in the file compiles, and `accepts` agrees.

    `work` may add to `objects`, in place of giving text.
    """
    files.protect_inputs([source], [target])
    if seam := settings.get("seam_file"):
        files.protect_inputs([source], [seam])
        if files.would_collide(seam, target):
            raise UsageError(f"--pto-seam-ir-file and -o are the same file, {seam}")
    text = translated(source, files.read_bytes(source), settings, work, *observers, accepts=accepts)
    if text is None:
        return 1
    if objects and PROGRAM_DIVIDER in text:
        raise UsageError("an object holds one program, but this file has several; divide it")
    if objects and target == "-" and sys.stdout.isatty():
        raise UsageError("an object is not written to a terminal; name a file with `-o`")
    if objects:
        files.write(target, objects[0])
    else:
        files.write_text(target, text)
    return 0


def translated(
    source: str,
    content: bytes,
    settings: Settings,
    work: Callable[[Op, Compilation], str],
    *observers: Observer,
    accepts: Callable[[Document, Options], bool] = lambda document, options: True,
) -> str | None:
    """The output for a file's content, or None if it is refused. Its findings are printed."""
    document = _document_of(source, content, settings)
    if document is None:
        return None
    dumps, options = Dumps(settings), options_from(settings)
    outputs = [
        compile_program(each, options, [dumps, *observers], work=work) for each in document.programs
    ]
    dumps.finish()
    found = [*document.diagnostics, *(each for output in outputs for each in output.diagnostics)]
    # A comment silences a warning here as it does for `--check`. Errors say why there is no output.
    others = [each for each in found if each.severity not in (Severity.ERROR, Severity.HINT)]
    print_findings(source, document, [*errors(found), *wanted(document, others, {})])
    texts = [output.text for output in outputs if output.text is not None]
    if len(texts) < len(outputs) or not accepts(document, options):
        return None
    return PROGRAM_DIVIDER.join(texts)


def print_findings(path: str, document: Document, found: Iterable[Diagnostic]) -> None:
    print_diagnostics(path, document.text, [amended(document, each) for each in capped(found)])
