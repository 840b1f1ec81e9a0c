"""Runs all cores of a launch on several paths, by varying the inputs.

The inputs are varied, one at a time, until each branch has gone both ways and each loop has made 0,
1, 2 and more trips, where they can. The cost is linear in the size of the kernel.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from compiler.analysis.buffers import Buffer
from compiler.analysis.execution.executor import Executor, Guide, OutOfStepsError, Run
from compiler.analysis.execution.inputs import Choice
from compiler.analysis.execution.traces import Known, Step, Trace
from compiler.analysis.launches import Core, Kernel, answered_by, queries_of
from compiler.analysis.value_flow import counted_loops_in
from compiler.dialect.interfaces.flow import CountedLoop, Select
from compiler.dialect.interfaces.integers import is_integer
from compiler.dialect.ir import Op, Value, producer
from compiler.dialect.tile.runtime import LaunchQuery
from compiler.integers.machine import trip_count

_MOST_PATHS = 13
_STEPS_PER_OP, _LEAST_STEPS = 30, 10_000
_LEAST_REPEATS, _MOST_REPEATS = 18, 216  # of one op on one path
_SKIMMING_STEPS = 20_000
_MANY = 3  # trips
_TRIED = (0, 1, 2, 3, 4, 1024, 65536)
_SENTINEL = -1  # in a table in memory, it marks an entry that is not there
_LARGEST_SLICE = 200  # of the values that are computed again for each number tried
Goal = tuple[Op, int]  # an op that decides, and one way that it can go


class Path(NamedTuple):
    choice: Choice
    traces: list[Trace]  # one for each core


class Paths:
    """The paths of a launch. The first is the one with the usual inputs."""

    def __init__(self, executor: Executor, kernel: Kernel) -> None:
        self._executor, self.kernel = executor, kernel
        self._queries = {f: queries_of(f, executor.calls) for f in kernel.functions}
        size = max(len(executor.calls.ops_run_by(function)) for function in kernel.functions)
        self._repeats = min(max(_LEAST_STEPS // size, _LEAST_REPEATS), _MOST_REPEATS)
        self._budget = (_LEAST_STEPS + _STEPS_PER_OP * size) * len(kernel.cores)
        self._steps, self._skimming_steps = self._budget, _SKIMMING_STEPS
        self._seen: set[Goal] = set()
        self._searched: set[Op] = set()
        self._plans: dict[Goal, Choice] = {}

    @cached_property
    def usual(self) -> Path:
        return Path({}, list(self._traces({})))

    @cached_property
    def of_one_block(self) -> list[Path]:
        return list(self._explore())

    def _explore(self) -> Iterator[Path]:
        yield self.usual
        for _ in range(_MOST_PATHS - 1):
            goals = [goal for goal in self._plans if goal not in self._seen]
            if not goals or self._steps < 0:
                return
            # Of equally promising paths, the deepest comes first.
            choice = self._plans.pop(max(reversed(goals), key=_promise))
            yield Path(choice, list(self._traces(choice)))

    @cached_property
    def of_two_blocks(self) -> list[Path]:
        """The same with the cores of the next block, if the kernel can tell blocks apart."""
        paths = self.of_one_block
        if not any(LaunchQuery.BLOCK_INDEX in asked for asked in self._queries.values()):
            return paths
        self._steps, self._skimming_steps = self._budget, _SKIMMING_STEPS
        return [self._with_next_block(path) for path in paths]

    def _with_next_block(self, path: Path) -> Path:
        """Generators also ask for the block's number in kernels that they launch only once."""
        if LaunchQuery.BLOCK_INDEX in path.choice:  # that may be the last
            return path
        following = list(self._traces(path.choice, block=1))
        is_launched = not any(map(self._is_for_one_block, following))
        return Path(path.choice, [*path.traces, *following]) if is_launched else path

    def _is_for_one_block(self, trace: Trace) -> bool:
        """Whether this block leaves a tensor, or a loop deals its trips out among one block."""
        if trace.core.function in self._dealing_to_one_block:
            return True
        instances = {event.instance for event in trace.events if isinstance(event, Step)}
        suspects = (instance for instance in instances if _overhangs(instance.result))
        return any(_overhangs(instance.in_every_launch.result) for instance in suspects)

    @cached_property
    def _dealing_to_one_block(self) -> set[Op]:
        """The functions with a loop that starts at the block's number, and steps by one."""
        return {
            function
            for function in self.kernel.functions
            for lower, _, step in map(CountedLoop.bounds, counted_loops_in(function))
            if answered_by(lower) is LaunchQuery.BLOCK_INDEX
            and self._executor.integers.constant(step) == 1
        }

    def _traces(self, choice: Choice, block: int = 0) -> Iterator[Trace]:
        """Cores that cannot tell each other apart share their events."""
        alike: dict[Core, Trace] = {}
        for core in self.kernel.cores:
            asked = self._queries[core.function]
            subblock = core.subblock * (LaunchQuery.SUBBLOCK_INDEX in asked)
            if (model := replace(core, block=block, subblock=subblock)) not in alike:
                run = Run(self._executor, model, choice, self)
                alike[model] = run.run(self._repeats, self.kernel.parameters)
            yield replace(alike[model], core=replace(core, block=block))

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise OutOfStepsError

    def may_skim(self, steps: int) -> bool:
        is_affordable = steps <= self._skimming_steps
        self._skimming_steps -= steps * is_affordable
        return is_affordable

    def decided(self, op: Op, deciders: Sequence[Value], run: Run) -> None:
        """Records which way an op went, and looks for inputs that send it the other ways."""
        outcome = outcome_of([run.number(value) or 0 for value in deciders])
        self._seen.add((op, outcome))
        if op in self._searched:
            return
        self._searched.add(op)
        missing = ({0, _MANY} if len(deciders) == 1 else set(range(_MANY + 1))) - {outcome}
        for choice, numbers in variations(self._executor, self, deciders, run):
            if (found := outcome_of(numbers)) in missing:
                self._plans[op, found] = choice
                missing.remove(found)
                if not missing:
                    return


def variations(
    executor: Executor, guide: Guide, wanted: Sequence[Value], run: Run
) -> Iterator[tuple[Choice, list[int]]]:
    """Choices that differ in one input, each with what the wanted values then become."""
    ops, inputs = _slice(wanted, run.keys.keys())
    sizes = {abs(run.number(op.result) or 0) for op in ops if not op.operands}
    near = {n for size in sizes for n in (size - 1, size, size + 1, 2 * size, 3 * size)}
    for input in inputs:
        affected = _depending_on(input, ops)
        used = (operand for op in affected for operand in op.operands)
        trial = {value: run.number(value) for value in (*wanted, *used)}
        low, high = executor.integers.range(input)
        tried = sorted(n for n in near.union(_TRIED) if max(low, 0) <= n <= high)
        is_loaded = isinstance(run.keys[input], tuple) and len(wanted) == 1 and low < 0
        for number in [*tried, _SENTINEL] if is_loaded else tried:
            guide.spend(len(affected))
            trial[input] = number
            for op in affected:
                trial[op.result] = executor.evaluate(op, [trial[v] for v in op.operands])
            numbers = [n for value in wanted if (n := trial[value]) is not None]
            if len(numbers) == len(wanted):
                yield {**run.choice, run.keys[input]: number}, numbers


def _overhangs(window: Known) -> bool:
    """Whether it starts beyond the end of its tensor."""
    if not isinstance(window, Buffer) or window.frame or not window.parent:
        return False
    axes = zip(window.offsets, window.parent.shape, strict=False)
    return any(offset is not None and size is not None and offset >= size for offset, size in axes)


def outcome_of(numbers: Sequence[int]) -> int:
    """Which way a condition, or the bounds of a loop, make an op go."""
    return (
        _MANY * bool(numbers[0])
        if len(numbers) == 1
        else min(trip_count(*map(int, numbers)), _MANY)
    )


def _promise(goal: Goal) -> int:
    """A path that runs the most is the likeliest to show a fault, then one that runs nothing."""
    _, outcome = goal
    return {_MANY: 2, 0: 1}.get(outcome, 0)


def _slice(wanted: Sequence[Value], given: Set[Value]) -> tuple[list[Op], list[Value]]:
    """The ops that compute these integers, each after those that it uses, and their inputs."""
    ops: list[Op] = []
    inputs: list[Value] = []
    seen: set[Value] = set()

    def visit(value: Value) -> None:
        if value in seen or len(seen) > _LARGEST_SLICE or not is_integer(value.type):
            return
        seen.add(value)
        if value in given:
            inputs.append(value)
        elif (
            (op := producer(value))
            and len(op.results) == 1
            and (op.integer() or isinstance(op.spec.flow, Select))
        ):
            for operand in op.operands:
                visit(operand)
            ops.append(op)

    for value in wanted:
        visit(value)
    return ops, inputs


def _depending_on(input: Value, ops: Sequence[Op]) -> list[Op]:
    changed, found = {input}, []
    for op in ops:
        if not changed.isdisjoint(op.operands):
            changed.add(op.result)
            found.append(op)
    return found
