"""`pto-ls compile`: the flags, defaults and exit status of ptoas."""

import sys

from compiler.pipeline import backends
from compiler.versions import NEWEST, parse_version
from pto_ls.analysis.lints import Linter
from pto_ls.cli import arguments
from pto_ls.cli.one_input import file_parser, translate
from pto_ls.flags import PTOAS_VERSION, UsageError
from pto_ls.version import VERSION


def main(words: list[str]) -> int:
    parser = file_parser("compile", "Compile a kernel to C++, VPTO or LLVM IR.")
    parser.add_argument("--version", "-version", action="store_true", help="print it as ptoas does")
    try:
        own, flags = arguments.parse(parser, words)
        if own.version:
            version = parse_version(flags.settings.get(PTOAS_VERSION, str(NEWEST)))
            print(f"ptoas {version} (pto-ls {VERSION})")
            return 0
        for note in flags.notes:
            print(f"pto-ls: note: {note}", file=sys.stderr)
        return translate(own.input, own.output, flags.settings, backends.compile_module, Linter())
    except UsageError as error:  # ptoas exits with 1 whatever went wrong
        print(f"pto-ls: error: {error}", file=sys.stderr)
        return 1
