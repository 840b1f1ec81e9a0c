"""Writes finished VPTO as LLVM modules: one for the vector cores, then one for the cube."""

import re
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from compiler.chip import Arch, ByIsa
from compiler.dialect.ir import Op, declared_functions, ops_in
from compiler.dialect.standard.func import KERNEL_KIND, SIMT_ENTRY
from compiler.emit.functions import has_body, is_exported, is_kernel
from compiler.emit.llvm.builder import DiscardingBuilder, InstructionBuilder
from compiler.emit.llvm.linking import link
from compiler.emit.llvm.lowering import LlvmModule, Lowering
from compiler.emit.llvm.ops import LOWERINGS
from compiler.emit.llvm.ops.calls import convention_of
from compiler.emit.llvm.ops.control_flow import lower_blocks
from compiler.emit.llvm.ops.conversions import allow_saturation
from compiler.emit.llvm.types import NoLoweringError, lowered
from compiler.emit.llvm.values import Type, returning
from compiler.emit.stray_attributes import drop_stray_attributes
from compiler.emit.text import Emitted, Line, listed


class _Core(NamedTuple):
    kind: str
    kernel_suffix: str
    processor_suffix: str


_CORES = (_Core("vector", "_mix_aiv", "-vec"), _Core("cube", "_mix_aic", "-cube"))
_CHANGED_IN_CANN_9 = ByIsa(a2a3=False, a5=True)  # whether intrinsics got other names or operands
_ORDINARY_ATTRIBUTES, _SIMT_ATTRIBUTES = "#0", "#1"
_USUAL_THREADS = 1024
_REGISTERS_BY_THREADS = {256: 128, 512: 64, 1024: 32, 2048: 16}
_USUAL_CANN = "9.0.0-beta.1"
_DOTTED_NAMES, _CANN_9 = (9, 0, 0, 2), (9, 0, 0, inf)
_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})(?:-beta\.(\d{1,9}))?")


def emit_llvm(module: Op, arch: Arch, cann_version: str = "") -> Emitted:
    units = _units(module, arch, cann_version)
    return Emitted.of([line for core, unit in units for line in _module_lines(core, unit)])


def check_llvm(module: Op, arch: Arch, cann_version: str = "") -> None:
    """Refuses what `emit_llvm` refuses, but keeps no instruction and prints nothing."""
    for _, unit in _units(module, arch, cann_version):
        for function in unit.linked.names:
            _lower_function(function, unit, DiscardingBuilder)


def modules_for_objects(module: Op, arch: Arch, cann_version: str) -> dict[str, str]:
    """The text for each processor. In an object, exported names also tell the kind of core."""
    return {
        arch.llvm_processor + core.processor_suffix: Emitted.of(_module_lines(core, unit)).text
        for core, unit in _units(module, arch, cann_version, is_for_object=True)
    }


def _units(
    module: Op, arch: Arch, cann_version: str, is_for_object: bool = False
) -> Iterator[tuple[_Core, LlvmModule]]:
    is_cann_9 = _release(module, cann_version) >= _CANN_9 and _CHANGED_IN_CANN_9[arch.isa]
    for core in _CORES:
        if parts := [part for part in ops_in(module.body) if part.attr(KERNEL_KIND) == core.kind]:
            functions = [function for part in parts for function in declared_functions(part)]
            has_dots = _release(module, cann_version) >= _DOTTED_NAMES
            public = f".{core.kind}" if has_dots else core.kernel_suffix
            linked = link(functions, core.kernel_suffix, public if is_for_object else "")
            yield core, LlvmModule(arch, is_cann_9, LOWERINGS, linked)


def _release(module: Op, version: str) -> tuple[float, ...]:
    """A release of CANN, which comes after all its betas."""
    parsed = _VERSION.fullmatch(version or _USUAL_CANN)
    if parsed is None:
        message = f"the CANN version is {version!r}, but must look like 9.0.0 or 9.0.0-beta.1"
        raise module.error("attribute-value", message)
    *numbers, beta = parsed.groups()
    return *map(int, numbers), int(beta) if beta else inf


def _module_lines(core: _Core, unit: LlvmModule) -> list[Line]:
    functions = unit.linked.names
    flag = unit.node('!{i32 2, !"Debug Info Version", i32 3}')
    annotations = [unit.node(text) for f in functions for text in _annotations(f, unit)]
    bodies: list[Line] = []
    for function in functions:
        bodies += [Line(""), *_function_lines(function, unit)]
    name = f"ptoas.hivm.official.{core.kind}"
    head = [f"; ModuleID = '{name}'", f'source_filename = "{name}"', ""]
    head += map(_with_effects, unit.declarations.values())
    tail = [
        "",
        *_attribute_groups(core, unit),
        "",
        f"!llvm.module.flags = !{{{flag}}}",
        f"!hivm.annotations = !{{{listed(annotations)}}}",
        "",
        *unit.metadata,
        "",
    ]
    return [*map(Line, head), *bodies, *map(Line, tail)]


def _attribute_groups(core: _Core, unit: LlvmModule) -> list[str]:
    processor = unit.arch.llvm_processor + core.processor_suffix
    target = (
        f'"target-cpu"="{processor}" "target-features"="{unit.arch.llvm_features},+{processor}"'
    )
    groups = [f"attributes {_ORDINARY_ATTRIBUTES} = {{ {target} }}"]
    if any(function.has(SIMT_ENTRY) for function in unit.linked.names):
        groups.append(f"attributes {_SIMT_ATTRIBUTES} = {{ noinline {target} }}")
    return groups


def _with_effects(declaration: str) -> str:
    """Bisheng needs to be told what a scatter touches, in the words of the LLVM that it forked."""
    is_scatter = "@llvm.hivm.vscatter." in declaration
    return f"{declaration} nounwind writeonly argmemonly" if is_scatter else declaration


def _thread_limits(function: Op) -> list[str]:
    threads = function.attr("pto.simt_max_threads") or _USUAL_THREADS
    budget = next(count for most, count in _REGISTERS_BY_THREADS.items() if threads <= most)
    return [f'!"simt-max-threads", i32 {threads}', f'!"simt-max-registers", i32 {budget}']


def _annotations(function: Op, unit: LlvmModule) -> list[str]:
    """The function's entries in `!hivm.annotations`."""
    if not has_body(function):
        return []
    if function.has(SIMT_ENTRY):
        return [f"distinct !{{null, {limit}}}" for limit in _thread_limits(function)]
    if not is_kernel(function):
        return []
    kinds = ["kernel", "kernel_with_simd"]
    calls = [op for op in function.nested() if "callee" in op.attributes]
    if any(unit.linked.callee(call).has(SIMT_ENTRY) for call in calls):
        kinds.append("kernel_with_simt")
    return [f'!{{ptr {unit.linked.names[function]}, !"{kind}", i32 1}}' for kind in kinds]


def _linkage(function: Op) -> str:
    if function.has(SIMT_ENTRY):
        return "linkonce_odr "
    return "" if is_exported(function) else "internal "


def _lower_function(
    function: Op, unit: LlvmModule, builder: type[InstructionBuilder]
) -> tuple[InstructionBuilder, Type]:
    """Gives its parameters and instructions, and the type that it returns."""
    type = function.attr("function_type")
    try:
        code = builder(map(lowered, type.inputs), function.origin.span)
        result = returning(*map(lowered, type.outputs))
        if has_body(function):
            drop_stray_attributes(function)
            at = Lowering(function, code, unit, {})
            if is_kernel(function):
                allow_saturation(at)
            lower_blocks(at, function.regions[0], code.parameters)
    except NoLoweringError as error:
        raise function.unsupported(f"in LLVM IR {error}") from None
    return code, result


def _function_lines(function: Op, unit: LlvmModule) -> list[Line]:
    (code, result), span = _lower_function(function, unit, InstructionBuilder), function.origin.span
    head = f"{convention_of(function)}{result} {unit.linked.names[function]}"
    attributes = _SIMT_ATTRIBUTES if function.has(SIMT_ENTRY) else _ORDINARY_ATTRIBUTES
    if not has_body(function):
        inputs = listed(parameter.type for parameter in code.parameters)
        return [Line(f"declare {head}({inputs}) {attributes}", span)]
    if function.has(SIMT_ENTRY):
        for limit in _thread_limits(function):
            attributes += f" !annotation {unit.node(f'!{{{limit}}}')}"
    define = f"define {_linkage(function)}{head}({listed(code.parameters)}) {attributes} {{"
    return [Line(define, span), *code.lines(), Line("}", span)]
