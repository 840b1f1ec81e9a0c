"""`debug`: a launch that can be stopped, stepped and looked at."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from compiler.diagnostics import CompileError
from compiler.pipeline.options import Backend, Sync
from pto_ls.analysis.text.lines import Lines
from pto_ls.api.calls import Source, launch, parse
from pto_ls.api.findings import Findings, refusal
from pto_ls.api.program import Kernel, Program
from pto_ls.flags import UsageError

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
    from compiler.simulator.machine import STEP_LIMIT, Settings
    from pto_ls.api.arguments import choose_arguments

    parsed = parse(program)
    chosen = parsed.kernel(kernel)
    try:
        given = choose_arguments(chosen, arguments, named, seed=seed, blocks=blocks)
    except UsageError as error:
        raise ValueError(str(error)) from None
    except CompileError as error:
        raise refusal(parsed.document, error.diagnostics) from None
    if sync != "manual":
        chosen = parsed.synchronised(chosen, sync, backend)
    limit = STEP_LIMIT if step_limit is None else step_limit
    settings = Settings(
        given.blocks, limit, output=lambda text: print(text, end=""), backend=backend
    )
    return debug_launch(parsed, chosen, given, settings, races)


def debug_launch(
    program: Program,
    kernel: Kernel,
    arguments: "Arguments",
    settings: "Settings",
    races: bool | None = None,
) -> "Debugger[Findings]":
    from compiler.simulator.debugging.debugger import Debugger
    from compiler.simulator.debugging.source import SourceMap

    lines = Lines(program.document.text)
    return Debugger(
        SourceMap(kernel.part, lambda offset: lines.position(offset)[0] + 1),
        lambda stepper: launch(
            program, kernel, arguments, replace(settings, stepper=stepper), races
        ),
    )
