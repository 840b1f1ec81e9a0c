"""Chooses a module's back end, and runs the shared passes and then that back end."""

from compiler.dialect.ir import Op
from compiler.pipeline import shared, vpto
from compiler.pipeline.manager import SEAM, SOURCE, Compilation
from compiler.pipeline.options import Backend
from compiler.syntax.printer import print_op


def backend_of(module: Op, compilation: Compilation) -> Backend:
    stated = compilation.options.backend or module.attr("pto.backend") or "emitc"
    if stated not in ("emitc", "vpto"):
        raise module.error("attribute-value", f'`pto.backend` is "emitc" or "vpto", not {stated!r}')
    return "vpto" if stated == "vpto" else "emitc"


def compile_module(module: Op, compilation: Compilation) -> str:
    backend = backend_of(module, compilation)
    compilation.reach(SOURCE, module)
    compilation.run(shared.passes(compilation.options, backend), module)
    compilation.reach(SEAM, module)
    if compilation.options.output == "pto-ir":
        return print_op(module)
    return _to_cpp(module, compilation) if backend == "emitc" else _to_vpto(module, compilation)


def _to_cpp(module: Op, compilation: Compilation) -> str:
    from compiler.emit.cpp.module import emit_cpp

    return emit_cpp(module, compilation.arch).text


def _to_vpto(module: Op, compilation: Compilation) -> str:
    output = compilation.options.output
    compilation.run(vpto.passes(compilation.options), module)
    if output == "default":
        message = (
            "pto-ls does not write device objects; ask for `--emit-vpto-llvm-ir` and compile that"
            " with Bisheng, or for `--emit-vpto`"
        )
        raise module.error("unsupported", message)
    if output == "llvm":
        raise module.unsupported("as LLVM IR")
    return print_op(module) if output == "vpto" else ""
