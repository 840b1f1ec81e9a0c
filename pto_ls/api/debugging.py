"""`debug`: a launch that can be stopped, stepped and looked at."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from compiler.pipeline.options import Backend, Sync
from pto_ls.analysis.text.lines import Lines
from pto_ls.api.calls import Source, launch, prepared_launch
from pto_ls.api.findings import Findings
from pto_ls.api.program import Kernel, Program

if TYPE_CHECKING:
    from compiler.simulator.debugging.debugger import Debugger
    from compiler.simulator.machine import Settings
    from pto_ls.api.arguments import Arguments, Given


def debug(
    program: Source,
    kernel: str | None = None,
    *arguments: "Given",
    named: "Mapping[str, Given] | None" = None,
    seed: int = 0,
    blocks: int | None = None,
    step_limit: int | None = None,
    races: bool | None = None,
    sync: Sync = "manual",
    backend: Backend | None = None,
) -> "Debugger[Findings]":
    """A launch that is held before its first op. Close it, or use it in a `with`.

    The arguments that are left out are chosen, as `pto-ls run` does. The rest is as for `run`.
    """
    parsed, chosen, complete, settings = prepared_launch(
        program, kernel, arguments, named, seed, blocks, step_limit, sync, backend
    )
    return debug_launch(parsed, chosen, complete, settings, races)


def debug_launch(
    program: Program,
    kernel: Kernel,
    arguments: "Arguments",
    settings: "Settings",
    races: bool | None = None,
) -> "Debugger[Findings]":
    from compiler.simulator.debugging.debugger import Debugger
    from compiler.simulator.debugging.source import SourceMap
    from pto_ls.api.provenance import Rerun

    lines, tensors = Lines(program.document.text), arguments.tensors.values()
    non_finite = cache(Rerun(program, kernel, arguments, settings).non_finite)
    return Debugger(
        SourceMap(kernel.part, lambda offset: lines.position(offset)[0] + 1),
        lambda stepper: launch(
            program, kernel, arguments, replace(settings, stepper=stepper), races
        ),
        lambda: non_finite() if any(tensor.has_non_finite for tensor in tensors) else None,
    )
