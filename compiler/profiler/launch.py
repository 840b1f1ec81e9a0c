"""Profiles one launch of a kernel that the shared passes have placed and synchronised."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compiler.analysis.calls import CallGraph
from compiler.analysis.execution.concrete import Inputs, Reader, RecordingExecutor
from compiler.analysis.execution.traces import spelled
from compiler.analysis.launches import Kernel, given_parameters, kernel_of, queries_of
from compiler.chip import Arch, CoreKind
from compiler.diagnostics import CompileError, errors
from compiler.dialect.attributes import wrapped
from compiler.dialect.fields import scalar_type
from compiler.dialect.interfaces.integers import is_integer
from compiler.dialect.ir import Op, Value, arguments_of, functions, owner
from compiler.dialect.tile.runtime import LaunchQuery
from compiler.pipeline.manager import Compilation
from compiler.pipeline.options import Backend, Options
from compiler.pipeline.shared.queues.ends import Reservations, queues_of
from compiler.pipeline.vpto import TO_REGISTERS
from compiler.profiler.pricing import Pricer
from compiler.profiler.results import Caveat, Profile
from compiler.profiler.schedule import Repricing, Schedule
from compiler.profiler.summary import critical_path, pipe_use, statement_costs
from compiler.profiler.tracing import BlockTrace, Detail, Tracer
from compiler.rounding import ceil_div

# An integer, what lies behind a pointer, or None for what is not known.
Argument = int | Reader | None


class Launch(NamedTuple):
    """What `profile_kernel` takes."""

    parts: Sequence[Op]
    arch: Arch
    arguments: Sequence[Argument]
    blocks: int
    backend: Backend


def profile_kernel(
    parts: Sequence[Op],
    arch: Arch,
    arguments: Sequence[Argument] = (),
    blocks: int = 1,
    backend: Backend = "emitc",
    *,
    repriced: Repricing | None = None,
) -> Profile:
    """`parts` is a function, or one for each kind of core. Their module is not changed.

    An integer that is not given, or that only data would tell, is taken to be 1. Where one of those
    steers the kernel, the profile has a caveat.
    """
    parts = _on_registers(parts, arch)
    *_, module = parts[0].ancestors()
    calls = CallGraph(module)
    kernel = kernel_of(parts, calls, arch)
    tracer = Tracer(RecordingExecutor(calls, arch), kernel, _inputs(kernel, arguments, blocks))
    differ = any(LaunchQuery.BLOCK_INDEX in queries_of(part, calls) for part in kernel.functions)
    trace = tracer.slowest(sorted({0, blocks - 1}) if differ else [0])

    is_vector_only = all(core.kind is CoreKind.VECTOR for core in kernel.cores)
    at_once = arch.timing.blocks * (2 if is_vector_only else 1)
    pricer = Pricer(arch, backend, cores=min(blocks, at_once))
    queue_ends = {end: ends for ends in queues_of(module, Reservations(module)) for end in ends}
    schedule = Schedule(trace.runs, pricer, queue_ends, repriced)

    pipes = [pipe_use(lane, spans) for lane, spans in schedule.spans.items()]
    path = critical_path(span for use in pipes for span in use.spans)
    return Profile(
        arch,
        blocks,
        waves=ceil_div(blocks, at_once),
        block_cycles=max([sum(step.cycles for step in path), *(use.busy for use in pipes)]),
        timeline_cycles=path[-1].span.done if path else 0,
        pipes=pipes,
        critical_path=path,
        statements=statement_costs(pipes, path, schedule.untimed),
        caveats=list(dict.fromkeys(_caveats(trace, schedule))),
        is_extrapolated=trace.detail is not Detail.WHOLE,
    )


def _on_registers(parts: Sequence[Op], arch: Arch) -> Sequence[Op]:
    """The functions, or if they have logical vectors their copies, in which those are registers."""
    *_, module = parts[0].ancestors()
    if not any(op.spec.level == "vmi" for op in module.nested()):
        return parts
    copy = module.clone()
    copies = dict(zip(functions(module), functions(copy), strict=True))
    compilation = Compilation(Options(arch.name, "level3", "vpto"), arch)
    try:
        compilation.run(TO_REGISTERS, copy)
    except CompileError as error:
        raise CompileError([*errors(compilation.diagnostics), *error.diagnostics]) from None
    return [copies[part] for part in parts]


def _inputs(kernel: Kernel, arguments: Sequence[Argument], blocks: int) -> Inputs:
    """With arguments to spare, the parameters that a runtime would fill in take them too."""
    numbers: dict[Value, int] = {}
    contents: dict[Value, Reader] = {}
    takes_all = len(arguments) > len(kernel.parameters)
    for function in kernel.functions:
        parameters = arguments_of(function.body) if takes_all else given_parameters(function)
        for parameter, argument in zip(parameters, arguments, strict=False):
            if callable(argument):
                contents[parameter] = argument
            elif argument is not None and is_integer(parameter.type):
                numbers[parameter] = wrapped(argument, scalar_type(parameter))
    return Inputs(numbers, contents, blocks)


def _caveats(trace: BlockTrace, schedule: Schedule) -> Iterator[Caveat]:
    if not trace.is_finished:
        yield Caveat("the kernel could not be followed to its end, so this is only its beginning")
    elif trace.detail is Detail.FIRST_TRIPS:
        yield Caveat(
            "the loops nest too deeply to sample, so each trip is taken to be as the first"
        )
    for run in trace.runs:
        for value, number in run.trace.steering.items():
            message = (
                f"{spelled(value)} steers the kernel but is not known; it is taken to be {number}"
            )
            yield Caveat(message, owner(value))
        for loop in run.uneven:
            yield Caveat(
                "the trips of this loop differ, so its sample may not stand for them", loop
            )
    for op in schedule.untimed:
        yield Caveat(f"the time of `{op.name}` is not known, and is left out", op)
    for op in schedule.unanswered:
        is_whole = trace.detail is Detail.WHOLE
        reason = "no core sends what this waits for" if is_whole else "the cores' samples differ"
        yield Caveat(f"{reason}, so some of its waiting is left out", op)
