"""Chooses a module's back end, and runs the shared passes and then that back end."""

from typing import TYPE_CHECKING

from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, new_block, ops_in
from compiler.pipeline import shared, vpto
from compiler.pipeline.manager import SEAM, SOURCE, Compilation
from compiler.pipeline.options import Backend
from compiler.pipeline.shared.scalars import lower_scalar_ops
from compiler.syntax.printer import print_op, print_with_origins

if TYPE_CHECKING:
    from compiler.emit.device import Toolchain


def backend_of(module: Op, compilation: Compilation) -> Backend:
    """The flag decides, then the outermost module that names a back end."""
    modules = reversed([module, *module.ancestors()])
    named = next((outer for outer in modules if outer.has("pto.backend")), module)
    stated = compilation.options.backend or named.attr("pto.backend") or "emitc"
    if stated not in ("emitc", "vpto"):
        raise named.error("attribute-value", f'`pto.backend` is "emitc" or "vpto", not {stated!r}')
    return "vpto" if stated == "vpto" else "emitc"


def run_shared_passes(module: Op, compilation: Compilation) -> dict[Op, Backend]:
    """Brings the module to the seam. Gives the back end of each child module, or its own."""
    children = [op for op in ops_in(module.body) if op.spec.is_module]
    chosen = {part: backend_of(part, compilation) for part in children or [module]}
    backend: Backend = "emitc" if "emitc" in chosen.values() else "vpto"
    lower_scalar_ops(module)
    compilation.reach(SOURCE, module)
    compilation.run(shared.passes(compilation.options, backend), module)
    compilation.reach(SEAM, module)
    return chosen


def compile_module(
    module: Op, compilation: Compilation, toolchain: "Toolchain | None" = None
) -> str:
    """An object is no text: the toolchain keeps it."""
    chosen = run_shared_passes(module, compilation)
    if compilation.options.output == "pto-ir":
        return print_op(module, named=True)
    if "emitc" not in chosen.values():
        return _to_vpto(module, compilation, toolchain)
    if "vpto" in chosen.values():
        return _to_both(module, [part for part in chosen if chosen[part] == "vpto"], compilation)
    if compilation.options.output in ("vpto", "llvm", "object"):
        message = 'this output needs `--pto-backend=vpto`, or `pto.backend = "vpto"` on the module'
        raise module.error("wrong-backend", message)
    return _to_cpp(module, compilation)


def _to_both(module: Op, for_vpto: list[Op], compilation: Compilation) -> str:
    """We do not link the output of both back ends, so they run just for findings."""
    if compilation.options.output != "findings":
        message = (
            "pto-ls does not link modules with different back ends; compile each by itself, or"
            " choose one back end with `--pto-backend`"
        )
        raise module.error("unsupported", message)
    other = module.clone_without_regions()
    other.regions[0].add_block(new_block())
    for child in for_vpto:
        Builder(other.body, child.origin).move(child)
    _to_cpp(module, compilation)
    return _to_vpto(other, compilation)


def _to_cpp(module: Op, compilation: Compilation) -> str:
    from compiler.emit.cpp.module import emit_cpp

    return compilation.emit(*emit_cpp(module, compilation.arch))


def _to_vpto(module: Op, compilation: Compilation, toolchain: "Toolchain | None" = None) -> str:
    output = compilation.options.output
    compilation.run(vpto.passes(compilation.options), module)
    if output in ("default", "object"):
        _to_object(module, compilation, toolchain)
        return ""
    if output == "llvm":
        from compiler.emit.llvm.module import emit_llvm

        emitted = emit_llvm(module, compilation.arch, compilation.options.cann_version)
        return compilation.emit(*emitted)
    if output == "vpto":
        return compilation.emit(*print_with_origins(module, named=compilation.options.keep_names))
    from compiler.emit.llvm.module import check_llvm

    check_llvm(module, compilation.arch, compilation.options.cann_version)
    return ""


def _to_object(module: Op, compilation: Compilation, toolchain: "Toolchain | None") -> None:
    from compiler.emit.device import ToolchainError, device_code

    options = compilation.options
    if toolchain is None:
        message = "only `pto-ls compile` writes device objects; ask for VPTO or LLVM IR here"
        raise module.error("unsupported", message)
    try:
        version = options.cann_version or toolchain.cann_version
        toolchain.build(device_code(module, compilation.arch, version, options.output == "default"))
    except ToolchainError as error:
        raise module.error("toolchain", str(error)) from None
