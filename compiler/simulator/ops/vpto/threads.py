"""SIMT threads. Each is a fork of its core, and runs until it has to meet others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Any

import numpy as np

from compiler.chip import MOST_THREADS, WARP_LANES
from compiler.dialect.ir import Op
from compiler.dialect.types import I32
from compiler.simulator.faults import Fault
from compiler.simulator.machine.cores import VECTOR, Core, Slots, Task, Waiting
from compiler.simulator.machine.decoding import CORE, Action, Step, action, bind, controls, executes
from compiler.simulator.machine.interpreter import Function
from compiler.simulator.machine.scheduling import interleave
from compiler.simulator.numerics.arithmetic import REDUCTIONS
from compiler.simulator.numerics.elements import as_scalar, dtype_of


@dataclass
class _Warp:
    """Lanes that have diverged meet at different ops. Those at the earliest go on first."""

    running: int = 0  # lanes that have not ended, and are not at a barrier
    waiting: dict[int, tuple[int, Any]] = field(default_factory=dict)  # where, and with what
    met: dict[int, dict[int, Any]] = field(default_factory=dict)

    def settle(self) -> None:
        if self.waiting and len(self.waiting) == self.running:
            first = min(place for place, _ in self.waiting.values())
            group = {lane: value for lane, (at, value) in self.waiting.items() if at == first}
            for lane in group:
                del self.waiting[lane]
                self.met[lane] = group

    def leave(self) -> None:
        self.running -= 1
        self.settle()


@dataclass
class _Team:
    extents: Sequence[int]
    alive: int
    at_barrier: list[_Warp] = field(default_factory=list)
    barriers_passed: int = 0

    def settle(self) -> None:
        if len(self.at_barrier) == self.alive:
            for warp in self.at_barrier:
                warp.running += 1
            self.at_barrier, self.barriers_passed = [], self.barriers_passed + 1


@dataclass
class _Thread:
    team: _Team
    warp: _Warp
    number: int
    position: Sequence[int]

    @property
    def lane(self) -> int:
        return self.number % WARP_LANES

    def __str__(self) -> str:
        return f"thread {self.number}"


@dataclass
class _Launches:
    """What outlives a launch."""

    extents: Sequence[int] = (1, 1, 1)
    kept: dict[tuple[int, int], Any] = field(default_factory=dict)  # by thread and slot


def _launch(core: Core, extents: Sequence[int], work: Callable[[Core], Waiting[object]]) -> Task:
    count = prod(extents)
    if min(extents) < 0 or count > MOST_THREADS:
        shape = " x ".join(map(str, extents))
        raise Fault("invalid-value", f"this starts {shape} threads, but 0 to {MOST_THREADS} fit")
    team = _Team(extents, count)
    warps = [_Warp(min(count - first, WARP_LANES)) for first in range(0, count, WARP_LANES)]

    def run(thread: Core) -> Task:
        yield from work(thread)
        team.alive -= 1
        _thread(thread).warp.leave()
        team.settle()

    threads = []
    for number, (z, y, x) in enumerate(product(*map(range, reversed(extents)))):
        threads.append(core.fork(_Thread(team, warps[number // WARP_LANES], number, (x, y, z))))
    yield from interleave((thread, run(thread)) for thread in threads)


def call_threads(core: Core, callee: Function, arguments: Sequence[Any]) -> Task:
    """A plain call of a SIMT function starts as many threads as were last asked for."""
    return _launch(core, core.state(_Launches).extents, lambda one: callee.call(one, arguments))


@action("pto.store_vfsimt_info")
def _configure(core: Core, dim_x: int, dim_y: int, dim_z: int) -> None:
    core.state(_Launches).extents = dim_x, dim_y, dim_z


@controls("pto.simt_launch")
def _launch_function(op: Op, function: Function) -> Step:
    callee = function.code.callee(op, op.attr("callee"))

    def launch(core: Core, dim_x: int, dim_y: int, dim_z: int, args: list[Any]) -> Task:
        _configure(core, dim_x, dim_y, dim_z)
        yield from call_threads(core, callee, args)

    return bind(op, function, launch)


@controls("pto.section.simt")
def _section(op: Op, function: Function) -> Step:
    extents = [op.attr(f"dim{axis}") for axis in "XYZ"]

    def run(slots: Slots) -> Task:
        def work(thread: Core) -> Waiting[object]:
            own = list(slots)
            own[CORE], thread.frames[-1] = thread, thread.frames[-1]._replace(slots=own)
            return function.run_region(op.regions[0], own)

        return _launch(slots[CORE], extents, work)

    return run


def _thread(core: Core) -> _Thread:
    if not isinstance(core.thread, _Thread):
        raise Fault("invalid-launch", f"`{core.op.name}` runs outside any launch of SIMT threads")
    return core.thread


@action("pto.syncthreads")
def _barrier(core: Core) -> Task:
    team, warp = _thread(core).team, _thread(core).warp
    passed = team.barriers_passed
    team.at_barrier.append(warp)
    warp.leave()
    team.settle()
    yield from core.until(lambda: team.barriers_passed > passed, "the other threads")


@action("pto.threadfence", "pto.threadfence_block")
def _fence() -> None:
    """Every write is visible at once here."""


_QUERIES: dict[str, Callable[[Core], int]] = {
    "get_veccoreid": lambda core: (
        core.block.index * core.launch.kinds.count(VECTOR) + core.subblock
    ),
    "get_laneid": lambda core: _thread(core).lane,
    "get_lanemask_eq": lambda core: 1 << _thread(core).lane,
    "get_lanemask_lt": lambda core: (1 << _thread(core).lane) - 1,
    "get_lanemask_le": lambda core: (2 << _thread(core).lane) - 1,
    "get_lanemask_gt": lambda core: -2 << _thread(core).lane,
    "get_lanemask_ge": lambda core: -1 << _thread(core).lane,
}
# Blocks are laid out along x.
_AXIS_QUERIES: dict[str, Callable[[Core, int], int]] = {
    "get_tid": lambda core, axis: _thread(core).position[axis],
    "get_block_dim": lambda core, axis: _thread(core).team.extents[axis],
    "get_block_idx": lambda core, axis: 0 if axis else core.block.index,
    "get_grid_dim": lambda core, axis: 1 if axis else core.launch.settings.blocks,
}


@executes(*(f"pto.{name}" for name in _QUERIES))
def _query(op: Op) -> Action:
    query = _QUERIES[op.name.removeprefix("pto.")]
    return lambda core: as_scalar(query(core), I32)


@executes(*(f"pto.{name}_{axis}" for name in _AXIS_QUERIES for axis in "xyz"))
def _axis_query(op: Op) -> Action:
    query, axis = _AXIS_QUERIES[op.name.removeprefix("pto.")[:-2]], "xyz".index(op.name[-1])
    return lambda core: query(core, axis)


@controls("pto.get_clock32", "pto.get_clock64")
def _clock(op: Op, function: Function) -> Step:
    """It counts executed ops, not cycles."""
    return bind(op, function, lambda: as_scalar(function.code.steps, op.result.type))


@executes("pto.keep")
def _keep(op: Op) -> Action:
    slot = op.attr("slot")

    def keep(core: Core, payload: Any) -> None:
        core.state(_Launches).kept[_thread(core).number, slot] = op["payload"].type, payload

    return keep


@executes("pto.resume")
def _resume(op: Op) -> Action:
    slot, wanted = op.attr("slot"), op.result.type

    def resume(core: Core) -> Any:
        found, value = core.state(_Launches).kept.get((_thread(core).number, slot), ("nothing", 0))
        if found != wanted:
            raise Fault(
                "invalid-value", f"this resumes {wanted} from slot {slot}, which holds {found}"
            )
        return value

    return resume


def _collective(op: Op, function: Function, result: Callable[..., Any]) -> Step:
    """`result` takes the first operands by lane, this lane's number, and its other operands."""
    place = function.slot(op.result)  # slots are numbered in program order

    def meet(core: Core, *operands: Any) -> Waiting[object]:
        warp, lane = _thread(core).warp, _thread(core).lane
        warp.waiting[lane] = place, operands[0]
        warp.settle()
        yield from core.until(lambda: lane in warp.met, "the other lanes of its warp")
        return result(warp.met.pop(lane), lane, *operands[1:])

    return bind(op, function, meet)


_VOTES: dict[str, Callable[[dict[int, int]], int]] = {
    "pto.vote_all": lambda votes: all(votes.values()),
    "pto.vote_any": lambda votes: any(votes.values()),
    "pto.vote_uni": lambda votes: len(set(votes.values())) == 1,
    "pto.vote_ballot": lambda votes: sum(vote << lane for lane, vote in votes.items()),
}
_SHUFFLES: dict[str, Callable[[int, int, int], int]] = {
    "pto.shuffle_idx": lambda lane, index, width: index % width,
    "pto.shuffle_up": lambda lane, offset, width: lane - offset,
    "pto.shuffle_down": lambda lane, offset, width: lane + offset,
    "pto.shuffle_bfly": lambda lane, mask, width: lane ^ mask,
}


@controls(*_VOTES)
def _vote(op: Op, function: Function) -> Step:
    count = _VOTES[op.name]
    return _collective(op, function, lambda votes, _: as_scalar(count(votes), op.result.type))


@controls(*_SHUFFLES)
def _shuffle(op: Op, function: Function) -> Step:
    pick, width = _SHUFFLES[op.name], op.attr("width")
    readable = range(width)
    if (bound := op.attr("bound")) is not None:
        readable = readable[bound:] if op.name == "pto.shuffle_up" else readable[: bound + 1]

    def read(values: dict[int, Any], lane: int, control: int) -> Any:
        """A lane that has no partner keeps its own value."""
        source = pick(lane % width, control, width)
        partner = lane - lane % width + source if source in readable else lane
        return values.get(partner, values[lane])

    return _collective(op, function, read)


_REDUCTIONS = {
    f"pto.redux_{kind}{of}": REDUCTIONS[kind]
    for kind in ("add", "max", "min")
    for of in ("", "i", "f")
}


@controls(*_REDUCTIONS)
def _reduce(op: Op, function: Function) -> Step:
    reduce, type = _REDUCTIONS[op.name], op.result.type
    dtype = np.dtype(np.uint32) if op.attr("signedness") == "unsigned" else dtype_of(type)

    def combine(values: dict[int, Any], _lane: int) -> Any:
        return as_scalar(reduce(np.array([*values.values()]).astype(dtype)), type)

    return _collective(op, function, combine)
