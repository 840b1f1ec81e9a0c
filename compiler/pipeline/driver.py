"""From a checked program to output: the one path that `compile`, `--check` and the editor share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from compiler.analysis.fp4_units import resolve_tile_units
from compiler.chip import MissingFactError
from compiler.diagnostics import CompileError, Diagnostic
from compiler.dialect.attributes import StringAttr
from compiler.dialect.ir import Op
from compiler.frontend.document import Program
from compiler.frontend.translation import build_module
from compiler.frontend.tree import Node
from compiler.pipeline import backends
from compiler.pipeline.manager import Compilation, Observer
from compiler.pipeline.options import Options
from compiler.targets import CHIP_NAMES, arch_of_device


class Compiled(NamedTuple):
    text: str | None  # None if it was refused
    diagnostics: list[Diagnostic]


def targeted_module(program: Program, options: Options, only: set[Node] | None = None) -> Op:
    """The program's IR, with the arch that it is compiled for written on its module."""
    module = build_module(program, only)
    stated = str(module.attr("pto.target_arch"))
    known = stated if stated.lower() in CHIP_NAMES else program.arch.name
    module.attributes["pto.target_arch"] = StringAttr(options.arch or known)
    return module


def settle_tile_units(module: Op, compilation: Compilation) -> None:
    """Marks the FP4 tiles that count values, which the text of a type does not tell."""
    if compilation.arch.has_fp4:
        for_vpto = backends.backend_of(module, compilation) == "vpto"
        resolve_tile_units(module, compilation.options.version, for_vpto)


def compile_program(
    program: Program,
    options: Options,
    observers: Sequence[Observer] = (),
    only: set[Node] | None = None,
    work: Callable[[Op, Compilation], str] = backends.compile_module,
) -> Compiled:
    """`program`, or the functions in `only`, must be free of errors."""
    compilation = Compilation(options, program.arch, observers)
    text = None
    try:
        module = targeted_module(program, options, only)
        compilation.arch = arch_of_device(str(module.attr("pto.device-spec"))) or program.arch
        settle_tile_units(module, compilation)
        text = work(module, compilation)
    except CompileError as error:
        compilation.report(*error.diagnostics)
    except MissingFactError as missing:
        compilation.report(module.finding("unsupported", missing.about("an op of this module")))
    # Inlining and unrolling copy an op, and with it whatever is wrong with it.
    return Compiled(text, list(dict.fromkeys(compilation.diagnostics)))


def seam_of(
    program: Program, options: Options, observers: Sequence[Observer] = ()
) -> tuple[Op | None, list[Diagnostic]]:
    """The module after the shared passes, or None if they refuse it, and what they found."""
    reached: list[Op] = []

    def work(module: Op, compilation: Compilation) -> str:
        backends.run_shared_passes(module, compilation)
        reached.append(module)
        return ""

    found = compile_program(program, options, observers, work=work).diagnostics
    return next(iter(reached), None), found
