"""A whole C++ file: its head, and each function's signature and body."""

from contextlib import nullcontext

from compiler.chip import Arch
from compiler.diagnostics import CompileError
from compiler.dialect.ir import Op, declared_functions
from compiler.dialect.standard.func import KERNEL_KIND
from compiler.dialect.types import Type, ViewType
from compiler.emit.cpp.cores import only_on
from compiler.emit.cpp.linking import callees_first, function_names, is_local
from compiler.emit.cpp.ops import EMITTERS
from compiler.emit.cpp.ops.branches import write_region
from compiler.emit.cpp.spelling import NoSpellingError, cpp_type
from compiler.emit.cpp.tensors import portable_type
from compiler.emit.cpp.variables import declaration
from compiler.emit.cpp.writer import TranslationUnit, Writer, no_spelling
from compiler.emit.functions import has_body, is_exported, is_kernel, symbol_of
from compiler.emit.stray_attributes import drop_stray_attributes
from compiler.emit.text import Emitted, Line, listed

# PyPTO finds these two lines, and the words before a function's name, by their spelling.
_HEAD = '#include "pto/pto-inst.hpp"\nusing namespace pto;'
_ALSO_FOR_VPTO = ("math.", "llvm.", "pto.section.simt", "pto.taddrelu", "pto.tdump")


def emit_cpp(module: Op, arch: Arch) -> Emitted:
    functions = list(declared_functions(module))
    _refuse_vpto_ops(functions)
    names = function_names(functions)
    unit = TranslationUnit(arch, EMITTERS, names, set(names.values()), helpers=set())
    lines: list[Line] = []
    for function in callees_first(functions, names):
        try:
            lines += [Line(""), *_function_lines(function, unit)]
        except NoSpellingError as error:
            raise no_spelling(function, error) from None
    head = "\n\n".join([_HEAD, *sorted(unit.helpers)])
    return Emitted.of([*map(Line, head.splitlines()), *lines])


def _is_for_vpto(op: Op) -> bool:
    return op.spec.level in ("vpto", "vmi") or op.name.startswith(_ALSO_FOR_VPTO)


def _refuse_vpto_ops(functions: list[Op]) -> None:
    """Reports the first such op of each function: the cure is the same for all."""
    found = []
    for function in functions:
        for op in function.nested():
            if op.name not in EMITTERS and _is_for_vpto(op):
                message = (
                    f"the C++ back end cannot take `{op.name}`; compile with "
                    '`--pto-backend=vpto`, or set `pto.backend = "vpto"` on the module'
                )
                found.append(op.finding("wrong-backend", message))
                break
    if found:
        raise CompileError(found)


def _specifiers(function: Op) -> str:
    if not has_body(function):
        return 'extern "C" AICORE'
    if is_kernel(function):
        return 'extern "C" __global__ AICORE'
    if is_local(function):
        return "static AICORE"
    return 'extern "C" AICORE' if is_exported(function) else "AICORE"


def _signature_type(type: Type) -> str:
    return portable_type(type, "nd") if isinstance(type, ViewType) else cpp_type(type)


def _function_lines(function: Op, unit: TranslationUnit) -> list[Line]:
    signature, span = function.attr("function_type"), function.origin.span
    if len(signature.outputs) > 1:
        raise function.unsupported("with more than one result in C++")
    if signature.outputs and is_kernel(function):
        message = "a kernel entry returns nothing; write its result through a pointer parameter"
        raise function.error("operand-type", message)
    returned = _signature_type(signature.outputs[0]) if signature.outputs else "void"
    head = f"{_specifiers(function)} {returned} {unit.function_names[symbol_of(function)]}"
    if not has_body(function):
        if is_kernel(function):
            raise function.error("invalid-region", "a kernel entry needs a body")
        return [Line(f"{head}({listed(map(_signature_type, signature.inputs))});", span)]
    drop_stray_attributes(function)
    w = Writer(function, unit)
    parameters = [declaration(w, argument) for argument in function.body.args]
    core = function.attr(KERNEL_KIND)
    with only_on(w, core, function) if core else nullcontext():
        write_region(w, function.regions[0])
    if core and signature.outputs:
        w.line("return {};")  # on the other core
    return [Line(f"{head}({listed(parameters)}) {{", span), *w.constants, *w.lines, Line("}", span)]
