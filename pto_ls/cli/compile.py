"""`pto-ls compile`: the flags, defaults and exit status of ptoas."""

import sys

from compiler.pipeline import backends
from pto_ls.analysis.lints import Linter
from pto_ls.cli import arguments
from pto_ls.cli.one_input import file_parser, translate
from pto_ls.flags import UsageError
from pto_ls.version import VERSION

PTOAS_VERSION = f"ptoas 0.60 (pto-ls {VERSION})"


def main(words: list[str]) -> int:
    parser = file_parser("compile", "Compile a kernel to C++, VPTO or LLVM IR.")
    parser.add_argument("--version", "-version", action="version", version=PTOAS_VERSION)
    try:
        own, flags = arguments.parse(parser, words)
        for note in flags.notes:
            print(f"pto-ls: note: {note}", file=sys.stderr)
        return translate(own.input, own.output, flags.settings, backends.compile_module, Linter())
    except UsageError as error:  # ptoas exits with 1 whatever went wrong
        print(f"pto-ls: error: {error}", file=sys.stderr)
        return 1
