"""Starts a kernel: chooses its cores, binds its arguments, and runs every block."""

from collections import Counter
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from compiler.chip import Arch
from compiler.diagnostics import CompileError, Diagnostic, errors
from compiler.dialect.ir import Op, functions
from compiler.dialect.standard.func import KERNEL_KIND
from compiler.dialect.tile.queues.links import HANDLE_MAKERS, IMPORT, PEER, RESERVE
from compiler.pipeline.shared.scalars import lower_scalar_ops
from compiler.simulator.arguments import bind_arguments, launch_error
from compiler.simulator.machine.cores import CUBE, VECTOR, Block, Core, Launch, Settings, Task
from compiler.simulator.machine.interpreter import Code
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
    if kind := function.inherited(KERNEL_KIND):
        return {kind}
    stated = (_SECTIONS.get(op.name) or op.attr(KERNEL_KIND) for op in _reachable(function))
    return set(filter(None, stated)) or {VECTOR}


def _imports_from(importer: Op, peer: Op) -> bool:
    names = peer.attr("sym_name"), peer.attr("pto.ptodsl.logical_name")
    links = importer.nested(IMPORT, *HANDLE_MAKERS)
    named = (op.attr("peer_func") or op.attr(PEER) for op in links)
    return any(name in names for name in named if name)


def with_partner(parts: Sequence[Op]) -> list[Op]:
    """Adds the function for the other kind of core that a lone one shares a queue with."""
    function, *others = parts
    if not others and function.nested(RESERVE, IMPORT, *HANDLE_MAKERS):
        *_, module = function.ancestors()
        for other in functions(module):
            are_linked = _imports_from(other, function) or _imports_from(function, other)
            if are_linked and not _kinds(other) & _kinds(function):
                return [function, other]
    return list(parts)


def _cores(parts: Sequence[Op], arch: Arch) -> list[tuple[str, int, Op]]:
    """The kind, number and function of each core of a block."""
    by_kind: dict[str, Op] = {}
    for part in parts:
        for kind in _kinds(part):
            first, second = by_kind.setdefault(kind, part).attr("sym_name"), part.attr("sym_name")
            if first != second:
                problem = f"`{first}` and `{second}` are both for the {kind} core, which runs one"
                raise launch_error(parts, problem)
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
    *_, module = parts[0].ancestors()
    lower_scalar_ops(module)
    parts = with_partner(parts)
    if not isinstance(settings.blocks, Integral) or settings.blocks < 1:
        raise launch_error(parts, f"a launch needs 1 or more blocks, not {settings.blocks!r}")
    if settings.traced:
        check_names(settings.traced, parts[0])
    cores = _cores(parts, arch)
    launch, code = Launch(arch, settings, [kind for kind, _, _ in cores]), Code(settings)
    results: list[Any] = []

    def task(core: Core, is_first: bool) -> Task:
        returned = yield from code.function(core.op).call(core, values_for(core))
        if is_first:
            results.extend(returned)

    def tasks() -> Iterator[tuple[Core, Task]]:
        for index in range(settings.blocks):
            block = Block(launch, index)
            for position, (kind, subblock, function) in enumerate(cores):
                core = Core(block, kind, subblock, function)
                yield core, task(core, is_first=index == position == 0)

    with np.errstate(all="ignore"):  # the chip overflows silently
        values_for = bind_arguments(parts, arguments, launch)
        run_to_end(tasks())
    written = [buffer.name for buffer in launch.buffers if buffer.is_touched]
    findings = list(launch.findings.values())
    findings += settings.observer.findings() if settings.observer else ()
    if errors(findings):
        raise CompileError(findings)
    return Outcome(findings, code.counts(), results, written)
