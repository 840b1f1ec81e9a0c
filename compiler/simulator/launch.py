"""Starts a kernel: chooses its cores, binds its arguments, and runs every block."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from compiler.chip import Arch
from compiler.diagnostics import CompileError, Diagnostic, errors
from compiler.dialect.ir import Op, functions
from compiler.simulator.arguments import bind_arguments
from compiler.simulator.machine.cores import CUBE, VECTOR, Block, Core, Launch, Settings, Task
from compiler.simulator.machine.decoding import Code
from compiler.simulator.machine.scheduling import run_to_end
from compiler.simulator.machine.tracing import check_names

_SECTIONS = {"pto.section.cube": CUBE, "pto.section.vector": VECTOR}


class Outcome(NamedTuple):
    findings: list[Diagnostic]
    counts: Counter[str]  # of the executed ops, by name
    results: list[Any]  # what the first core's function returned
    written: list[str]  # the parameters whose buffers were written


def _reachable(function: Op) -> list[Op]:
    """A function, those that it calls, and all their ops."""
    *_, module = function.ancestors()
    known = {other.attr("sym_name"): other for other in functions(module)}
    found = [function]
    for op in found:
        if op.name == "func.func":
            found += op.nested()
        elif op.name == "func.call" and (callee := known.pop(op.attr("callee"), None)):
            found.append(callee)
    return found


def _kinds(function: Op) -> set[str]:
    """The kinds of core that a function has code for."""
    if kind := function.inherited("pto.kernel_kind"):
        return {kind}
    stated = (_SECTIONS.get(op.name) or op.attr("pto.kernel_kind") for op in _reachable(function))
    return set(filter(None, stated)) or {VECTOR}


def with_partner(parts: Sequence[Op]) -> list[Op]:
    """Adds the function for the other kind of core that a lone one shares a queue with."""

    def imports_from(importer: Op, peer: Op) -> bool:
        imports = importer.nested("pto.import_reserved_buffer")
        return any(op.attr("peer_func") == peer.attr("sym_name") for op in imports)

    function, *others = parts
    if others or not function.nested("pto.reserve_buffer", "pto.import_reserved_buffer"):
        return list(parts)
    *_, module = function.ancestors()
    linked = (
        f for f in functions(module) if imports_from(f, function) or imports_from(function, f)
    )
    return [function, *[other for other in linked if not _kinds(other) & _kinds(function)][:1]]


def _cores(parts: Sequence[Op], arch: Arch) -> list[tuple[str, int, Op]]:
    """The kind, number and function of each core of a block."""
    by_kind = {kind: part for part in reversed(parts) for kind in _kinds(part)}
    if len(by_kind) == 1:
        return [(kind, 0, part) for kind, part in by_kind.items()]
    ops = _reachable(by_kind[VECTOR])
    # On A5, an unsplit queue leads to the first vector core, and the compiler idles the second.
    is_alone = (
        arch is Arch.A5
        and any(op.attr("split") == 0 and op.spec.level == "tile" for op in ops)
        and not any(op.name.startswith("pto.get_subblock") for op in ops)
    )
    vector_cores = [(VECTOR, number, by_kind[VECTOR]) for number in range(1 if is_alone else 2)]
    return [(CUBE, 0, by_kind[CUBE]), *vector_cores]


def run_kernel(
    parts: Sequence[Op], arch: Arch, arguments: Sequence[Any], settings: Settings
) -> Outcome:
    """`parts` is one function, or one for each kind of core. A fault raises `CompileError`."""
    parts = with_partner(parts)
    if settings.traced:
        check_names(settings.traced, parts[0])
    cores = _cores(parts, arch)
    launch, code = Launch(arch, settings, [kind for kind, _, _ in cores]), Code(settings)
    values_for = bind_arguments(parts, arguments, launch)
    results: dict[tuple[int, int], list[Any]] = {}

    def task(core: Core, position: int) -> Task:
        function = code.function(core.op)
        results[core.block.index, position] = yield from function.call(core, values_for(core))

    def tasks() -> Iterator[tuple[Core, Task]]:
        for index in range(settings.blocks):
            block = Block(launch, index)
            for position, (kind, subblock, function) in enumerate(cores):
                core = Core(block, kind, subblock, function)
                yield core, task(core, position)

    with np.errstate(all="ignore"):
        run_to_end(tasks())
    written = [buffer.name for buffer in launch.buffers if buffer.is_touched]
    findings = list(launch.findings.values())
    findings += settings.observer.findings() if settings.observer else ()
    if errors(findings):
        raise CompileError(findings)
    return Outcome(findings, code.counts(), results[0, 0], written)
