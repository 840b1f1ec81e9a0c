"""A whole C++ file: its head, and its functions in an order in which each is known when called."""

from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext

from compiler.chip import Arch
from compiler.diagnostics import CompileError
from compiler.dialect.ir import Op, ops_in
from compiler.dialect.types import Type, ViewType
from compiler.dialect.vpto.scalar_memory import KERNEL_MARKS
from compiler.emit.cpp.cores import only_on
from compiler.emit.cpp.names import Names, can_name_function
from compiler.emit.cpp.ops import EMITTERS
from compiler.emit.cpp.ops.branches import write_region
from compiler.emit.cpp.spelling import NoSpellingError, cpp_type, listed
from compiler.emit.cpp.tensors import portable_type
from compiler.emit.cpp.variables import declaration
from compiler.emit.cpp.writer import Symbol, Unit, Writer, no_spelling, symbol_of
from compiler.emit.text import Emitted, Line

# PyPTO finds these two lines, and the words before a function's name, by their spelling.
_HEAD = '#include "pto/pto-inst.hpp"\nusing namespace pto;'


def emit_cpp(module: Op, arch: Arch) -> Emitted:
    functions = list(_functions(module))
    _refuse_vpto_ops(functions)
    names = _function_names(functions)
    unit = Unit(arch, EMITTERS, names, set(names.values()), set())
    lines: list[Line] = []
    for function in _callees_first(functions, names):
        try:
            lines += [Line(""), *_function_lines(function, unit)]
        except NoSpellingError as error:
            raise no_spelling(function, error) from None
    head = "\n\n".join([_HEAD, *sorted(unit.helpers)])
    lines[:0] = map(Line, head.splitlines())
    return Emitted.of(lines)


def _functions(module: Op) -> Iterator[Op]:
    for op in ops_in(module.body):
        if op.name == "builtin.module":
            yield from _functions(op)
        elif op.name == "func.func":
            yield op


def _has_body(function: Op) -> bool:
    return function.regions[0].first_block is not None


def _is_local(function: Op) -> bool:
    is_private = function.attr("sym_visibility") == "private"
    return is_private and _has_body(function) and not _is_entry(function)


def _is_entry(function: Op) -> bool:
    return any(function.has(mark) for mark in KERNEL_MARKS)


def _is_for_vpto(op: Op) -> bool:
    return op.spec.level != "standard" or op.name.startswith(("math.", "llvm."))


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


def _function_names(functions: list[Op]) -> dict[Symbol, str]:
    """Sibling modules share their public names, but may each have a private one of their own."""
    names = Names({function.attr("sym_name") for function in functions})
    by_owner: dict[tuple[Op | None, str], str] = {}
    used: set[str] = set()
    found = {}
    for function in sorted(functions, key=_is_local):
        name = function.attr("sym_name")
        key = (function if _is_local(function) else None, name)
        if key not in by_owner:
            is_free = can_name_function(name) and name not in used
            by_owner[key] = name if is_free else names.fresh(name)
            used.add(name)
        found[symbol_of(function)] = by_owner[key]
    return found


def _callees_first(functions: list[Op], names: dict[Symbol, str]) -> list[Op]:
    defined = [function for function in functions if _has_body(function)]
    by_name = {names[symbol_of(function)]: function for function in defined}
    ordered = [function for function in functions if names[symbol_of(function)] not in by_name]
    callers: dict[Op, list[Op]] = {function: [] for function in defined}
    awaited: dict[Op, set[Op]] = {}
    for function in defined:
        called = (names[symbol_of(call)] for call in function.nested("func.call"))
        awaited[function] = {by_name[name] for name in called if name in by_name}
        for callee in awaited[function]:
            callers[callee].append(function)
    ready = deque(function for function in defined if not awaited[function])
    while ready:
        ordered.append(callee := ready.popleft())
        for caller in callers[callee]:
            awaited[caller].remove(callee)
            if not awaited[caller]:
                ready.append(caller)
    if stuck := next((function for function in defined if awaited[function]), None):
        raise _recursion(stuck, awaited)
    return ordered


def _recursion(function: Op, awaited: dict[Op, set[Op]]) -> CompileError:
    seen = set()
    while function not in seen:
        seen.add(function)
        function = min(awaited[function], key=lambda callee: callee.origin.span)
    message = (
        f"`@{function.attr('sym_name')}` calls itself, directly or through other functions, "
        "but device code cannot recurse; write the repetition as an `scf.for`"
    )
    return function.error("recursive-call", message)


def _specifiers(function: Op) -> str:
    if not _has_body(function):
        return 'extern "C" AICORE'
    if _is_entry(function):
        return 'extern "C" __global__ AICORE'
    if _is_local(function):
        return "static AICORE"
    return 'extern "C" AICORE' if function.attr("pto.visibility") == "external" else "AICORE"


def _signature_type(type: Type) -> str:
    return portable_type(type, "nd") if isinstance(type, ViewType) else cpp_type(type)


def _function_lines(function: Op, unit: Unit) -> list[Line]:
    signature, span = function.attr("function_type"), function.origin.span
    if len(signature.outputs) > 1:
        raise function.unsupported("with more than one result in C++")
    if signature.outputs and _is_entry(function):
        message = "a kernel entry returns nothing; write its result through a pointer parameter"
        raise function.error("operand-type", message)
    returned = _signature_type(signature.outputs[0]) if signature.outputs else "void"
    head = f"{_specifiers(function)} {returned} {unit.function_names[symbol_of(function)]}"
    parameters = [_signature_type(type) for type in signature.inputs]
    if not _has_body(function):
        if _is_entry(function):
            raise function.error("invalid-region", "a kernel entry needs a body")
        return [Line(f"{head}({listed(parameters)});", span)]
    w = Writer(function, unit)
    parameters = [declaration(w, argument) for argument in function.body.args]
    core = function.attr("pto.kernel_kind")
    with only_on(w, core, function) if core else nullcontext():
        write_region(w, function.regions[0])
    if core and signature.outputs:
        w.line("return {};")  # on the other core
    return [Line(f"{head}({listed(parameters)}) {{", span), *w.constants, *w.lines, Line("}", span)]
