"""`pto-ls opt`: runs the passes that are named, in that order, and prints the IR."""

from itertools import filterfalse

from compiler.dialect.ir import Op
from compiler.pipeline.manager import Compilation, pass_modules
from compiler.syntax.printer import print_op
from pto_ls.cli import arguments
from pto_ls.cli.one_input import file_parser, translate
from pto_ls.passes import pipeline


def main(words: list[str]) -> int:
    parser = file_parser("opt", "Run passes, given as -NAME, and print the IR.")
    listed = "".join(f"  -{name}\n" for name in sorted(pass_modules()))
    parser.epilog = f"passes:\n{listed}\n{parser.epilog}"
    add = parser.add_argument
    add(
        "-pass-pipeline",
        "--pass-pipeline",
        default="",
        help="as `builtin.module(cse)`; it may also name xDSL passes, or `module:Class`",
    )
    add("-split-input-file", "--split-input-file", action="store_true", help="always on")
    options, rest = arguments.split_at_operands(words)
    own, flags = arguments.parse(parser, [*filterfalse(_is_pass, options), *rest])
    passes = [
        *(word.lstrip("-") for word in options if _is_pass(word)),
        *pipeline(own.pass_pipeline),
    ]

    def run_passes(module: Op, compilation: Compilation) -> str:
        compilation.run(passes, module)
        generic = flags.settings.get("generic", False)
        return print_op(module, generic=generic, named=compilation.options.keep_names)

    return translate(own.input, own.output, flags.settings, run_passes)


def _is_pass(word: str) -> bool:
    return word.startswith("-") and word.lstrip("-") in pass_modules()
