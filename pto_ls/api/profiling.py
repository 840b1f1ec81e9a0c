"""The call `profile`: an estimate of where the cycles of a launch go."""

from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING

from compiler import diagnostics
from compiler.pipeline.options import Backend, Sync
from compiler.rounding import ceil_div
from pto_ls.api.calls import Source, parse
from pto_ls.api.findings import CompileError, refusal, refusing
from pto_ls.api.program import Kernel, Program

if TYPE_CHECKING:
    from compiler.frontend.document import Document
    from compiler.pipeline.manager import Observer
    from compiler.profiler.launch import Argument
    from compiler.simulator.tensors import Tensor
    from pto_ls.analysis.profile.advice import Advice
    from pto_ls.analysis.profile.report import Report
    from pto_ls.api.arguments import Arguments, Given


def profile(
    program: Source,
    kernel: str | None = None,
    *arguments: "Given",
    blocks: int | None = None,
    seed: int = 0,
    sync: Sync | None = None,
    backend: Backend | None = None,
    named: "Mapping[str, Given] | None" = None,
) -> "Report":
    """What `pto-ls profile` finds. Arguments are as for `run`, and those left out are chosen.

    Without `sync`, a kernel that has no flags or locks gets those that the compiler would insert.
    """
    from pto_ls.api.arguments import choose_arguments

    parsed = parse(program)
    chosen = parsed.kernel(kernel)
    with refusing(parsed.document):
        launch = choose_arguments(chosen, arguments, named, seed=seed, blocks=blocks)
    return profile_launch(parsed, chosen, launch, sync, backend)


def profile_launch(
    program: Program,
    kernel: Kernel,
    arguments: "Arguments",
    sync: Sync | None = None,
    backend: Backend | None = None,
    observers: "Sequence[Observer]" = (),
) -> "Report":
    """The report works its advice out when that is first asked for."""
    from compiler.pipeline.backends import backend_of
    from compiler.pipeline.manager import Compilation
    from compiler.pipeline.options import Options
    from compiler.profiler.launch import Launch, profile_kernel
    from compiler.simulator.launch import has_flags_or_locks
    from pto_ls.analysis.profile.report import Report

    mode = sync or ("manual" if has_flags_or_locks(kernel.parts) else "insert")
    name = "+".join(dict.fromkeys(part.string("sym_name") for part in kernel.parts))
    given = integers_and_contents(arguments)

    def launch_of(program: Program, kernel: Kernel) -> Launch:
        if not kernel.is_compiled:
            kernel = program.synchronised(
                kernel, mode, backend, checks_library=False, observers=observers
            )
        chosen = backend_of(kernel.parts[0], Compilation(Options(backend=backend), kernel.arch))
        return Launch(kernel.parts, kernel.arch, given, arguments.blocks, chosen)

    def relaunch(document: "Document") -> Launch:
        changed = Program(document, program.arch, program.path)
        return launch_of(changed, changed.kernel(name))

    def advise() -> "list[Advice]":
        from pto_ls.analysis.profile.advice import advice_from
        from pto_ls.analysis.profile.advice.bench import Bench

        options = program.options_for(kernel, mode, backend)
        return advice_from(Bench(program.document, options, launch, found, relaunch, observers))

    try:
        launch = launch_of(program, kernel)
        found = profile_kernel(*launch)
    except CompileError:
        raise
    except diagnostics.CompileError as error:
        raise refusal(program.document, error.diagnostics) from None
    return Report(found, program.document.text, advise)


def integers_and_contents(arguments: "Arguments") -> "list[Argument]":
    """The arguments as `compiler.profiler` takes them. It has no use for floats."""
    tensors = arguments.tensors
    return [
        partial(_bytes_of, tensors[name]) if name in tensors else _integer(value)
        for name, value in arguments.values.items()
    ]


def _integer(value: object) -> int | None:
    return int(value) if isinstance(value, Integral) else None


def _bytes_of(tensor: "Tensor", start: int, size: int) -> bytes:
    width = max(tensor.element.bytes, 1)
    elements = tensor.elements(range(start // width, ceil_div(start + size, width)))
    return elements.tobytes()[start % width :][:size]
