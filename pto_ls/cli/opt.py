"""`pto-ls opt`: runs the passes that are named, in that order, and prints the IR."""

from compiler.dialect.ir import Op
from compiler.pipeline.manager import Compilation, pass_modules
from compiler.syntax.printer import print_op
from pto_ls.cli import arguments
from pto_ls.cli.one_input import file_parser, translate


def main(words: list[str]) -> int:
    passes = [word.lstrip("-") for word in words if _is_pass(word)]
    parser = file_parser("opt", "Run passes, given as -NAME, and print the IR.")
    listed = "".join(f"  -{name}\n" for name in sorted(pass_modules()))
    parser.epilog = f"passes:\n{listed}\n{parser.epilog}"
    parser.add_argument(
        "-split-input-file", "--split-input-file", action="store_true", help="always on"
    )
    own, flags = arguments.parse(parser, [word for word in words if not _is_pass(word)])

    def run_passes(module: Op, compilation: Compilation) -> str:
        compilation.run(passes, module)
        return print_op(module, generic=flags.settings.get("generic", False))

    return translate(own.input, own.output, flags.settings, run_passes)


def _is_pass(word: str) -> bool:
    return word.startswith("-") and word.lstrip("-") in pass_modules()
