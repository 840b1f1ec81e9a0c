"""Starts a kernel: finds it, binds its arguments, and runs it on every core of every block."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from compiler.chip import Arch
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op, functions
from compiler.simulator.arguments import bind_arguments
from compiler.simulator.decoding import Code
from compiler.simulator.machine import CUBE, VECTOR, Block, Core, Launch, Settings, Task
from compiler.simulator.scheduling import run_to_end


class Outcome(NamedTuple):
    findings: list[Diagnostic]
    counts: Counter[str]  # of the executed ops, by name
    results: list[Any]  # what the first core's function returned


def kernels(module: Op) -> dict[str, list[Op]]:
    """The functions by name. The cube and vector halves of a kernel may share one."""
    found: dict[str, list[Op]] = {}
    for function in functions(module):
        found.setdefault(function.attr("sym_name"), []).append(function)
    return found


def core_kind(function: Op) -> str | None:
    kind: str | None = function.inherited("pto.kernel_kind")
    return kind


def _kinds_needed(function: Op, known: dict[str, list[Op]], seen: set[Op]) -> set[str]:
    """The kinds of core that a function, or one that it calls, has code for."""
    if kind := core_kind(function):
        return {kind}
    seen.add(function)
    kinds = set()
    for op in function.nested("pto.section.cube", "pto.section.vector", "func.call"):
        if op.name != "func.call":
            kinds.add(op.name.removeprefix("pto.section."))
        for callee in known.get(op.attr("callee"), ()):
            kinds |= set() if callee in seen else _kinds_needed(callee, known, seen)
    return kinds


def _cores(parts: Sequence[Op], module: Op) -> list[tuple[str, int, Op]]:
    """The kind, number and function of each core of a block."""
    known, by_kind = kernels(module), {}
    for part in reversed(parts):
        by_kind |= dict.fromkeys(_kinds_needed(part, known, set()) or [VECTOR], part)
    if len(by_kind) == 1:
        return [(kind, 0, part) for kind, part in by_kind.items()]
    return [(CUBE, 0, by_kind[CUBE]), (VECTOR, 0, by_kind[VECTOR]), (VECTOR, 1, by_kind[VECTOR])]


def run_kernel(
    module: Op, parts: Sequence[Op], arch: Arch, arguments: Sequence[Any], settings: Settings
) -> Outcome:
    """`parts` is one function, or one for each kind of core. A fault raises `CompileError`."""
    cores = _cores(parts, module)
    launch, code = Launch(arch, settings, [kind for kind, _, _ in cores]), Code(settings)
    values = bind_arguments(parts, arguments, launch)
    results: dict[tuple[int, int], list[Any]] = {}

    def task(core: Core, position: int) -> Task:
        function = code.function(core.op)
        taken = values[: len(core.op.body.args)]
        results[core.block.index, position] = yield from function.call(core, taken)

    def tasks() -> Iterator[tuple[Core, Task]]:
        for index in range(settings.blocks):
            block = Block(launch, index)
            for position, (kind, subblock, function) in enumerate(cores):
                core = Core(block, kind, subblock, function)
                yield core, task(core, position)

    with np.errstate(all="ignore"):
        run_to_end(tasks())
    return Outcome(list(launch.findings.values()), code.counts(), results[0, 0])
