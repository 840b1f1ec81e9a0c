"""Runs a core with the arguments of one real launch, where `paths.py` chooses and varies them.

Integers that the kernel loads from its arguments have their real values. Only those that it would
have to compute from data are still chosen, and show in the trace's `steering` if they matter.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from xdsl.ir import SSAValue

from compiler.analysis.execution.executor import Action, Executor, Guide, Run
from compiler.analysis.execution.inputs import USUAL_VALUE, Input
from compiler.analysis.execution.traces import Instance, Known, Step
from compiler.analysis.launches import Core
from compiler.chip import CoreKind, Space
from compiler.dialect.attributes import wrapped
from compiler.dialect.fields import scalar_type
from compiler.dialect.interfaces.reaches import MarksPrefix
from compiler.dialect.ir import Op, Value
from compiler.dialect.routines import Transfers
from compiler.dialect.tile.runtime import LaunchQuery

# For a loop and its number of trips: those to run, each with the number that it stands for.
Sampler = Callable[[Op, int], dict[int, float]]
# Gives so many bytes of a buffer from an offset on, or fewer where it ends.
Reader = Callable[[int, int], bytes]
_MOST_WHILE_TRIPS = 10_000
_LOOK_BACK = 256  # events, for the load that filled a tile


@dataclass(frozen=True)
class Inputs:
    """What a launch gives to the parameters of its functions."""

    numbers: Mapping[Value, int] = field(default_factory=dict)
    contents: Mapping[Value, Reader] = field(default_factory=dict)  # of pointers
    blocks: int = 1


class RecordingExecutor(Executor):
    """Also makes a step of each op that only computes registers, if it takes a pipe's time."""

    def _decode(self, op: Op) -> Action | None:
        action = super()._decode(op)
        if op.spec.is_pure and op.spec.pipe and (not action or op.spec.has_fact(MarksPrefix)):
            return partial(_record, instance=Instance(op, ()), action=action)
        return action


def _record(run: Run, instance: Instance, action: Action | None) -> None:
    run.trace.events.append(Step(instance, run.point))
    if action:
        action(run)


class ConcreteRun(Run):
    """`weights` says, from the index of an event on, how many executions each stands for."""

    def __init__(
        self, executor: Executor, core: Core, inputs: Inputs, guide: Guide, sampler: Sampler
    ) -> None:
        super().__init__(executor, core, {}, guide)
        self.weights: dict[int, float] = {}
        self.weight: float = 1
        self.uneven: dict[Op, None] = {}  # shortened loops whose inner trips differ in length
        self._trip_lengths: dict[Op, int] = {}
        self._inputs, self._sampler = inputs, sampler
        self._samples: dict[Op, dict[int, float]] = {}

    def _take_arguments(self, parameters: Sequence[Value]) -> None:
        super()._take_arguments(parameters)
        for parameter in self._core.function.body.args:
            if parameter in self._inputs.numbers:
                self._values[parameter] = self._inputs.numbers[parameter]

    def _answer(self, value: Value, query: LaunchQuery) -> int:
        core = self._core
        return {
            LaunchQuery.BLOCK_INDEX: core.block,
            LaunchQuery.BLOCK_COUNT: self._inputs.blocks,
            LaunchQuery.SUBBLOCK_INDEX: core.subblock,
            LaunchQuery.SUBBLOCK_COUNT: 1 + (core.is_paired and core.kind is CoreKind.VECTOR),
        }[query]

    def _input(self, value: Value, input: Input, usual: int = USUAL_VALUE) -> int:
        match input.key:
            case (SSAValue() as root, int(start)) if root in self._inputs.contents and start >= 0:
                type = scalar_type(value)
                if data := self._inputs.contents[root](int(start), max(type.bytes, 1)):
                    return wrapped(int.from_bytes(data, "little"), type)
        return super()._input(value, input, usual)

    def _source_of(self, instance: Instance) -> Input:
        return self._loaded_element(instance) or super()._source_of(instance)

    def _loaded_element(self, instance: Instance) -> Input | None:
        """The place in global memory of an element that is read from a tile just as it came."""
        read = next((use for use in instance.uses if use.tile and use.region), None)
        if not read or not read.region:
            return None
        for event in islice(reversed(self.trace.events), _LOOK_BACK):
            for use in event.instance.uses if isinstance(event, Step) else ():
                is_written = use.effect.writes and use.region
                if is_written and use.region and use.region.shared_byte(read.region) is not None:
                    assert isinstance(event, Step)
                    return _place_in_window(event.instance, read.region.start)
        return None

    def _sampled_trips(self, loop: Op, total: int) -> Sequence[int]:
        self._samples[loop] = self._sampler(loop, total)
        self._trip_lengths.pop(loop, None)
        return list(self._samples[loop])

    def _while_trips(self) -> int:
        return _MOST_WHILE_TRIPS

    def _iterate(
        self, loop: Op, number: int, bounds: Sequence[int], carried: Sequence[Known]
    ) -> list[Known]:
        outer, events, sample = self.weight, self.trace.events, self._samples[loop]
        start = len(events)
        self.weights[start] = self.weight = outer * sample[number]
        following = super()._iterate(loop, number, bounds, carried)
        self.weights[len(events)] = self.weight = outer
        last, length = next(reversed(sample.keys())), len(events) - start
        is_inner = len(sample) <= last and 0 < number < last
        if is_inner and self._trip_lengths.setdefault(loop, length) != length:
            self.uneven[loop] = None
        return following

    def _leave_out(
        self,
        loop: Op,
        trips: range,
        bounds: Sequence[int],
        before: Sequence[Known],
        carried: Sequence[Known],
    ) -> list[Known]:
        """A carried value that does not move steadily is taken to come round again."""
        advanced = self._advanced(loop, before, carried, trips.stop - trips.start)
        return [
            now if later is None else later for now, later in zip(carried, advanced, strict=True)
        ]


def _place_in_window(load: Instance, address: int) -> Input | None:
    """Where the element at this address of a tile came from, if the op loaded that tile."""
    transfer = load.op.spec.fact(Transfers)
    tile = load.tile(transfer.tile) if transfer else None
    window = next((u.buffer for u in load.uses if u.buffer and u.buffer.space is Space.GM), None)
    if not tile or not tile.frame or not window or tile.start is None or window.start is None:
        return None
    index = (address - tile.start) // tile.element_bytes
    place = [
        index // step % size
        for step, size in zip(tile.frame.strides, tile.frame.shape, strict=True)
    ]
    steps = (0, 0, *window.strides)[-2:]
    if None in steps or any(size != 1 for size in window.shape[:-2]):
        return None
    offset = sum(at * (step or 0) for at, step in zip(place, steps, strict=True))
    return Input((window.root, window.start + offset * window.element_bytes))
