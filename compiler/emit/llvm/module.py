"""Writes finished VPTO as LLVM modules: one for the vector cores, then one for the cube."""

import re
from collections.abc import Iterator

from compiler.analysis.cores import KERNEL_KIND
from compiler.chip import Arch
from compiler.dialect.ir import Op, ops_in
from compiler.dialect.vpto.scalar_memory import KERNEL_MARKS
from compiler.dialect.vpto.simt import SIMT_ENTRY
from compiler.emit.llvm.builder import Builder
from compiler.emit.llvm.lowering import SIMT_CONVENTION, Lowering, Unit
from compiler.emit.llvm.ops import LOWERINGS
from compiler.emit.llvm.ops.control_flow import callee_of, lower_blocks
from compiler.emit.llvm.ops.conversions import allow_saturation
from compiler.emit.llvm.types import NoLoweringError, lowered
from compiler.emit.llvm.values import listed, returning, symbol
from compiler.emit.text import Emitted, Line

# By kind of core: the end of its kernels' names, and of its processor's.
_CORES = {"vector": ("_mix_aiv", "vec"), "cube": ("_mix_aic", "cube")}
# ptoas too writes a blank after `AtomicForB8`.
_TARGETS = {
    Arch.A3: (
        "dav-c220",
        "+ASAN,+ATOMIC,+AtomicForB64,+AtomicForB8 ,+FFTSBlk,+MOVX8,+MSTX,+MathOp,+SPR7bits",
    ),
    Arch.A5: (
        "dav-c310",
        "+ATOMIC,+ArchV130,+AregRedefinable,+ArithmeticBf16,+AtomicForB8 ,+F8e4m3,+F8e5m2,+F8e8m0,"
        "+FFTSBlk,+Fp4e1m2x2,+Fp4e2m1x2,+LDExtRefine,+MOVX8,+SPR7bits,+SyncV",
    ),
}
_USUAL_THREADS = 1024
_REGISTERS_BY_THREADS = {256: 128, 512: 64, 1024: 32, 2048: 16}
_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})(-beta\.\d+)?")


def emit_llvm(module: Op, arch: Arch, cann_version: str = "") -> Emitted:
    is_cann_9 = _is_cann_9(module, cann_version) and arch is Arch.A5
    lines: list[Line] = []
    for core in _CORES:
        if parts := [part for part in ops_in(module.body) if part.attr(KERNEL_KIND) == core]:
            functions = [function for part in parts for function in part.nested("func.func")]
            unit = Unit(arch, is_cann_9, LOWERINGS, *_link(functions, _CORES[core][0]))
            lines += _module_lines(core, unit)
    return Emitted.of(lines)


def _is_cann_9(module: Op, version: str) -> bool:
    if not version:
        return False
    parsed = _VERSION.fullmatch(version)
    if parsed is None:
        message = f"the CANN version is {version!r}, but must look like 9.0.0 or 9.0.0-beta.1"
        raise module.error("attribute-value", message)
    *numbers, beta = parsed.groups()
    return (*map(int, numbers), not beta) >= (9, 0, 0, True)


def _has_body(function: Op) -> bool:
    return function.regions[0].first_block is not None


def _is_kernel(function: Op) -> bool:
    return any(map(function.has, KERNEL_MARKS))


def _is_exported(function: Op) -> bool:
    return _is_kernel(function) or function.attr("pto.visibility") == "external"


def _link(
    functions: list[Op], suffix: str
) -> tuple[dict[Op, str], dict[tuple[Op | None, str], Op]]:
    """Names the functions that several modules bring, and resolves their declarations."""
    taken: dict[str, Op] = {}
    first: dict[str, Op] = {}
    callees = {}
    for function in sorted(functions, key=lambda f: (not _has_body(f), not _is_exported(f))):
        written = function.attr("sym_name")
        if not written or written.startswith("llvm.") or "\0" in written:
            raise function.unsupported(f"in LLVM IR with the name {written!r}")
        target = function if _has_body(function) else first.get(written, function)
        first.setdefault(written, function)
        callees[function.enclosing("builtin.module"), written] = target
        if target is not function:
            continue
        name = written.removesuffix(suffix) + suffix if _is_kernel(function) else written
        if name in taken and (_is_exported(function) or not _has_body(function)):
            message = f"two functions of one core would both be exported as {name!r}"
            raise function.error("redefined-value", message, (taken[name], "this is the other"))
        while name in taken:
            name += f".{len(taken)}"
        taken[name] = function
    names = {function: symbol(name) for name, function in taken.items()}
    return {function: names[function] for function in functions if function in names}, callees


def _module_lines(core: str, unit: Unit) -> Iterator[Line]:
    flag = unit.node('!{i32 2, !"Debug Info Version", i32 3}')
    annotations = [unit.node(text) for f in unit.names for text in _annotations(f, unit)]
    bodies: list[Line] = []
    for function in unit.names:
        try:
            bodies += [Line(""), *_function_lines(function, unit)]
        except NoLoweringError as error:
            raise function.unsupported(f"in LLVM IR {error}") from None
    family, features = _TARGETS[unit.arch]
    cpu = f"{family}-{_CORES[core][1]}"
    target = f'"target-cpu"="{cpu}" "target-features"="{features},+{cpu}"'
    name = f"ptoas.hivm.official.{core}"
    head = [f"; ModuleID = '{name}'", f'source_filename = "{name}"', ""]
    tail = [
        "",
        f"attributes #0 = {{ {target} }}",
        *[f"attributes #1 = {{ noinline {target} }}"] * any(f.has(SIMT_ENTRY) for f in unit.names),
        "",
        f"!llvm.module.flags = !{{{flag}}}",
        f"!hivm.annotations = !{{{listed(annotations)}}}",
        "",
    ]
    yield from map(Line, [*head, *map(_with_effects, unit.declarations.values())])
    yield from bodies
    yield from map(Line, [*tail, *unit.metadata, ""])


def _with_effects(declaration: str) -> str:
    """Bisheng needs to be told what a scatter touches, in the words of the LLVM that it forked."""
    is_scatter = "@llvm.hivm.vscatter." in declaration
    return f"{declaration} nounwind writeonly argmemonly" if is_scatter else declaration


def _thread_limits(function: Op) -> list[str]:
    threads = function.attr("pto.simt_max_threads") or _USUAL_THREADS
    budget = next(count for most, count in _REGISTERS_BY_THREADS.items() if threads <= most)
    return [f'!"simt-max-threads", i32 {threads}', f'!"simt-max-registers", i32 {budget}']


def _annotations(function: Op, unit: Unit) -> list[str]:
    if _has_body(function) and function.has(SIMT_ENTRY):
        return [f"distinct !{{null, {limit}}}" for limit in _thread_limits(function)]
    if not (_has_body(function) and _is_kernel(function)):
        return []
    calls = function.nested("func.call", "pto.simt_launch")
    launches = any(callee_of(call, unit).has(SIMT_ENTRY) for call in calls)
    kinds = ["kernel", "kernel_with_simd", *["kernel_with_simt"] * launches]
    return [f'!{{ptr {unit.names[function]}, !"{kind}", i32 1}}' for kind in kinds]


def _function_lines(function: Op, unit: Unit) -> list[Line]:
    type, span = function.attr("function_type"), function.origin.span
    is_simt = function.has(SIMT_ENTRY)
    inputs = list(map(lowered, type.inputs))
    result = returning(*map(lowered, type.outputs))
    head = f"{SIMT_CONVENTION * is_simt}{result} {unit.names[function]}"
    if not _has_body(function):
        return [Line(f"declare {head}({listed(inputs)}) #{int(is_simt)}", span)]
    at = Lowering(function, Builder(inputs, span), unit, {})
    if _is_kernel(function):
        allow_saturation(at)
    lower_blocks(at, function.regions[0], at.code.parameters)
    linkage = "linkonce_odr " if is_simt else "" if _is_exported(function) else "internal "
    limits = _thread_limits(function) if is_simt else []
    notes = "".join(f" !annotation {unit.node(f'!{{{limit}}}')}" for limit in limits)
    define = f"define {linkage}{head}({listed(at.code.parameters)}) #{int(is_simt)}{notes} {{"
    return [Line(define, span), *at.code.lines(), Line("}", span)]
