"""Times a vector unit that has registers, instruction by instruction.

Instructions are dispatched in order, a few in each cycle. Each then starts as soon as its operands
are there and its unit has a port free, which may be before earlier ones.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from compiler.analysis.execution.traces import Iteration, Step
from compiler.analysis.value_flow import merged_in
from compiler.chip import Arch, Pipe, RegisterUnit
from compiler.dialect.interfaces.costs import Fence, Issue, Unit
from compiler.dialect.ir import Op, Value, producer
from compiler.dialect.routines import resolve
from compiler.dialect.types import Scalar, space_of
from compiler.dialect.vpto.vector.costs import LOAD_REGISTER, STORE_REGISTER
from compiler.profiler.results import Price

_Trips = tuple[Iteration, ...]


def runs_on_registers(op: Op, arch: Arch) -> bool:
    return op.spec.level == "vpto" and isinstance(resolve(op.spec.cost, op, arch), Issue | Fence)


def is_register_loop(loop: Op) -> bool:
    """Whether the vector unit runs the loop by itself."""
    timed = [op.spec for op in loop.nested() if op.spec.pipe or op.spec.sync]
    return bool(timed) and all(spec.level == "vpto" and spec.cost for spec in timed)


class _Instruction(NamedTuple):
    cost: Issue | Fence
    sources: Sequence[Sequence[Op]]  # for each operand, the instructions that may have made it


class _Ports:
    """When a unit's ports are taken. Time is cut into slots, and a cycle has one for each port."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._later: dict[int, int] = {}  # for a slot that is taken, a later one that may be free

    def take(self, time: float, slots: int) -> float:
        """Takes the first free slots from that time on, and gives the time of the first."""
        first = last = self._take_one(ceil(time * self._count))
        for _ in range(slots - 1):
            last = self._take_one(last + 1)
        return first / self._count

    def _take_one(self, wanted: int) -> int:
        later, passed = self._later, [wanted]
        while (slot := passed[-1]) in later:
            passed.append(later[slot])
        for each in passed:
            later[each] = slot + 1
        return slot


class RegisterTimer:
    def __init__(self, arch: Arch, unit: RegisterUnit) -> None:
        self._arch, self._unit = arch, unit
        self._instructions: dict[Op, _Instruction] = {}
        self._register_loops: dict[Op, bool] = {}

    @property
    def empty_loop_cycles(self) -> int:
        """What a scope takes that loads a register and stores it."""
        return self._unit.scope_cycles + LOAD_REGISTER.latency + STORE_REGISTER.latency

    def price(self, steps: Sequence[tuple[Step, float]]) -> Price:
        """Of the instructions of one vector scope, each with the executions that it stands for."""
        unit = self._unit
        ports: dict[Unit, _Ports] = defaultdict(lambda: _Ports(unit.ports))
        made: dict[Op, tuple[int, float]] = {}  # the number of its last execution, and when usable
        in_flight: deque[float] = deque()
        slots_of: dict[Op, float] = defaultdict(float)
        load: dict[Unit, float] = defaultdict(float)
        trips: _Trips = steps[0][0].point.iterations if steps else ()
        is_nested, is_guess = self._is_nested(trips), False
        cycle = all_done = total = 0.0
        dispatched = 0
        for number, (step, weight) in enumerate(steps):
            cost, sources = self._instructions.get(op := step.op) or self._decode(op)
            if isinstance(cost, Fence):
                cycle, dispatched = max(cycle, all_done), 0
                continue
            ready = max((_usable(makers, made) for makers in sources), default=0)
            if cost.unit is Unit.NONE:
                made[op] = number, ready
                continue
            if step.point.iterations is not trips:
                cycle += 1 + unit.outer_trip_cycles * _leaves_inner_loop(
                    trips, step.point.iterations
                )
                trips, dispatched = step.point.iterations, 0
                is_nested = self._is_nested(trips)
            elif dispatched == unit.dispatch_width:
                cycle, dispatched = cycle + 1, 0
            if len(in_flight) == unit.window and (oldest := in_flight.popleft()) > cycle:
                cycle, dispatched = oldest, 0
            dispatched += 1
            # Stores have one port, and so have loads whose address follows from two loops.
            has_one_port = cost.unit is Unit.STORE or (is_nested and cost.unit is Unit.LOAD)
            slots = cost.interval * (unit.ports if has_one_port else 1)
            done = ports[cost.unit].take(max(cycle, ready), slots) + cost.latency
            made[op] = number, done - unit.forwarding
            if done > all_done:
                total, all_done = total + (done - all_done) * weight, done
            in_flight.append(all_done)
            slots_of[op] += slots * weight
            load[cost.unit] += slots * weight / unit.ports
            is_guess |= cost.is_guess
        all_slots = sum(slots_of.values())
        parts = {op: slots / all_slots for op, slots in slots_of.items()}
        least = min(max(load.values(), default=0), total)
        return Price(Pipe.V, total + unit.scope_cycles, 0, least, is_guess=is_guess, parts=parts)

    def _is_nested(self, trips: _Trips) -> bool:
        if len(trips) < 2:
            return False
        if (outer := trips[-2].loop) not in self._register_loops:
            self._register_loops[outer] = is_register_loop(outer)
        return self._register_loops[outer]

    def _decode(self, op: Op) -> _Instruction:
        cost = resolve(op.spec.cost, op, self._arch)
        assert isinstance(cost, Issue | Fence)
        sources = filter(None, map(self._makers, op.operands))
        found = self._instructions[op] = _Instruction(cost, list(sources))
        return found

    def _makers(self, operand: Value) -> list[Op]:
        """Counts and addresses are left out: they are ready long before the registers."""
        if isinstance(operand.type, Scalar) or space_of(operand.type):
            return []
        found, waiting, seen = [], [operand], {operand}
        while waiting:
            if (op := producer(value := waiting.pop())) and runs_on_registers(op, self._arch):
                found.append(op)
            else:
                waiting += (merged := [each for each in merged_in(value) if each not in seen])
                seen.update(merged)
        return found


def _usable(makers: Sequence[Op], made: dict[Op, tuple[int, float]]) -> float:
    """When an operand is there. Of several instructions that may have made it, the last did."""
    return max(made.get(op, (-1, 0)) for op in makers)[1]


def _leaves_inner_loop(before: _Trips, now: _Trips) -> bool:
    """Whether a loop that holds another has begun its next trip."""
    for depth, (earlier, later) in enumerate(zip(before, now, strict=False)):
        if earlier is not later:
            return earlier.loop is later.loop and max(len(before), len(now)) > depth + 1
    return False
