"""Starts a kernel: chooses its cores, binds its arguments, and runs every block."""

from collections import Counter
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from compiler.analysis.calls import CallGraph
from compiler.analysis.launches import Kernel, kernel_of, kinds_of, partner_of
from compiler.analysis.ordering.signals import is_half
from compiler.chip import Arch
from compiler.diagnostics import CompileError, Diagnostic, errors
from compiler.dialect.ir import Op
from compiler.pipeline.shared.scalars import lower_scalar_ops
from compiler.simulator.arguments import Argument, bind_arguments, launch_error
from compiler.simulator.machine.cores import Block, Core, Launch, Settings, Task
from compiler.simulator.machine.interpreter import Code
from compiler.simulator.machine.scheduling import run_to_end
from compiler.simulator.machine.tracing import check_names


class Outcome(NamedTuple):
    findings: list[Diagnostic]
    counts: Counter[str]  # of the executed ops, by name
    results: list[object]  # what the first core's function returned
    written: list[str]  # the parameters whose buffers were written
    skipped: list[Op]  # the ops that touch memory and never ran, in the functions that did


def with_partner(parts: Sequence[Op]) -> list[Op]:
    """Adds the function for the other kind of core that a lone one shares a queue with."""
    *_, module = parts[0].ancestors()
    partner = partner_of(parts[0], CallGraph(module)) if len(parts) == 1 else None
    return [*parts, partner] if partner else list(parts)


def has_flags_or_locks(parts: Sequence[Op]) -> bool:
    """Whether a kernel orders its own pipes. One that does not leaves that to the compiler."""
    *_, module = parts[0].ancestors()
    calls = CallGraph(module)
    return any(is_half(op) for part in with_partner(parts) for op in calls.ops_run_by(part))


def _check_one_for_each_kind(parts: Sequence[Op], calls: CallGraph) -> None:
    by_kind: dict[str, Op] = {}
    for part in parts:
        for kind in kinds_of(part, calls):
            first, second = by_kind.setdefault(kind, part).attr("sym_name"), part.attr("sym_name")
            if first != second:
                problem = f"`{first}` and `{second}` are both for the {kind} core, which runs one"
                raise launch_error(parts, problem)


def prepared(parts: Sequence[Op], arch: Arch) -> tuple[Kernel, CallGraph]:
    """The functions and cores that a launch starts, with only ops that can be run."""
    *_, module = parts[0].ancestors()
    lower_scalar_ops(module)
    calls = CallGraph(module)
    _check_one_for_each_kind(parts, calls)
    return kernel_of(parts, calls, arch), calls


def run_kernel(
    parts: Sequence[Op], arch: Arch, arguments: Sequence[Argument], settings: Settings
) -> Outcome:
    """`parts` is one function, or one for each kind of core. A fault raises `CompileError`."""
    (parts, cores), _ = prepared(parts, arch)
    if not isinstance(settings.blocks, Integral) or settings.blocks < 1:
        raise launch_error(parts, f"a launch needs 1 or more blocks, not {settings.blocks!r}")
    if settings.traced:
        check_names(settings.traced, parts[0])
    launch, code = Launch(arch, settings, [core.kind for core in cores]), Code(settings)
    results: list[object] = []

    def task(core: Core, is_first: bool) -> Task:
        returned = yield from code.function(core.op).call(core, values_for(core))
        if is_first:
            results.extend(returned)

    def tasks() -> Iterator[tuple[Core, Task]]:
        for index in range(settings.blocks):
            block = Block(launch, index)
            for position, each in enumerate(cores):
                core = Core(block, each.kind, each.subblock, each.function)
                yield core, task(core, is_first=index == position == 0)

    def findings_so_far(*, has_ended: bool) -> list[Diagnostic]:
        observed = settings.observer.findings(has_ended) if settings.observer else []
        return [*launch.findings.values(), *observed]

    with np.errstate(all="ignore"):  # the chip overflows silently
        values_for = bind_arguments(parts, arguments, launch)
        try:
            run_to_end(settings.stepper.attended(tasks()) if settings.stepper else tasks())
        except CompileError as fault:  # what went wrong before it is often its cause
            raise CompileError([*fault.diagnostics, *findings_so_far(has_ended=False)]) from None
    written = [buffer.name for buffer in launch.buffers if buffer.is_touched]
    findings = findings_so_far(has_ended=True)
    if errors(findings):
        raise CompileError(findings)
    return Outcome(findings, code.counts(), results, written, code.skipped())
