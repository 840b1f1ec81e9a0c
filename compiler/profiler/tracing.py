"""Runs the cores of one block, with as many trips of each loop as a budget allows.

A first run takes one trip of each loop, which tells how long the whole would be, and which loops
are irregular: their counters decide a branch or another loop's bounds. A kernel that is too long
is then run with a sample of each loop's trips, spread more widely in the irregular ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from compiler.analysis.execution.concrete import ConcreteRun, Inputs, RecordingExecutor
from compiler.analysis.execution.executor import OutOfStepsError, Run
from compiler.analysis.execution.sampling import Sampling
from compiler.analysis.execution.traces import Event
from compiler.analysis.launches import Core, Kernel
from compiler.dialect.ir import Op, Value
from compiler.profiler.registers import is_register_loop

_WHOLE_STEPS = 15_000
_WHOLE_STEPS_IF_HARD = 60_000  # to sample: trips differ, or cores must stay in step
_MOST_STEPS = 150_000
_REGULAR, _IRREGULAR = Sampling(2, 4), Sampling(2, 4, windows=4)
_NESTED_DEEPLY = Sampling(1, 2)
_OPS_TO_SETTLE = 128  # of a loop on registers, until the vector unit is in a steady state


class Detail(Enum):
    WHOLE = auto()
    SAMPLED = auto()
    SPARSE = auto()
    FIRST_TRIPS = auto()


class BlockTrace(NamedTuple):
    runs: Sequence[ConcreteRun]  # one for each core
    detail: Detail
    steps: float  # that it would take to run all trips

    @property
    def is_finished(self) -> bool:
        return all(run.trace.is_finished for run in self.runs)


class Tracer:
    """The executor's guide."""

    def __init__(self, executor: RecordingExecutor, kernel: Kernel, inputs: Inputs) -> None:
        self._executor, self._kernel, self._inputs = executor, kernel, inputs
        self._irregular: set[Op] = set()
        self._decided: set[Op] = set()
        self._on_registers: dict[Op, Sampling | None] = {}
        self._detail, self._is_shortened = Detail.WHOLE, False
        self._run: ConcreteRun | None = None
        self._steps_left, self._steps = 0, 0.0

    def slowest(self, blocks: Sequence[int]) -> BlockTrace:
        """The trace of the one among these blocks that has most to do."""
        sketches = (self._trace(block, Detail.FIRST_TRIPS) for block in blocks)
        sketch = max(sketches, key=lambda each: each.steps)
        if sketch.detail is Detail.WHOLE:
            return sketch
        block = sketch.runs[0].trace.core.block
        has_signals = len(self._kernel.cores) > 1 and self._executor.skeleton.holders
        is_short = sketch.steps <= (_WHOLE_STEPS_IF_HARD if has_signals else _WHOLE_STEPS)
        for detail in [Detail.WHOLE] * is_short + [Detail.SAMPLED, Detail.SPARSE]:
            if not (found := self._trace(block, detail)).is_finished:
                continue
            is_uneven = any(run.uneven for run in found.runs)
            if is_uneven and not is_short and found.steps <= _WHOLE_STEPS_IF_HARD:
                whole = self._trace(block, Detail.WHOLE)
                return whole if whole.is_finished else found
            return found
        return sketch

    def _trace(self, block: int, detail: Detail) -> BlockTrace:
        self._detail, self._is_shortened = detail, False
        self._steps_left, self._steps = _MOST_STEPS, 0
        runs = [self._run_core(replace(core, block=block)) for core in self._kernel.cores]
        return BlockTrace(runs, detail if self._is_shortened else Detail.WHOLE, self._steps)

    def _run_core(self, core: Core) -> ConcreteRun:
        self._run = ConcreteRun(self._executor, core, self._inputs, self, self._sample)
        self._run.run(1, self._kernel.parameters)
        return self._run

    def _sample(self, loop: Op, total: int) -> dict[int, float]:
        if loop not in self._on_registers:
            trips = max(_OPS_TO_SETTLE // len(loop.nested()), 2) if is_register_loop(loop) else 0
            self._on_registers[loop] = Sampling(trips, trips) if trips else None
        if sampling := self._on_registers[loop]:
            return sampling.weights(total)
        match self._detail:
            case Detail.WHOLE if total > self._steps_left:
                raise OutOfStepsError
            case Detail.WHOLE:
                return dict.fromkeys(range(total), 1)
            case Detail.FIRST_TRIPS:
                weights: dict[int, float] = {0: total} if total else {}
            case Detail.SPARSE:
                weights = _NESTED_DEEPLY.weights(total)
            case Detail.SAMPLED:
                weights = (_IRREGULAR if loop in self._irregular else _REGULAR).weights(total)
        self._is_shortened |= len(weights) < total
        return weights

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        self._steps += steps * (self._run.weight if self._run else 1)
        if self._steps_left < 0:
            raise OutOfStepsError

    def may_skim(self, steps: int) -> bool:
        return False

    def decided(self, op: Op, deciders: Sequence[Value], run: Run) -> None:
        if op not in self._decided:
            self._decided.add(op)
            self._irregular |= (
                run.point._replace(assumptions=()).assuming(*deciders).doubtful_loops()
            )


def weighted(run: ConcreteRun) -> Iterator[tuple[Event, float]]:
    """The events of a run, each with the number of executions that it stands for."""
    weights, weight = run.weights, 1.0
    for index, event in enumerate(run.trace.events):
        yield event, (weight := weights.get(index, weight))
