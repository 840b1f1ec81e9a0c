"""The function that lints look at, with the analyses that they share."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from compiler.analysis.buffers import Buffer
from compiler.analysis.calls import CallGraph
from compiler.analysis.execution.contents import Contents, PossibleWrites
from compiler.analysis.execution.executor import Executor, SlicingExecutor
from compiler.analysis.execution.paths import Path, Paths
from compiler.analysis.execution.skeleton import OpTest
from compiler.analysis.execution.traces import Step, Trace, Use
from compiler.analysis.integers import Integers
from compiler.analysis.launches import Kernel, kernel_of
from compiler.analysis.ordering.check import LaunchFaults
from compiler.analysis.ordering.faults import Race
from compiler.analysis.ordering.gaps import Gaps
from compiler.analysis.ordering.signals import drained_by, is_half
from compiler.chip import Arch
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import ViewType
from compiler.pipeline.options import Backend, Options
from compiler.pipeline.shared.queues.ends import Reservations, queues_of
from compiler.pipeline.sync.reasons import Inserted


@dataclass
class ModuleContext:
    """What the functions of one module share."""

    module: Op
    arch: Arch
    _kernels: dict[Op, Kernel] = field(default_factory=dict)
    _paths: dict[Op, Paths] = field(default_factory=dict)
    _slicers: dict[OpTest, Executor] = field(default_factory=dict)
    _faults: dict[Paths, LaunchFaults] = field(default_factory=dict)

    @cached_property
    def calls(self) -> CallGraph:
        return CallGraph(self.module)

    @cached_property
    def gaps(self) -> Gaps:
        return Gaps(self.calls, self.arch)

    @cached_property
    def executor(self) -> Executor:
        return Executor(self.calls, self.arch)

    @cached_property
    def possible_writes(self) -> PossibleWrites:
        return PossibleWrites(self.arch)

    @cached_property
    def queue_ends(self) -> dict[Op, list[Op]]:
        """For each end of a queue, all the ends of that queue."""
        queues = queues_of(self.module, Reservations(self.module))
        return {end: ends for ends in queues for end in ends}

    def kernel_of(self, function: Op) -> Kernel:
        if function not in self._kernels:
            self._kernels[function] = kernel_of([function], self.calls, self.arch)
        return self._kernels[function]

    def launch_of(self, function: Op) -> Paths:
        """The launch of the kernel that the function is, or is one half of."""
        if function not in self._paths:
            kernel = self.kernel_of(function)
            paths = Paths(self.executor, kernel)
            self._paths.update((part, paths) for part in kernel.functions)
        return self._paths[function]

    def paths_of(self, function: Op) -> list[Path]:
        return self.launch_of(function).of_one_block

    def sliced_paths_of(self, function: Op, is_wanted: OpTest) -> list[Path]:
        """Paths with the steps of the wanted ops, and of few others."""
        if is_wanted not in self._slicers:
            self._slicers[is_wanted] = SlicingExecutor(self.calls, self.arch, is_wanted)
        return Paths(self._slicers[is_wanted], self.kernel_of(function)).of_one_block

    def faults_of(self, function: Op, has_signals: bool = True) -> LaunchFaults:
        if (paths := self.launch_of(function)) not in self._faults:
            self._faults[paths] = LaunchFaults(
                paths.of_two_blocks, self.executor, self.gaps, self.queue_ends, has_signals
            )
        return self._faults[paths]


@dataclass
class LintContext:
    function: Op
    shared: ModuleContext
    options: Options
    backend: Backend
    earlier: Sequence[Diagnostic] = ()  # what the passes before this stage have found

    @property
    def arch(self) -> Arch:
        return self.shared.arch

    @property
    def integers(self) -> Integers[Value]:
        return self.shared.executor.integers

    @property
    def is_called(self) -> bool:
        return self.function in self.shared.calls.called

    @property
    def ops(self) -> list[Op]:
        return self.shared.calls.ops[self.function]

    @cached_property
    def flags_and_locks(self) -> list[Op]:
        return list(filter(is_half, self.shared.calls.ops_run_by(self.function)))

    @property
    def is_unsynchronised(self) -> bool:
        return self.options.sync == "manual" and not self.flags_and_locks

    @cached_property
    def has_own_signals(self) -> bool:
        """Whether anything but the compiler's own flags is left to order its pipes or cores."""
        calls, kernel = self.shared.calls, self.shared.kernel_of(self.function)
        signals = (op for part in kernel.functions for op in calls.ops_run_by(part) if op.spec.sync)
        return (
            self.options.sync == "manual"
            or len(kernel.cores) > 1
            or any(not isinstance(op.origin, Inserted) and not drained_by(op) for op in signals)
        )

    @cached_property
    def traces(self) -> list[Trace]:
        """Of the cores that run the function, on all paths. No two have the same events."""
        return self._own_traces(self.shared.paths_of(self.function))

    def _own_traces(self, paths: Iterable[Path]) -> list[Trace]:
        traces = (trace for path in paths for trace in path.traces)
        own = (trace for trace in traces if trace.core.function is self.function)
        return list({id(trace.events): trace for trace in own}.values())

    @cached_property
    def steps(self) -> list[Step]:
        """One for each distinct execution of an op, with only what holds in every launch."""
        return _distinct_steps(self.traces, _does_more_than_describe)

    @cached_property
    def accesses(self) -> list[Step]:
        """The steps that read or write memory."""
        return [step for step in self.steps if step.instance.effects]

    def steps_of(self, is_wanted: OpTest) -> list[Step]:
        """The steps of some ops. After the passes, this spares most kernels a second whole run."""
        if not any(map(is_wanted, self.shared.calls.ops_run_by(self.function))):
            return []
        if self.has_own_signals:  # judging those takes a whole run anyway
            return _distinct_steps(self.traces, is_wanted)
        paths = self.shared.sliced_paths_of(self.function, is_wanted)
        return _distinct_steps(self._own_traces(paths), is_wanted)

    @cached_property
    def tile_uses(self) -> list[tuple[Step, Use, Buffer[int]]]:
        return [(step, u, u.tile) for step in self.accesses for u in step.instance.uses if u.tile]

    @cached_property
    def contents(self) -> list[Contents]:
        return [Contents(trace, self.shared.possible_writes) for trace in self.traces]

    @cached_property
    def races(self) -> list[Race]:
        if not self.has_own_signals:
            return []
        return self.shared.faults_of(self.function).races_in(self.function)


def _distinct_steps(traces: Iterable[Trace], is_wanted: OpTest) -> list[Step]:
    first: dict[Hashable, Step] = {}
    for trace in traces:
        for event in trace.events:
            if isinstance(event, Step):
                # A point with fewer assumptions may have a witness where an earlier one had none.
                instance, point = event
                first.setdefault((instance, point.calls, len(point.assumptions)), event)
    return [Step(each.in_every_launch, at) for each, at in first.values() if is_wanted(each.op)]


def _does_more_than_describe(op: Op) -> bool:
    """A view of global memory is judged where it is used, with the step that uses it."""
    return not (op.spec.is_pure and op.results and isinstance(op.result.type, ViewType))
