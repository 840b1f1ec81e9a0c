"""Records each execution of an op: the data that went in, and the data that came out."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple
from weakref import WeakValueDictionary, ref

import numpy as np

from compiler.chip import Pipe
from compiler.dialect.ir import Op, Value
from compiler.dialect.kinds import Effect
from compiler.simulator.handles.tiles import Tile
from compiler.simulator.handles.views import View
from compiler.simulator.machine.cores import Core, Observer, Slots, Task
from compiler.simulator.machine.decoding import CORE, Step
from compiler.simulator.machine.memory import Access, Memory, Pointer
from compiler.simulator.numerics.data import Data

_BYTES_PER_EXECUTION = 2000  # besides its data


@dataclass(eq=False, slots=True)
class Port:
    """One input or output of an execution: some memory, a register or a scalar."""

    value: Value | None  # that names it
    data: Data
    access: Access | None = None
    earlier_writes: int = 0  # how many its memory had seen, when it was read
    maker: "ref[Execution] | None" = None  # of an operand that is a register or a scalar

    @property
    def is_scalar(self) -> bool:
        return self.data.values.ndim == 0


@dataclass(eq=False)
class Execution:
    op: Op
    core: Core
    step: Step
    numbering: dict[Value, int]
    whereabouts: str  # as " (block 1, %i = 3)"
    held: dict[Value, object]  # by its operands and results; tiles and views are copies
    serial: int = 0  # in the order in which executions end
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    senders: "list[ref[Execution]]" = field(default_factory=list)  # on other cores

    @property
    def size(self) -> int:
        ports = *self.inputs, *self.outputs
        return _BYTES_PER_EXECUTION + sum(port.data.values.nbytes for port in ports)


class Element(NamedTuple):
    """One element of an execution's output, by its linear index."""

    execution: Execution
    port: Port
    position: int


class ForgottenError(Exception):
    """What is asked for ran too long ago."""


def recalled(execution: "ref[Execution]") -> Execution:
    if (found := execution()) is None:
        raise ForgottenError
    return found


class _Write(NamedTuple):
    span: range
    execution: "ref[Execution]"
    output: int


def position_of_byte(access: Access, byte: int) -> int | None:
    """The linear index of the element that holds a byte; of several, the last."""
    distances = byte - access.start.offset - access.element_offsets().ravel()
    found = np.flatnonzero((distances >= 0) & (distances < access.dtype.itemsize))
    return int(found[-1]) if found.size else None


class Recorder(Observer):
    """Is both the `observer` and the `stepper` of a launch."""

    def __init__(self, most_bytes: int | None = None) -> None:
        """Beyond `most_bytes`, the oldest executions are forgotten."""
        self.executions: deque[Execution] = deque()
        self._most_bytes, self._bytes = most_bytes, 0
        self._serials = count()
        self._running: dict[Core, Execution] = {}
        self._unread: dict[Core, Access] = {}  # a write is announced before it is made
        self._writes: dict[Memory, list[_Write]] = defaultdict(list)
        self._makers: WeakValueDictionary[Hashable, Execution] = WeakValueDictionary()
        self._signals: dict[Hashable, deque[ref[Execution] | None]] = defaultdict(deque)

    def ended(self, execution: Execution) -> None:
        """Tells a subclass of each execution."""

    def writer(self, memory: Memory, byte: int, before: int | None = None) -> Element | None:
        """What last wrote a byte, of all writes to its memory or of the first so many."""
        writes = self._writes[memory]
        for number in reversed(range(len(writes) if before is None else before)):
            if byte in (write := writes[number]).span:
                execution = recalled(write.execution)
                port = execution.outputs[write.output]
                if port.access and (position := position_of_byte(port.access, byte)) is not None:
                    return Element(execution, port, position)
        return None

    def attended(self, tasks: Iterable[tuple[Core, Task]]) -> Iterable[tuple[Core, Task]]:
        return tasks

    def watched(self, op: Op, step: Step) -> Step:
        if op.regions or op.spec.is_call or op.spec.is_terminator:
            return step

        def to_its_end(task: Task, execution: Execution, slots: Slots) -> Task:
            yield from task
            self._end(execution, slots)

        def run(slots: Slots) -> Task | None:
            execution = self._begin(op, step, slots)
            if task := step(slots):
                return to_its_end(task, execution, slots)
            self._end(execution, slots)
            return None

        return run

    def access(self, core: Core, access: Access, is_write: bool) -> None:
        if not (execution := self._running.get(core)):
            return
        self._read_back(execution)
        if is_write:
            self._unread[core] = access
        else:
            earlier = len(self._writes[access.start.memory])
            execution.inputs.append(Port(None, access.read(), access, earlier))

    def signal(self, core: Core, key: Hashable, pipe: Pipe | None) -> None:
        execution = self._running.get(core)
        self._signals[key].append(ref(execution) if execution else None)

    def receive(self, core: Core, key: Hashable) -> None:
        sender, execution = self._signals[key].popleft(), self._running.get(core)
        if sender and execution:
            execution.senders.append(sender)

    def _begin(self, op: Op, step: Step, slots: Slots) -> Execution:
        core: Core = slots[CORE]
        numbering = core.frames[-1].numbering
        held = _held(op.operands, numbering, slots)
        execution = self._running[core] = Execution(
            op, core, step, numbering, core.whereabouts(), held
        )
        for value, content in held.items():
            if (data := as_data(content)) is not None:
                maker = self._makers.get(_identity(value, content, slots))
                execution.inputs.append(Port(value, data, maker=ref(maker) if maker else None))
        return execution

    def _end(self, execution: Execution, slots: Slots) -> None:
        self._read_back(execution)
        del self._running[execution.core]
        results = _held(execution.op.results, execution.numbering, slots)
        execution.held |= results
        for port in execution.inputs:
            port.value = port.value or _operand_behind(execution, port, Effect.READ)
        for port in execution.outputs:
            port.value = _operand_behind(execution, port, Effect.WRITE)
        for value, content in results.items():
            if (data := as_data(content)) is not None:
                execution.outputs.append(Port(value, data))
                self._makers[_identity(value, content, slots)] = execution
        execution.serial = next(self._serials)
        self.executions.append(execution)
        self._bytes += execution.size
        self.ended(execution)
        while self._most_bytes is not None and self._bytes > self._most_bytes:
            self._bytes -= self.executions.popleft().size

    def _read_back(self, execution: Execution) -> None:
        if access := self._unread.pop(execution.core, None):
            write = _Write(range(*access.reach()), ref(execution), len(execution.outputs))
            self._writes[access.start.memory].append(write)
            execution.outputs.append(Port(None, access.read(), access))


def _held(
    values: Sequence[Value], numbering: dict[Value, int], slots: Slots
) -> dict[Value, object]:
    found = {value: slots[numbering[value]] for value in values}
    return {v: copy(held) if isinstance(held, Tile | View) else held for v, held in found.items()}


def as_data(content: object) -> Data | None:
    """A register or a scalar as elements."""
    if isinstance(content, int | np.generic | np.ndarray):
        return Data(np.asarray(content))
    return content if isinstance(content, Data) else None


def _identity(value: Value, content: object, slots: Slots) -> Hashable:
    """The same object passes through loops and calls, but Python shares its small integers."""
    return (id(slots), value) if isinstance(content, int) else id(content)


def _operand_behind(execution: Execution, port: Port, effect: Effect) -> Value | None:
    """The tile, view or pointer that starts nearest to an access."""
    assert port.access
    op, (memory, offset) = execution.op, port.access.start
    declared = [value for _, value, has in op.effects() if effect in has]
    distances: dict[Value, tuple[bool, bool, int]] = {}
    for value, held in execution.held.items():
        start = held.place if isinstance(held, Tile) else None
        start = held.start if isinstance(held, View | Pointer) else start
        if start and start.memory is memory:
            distance = offset - start.offset
            distances[value] = value not in declared, distance < 0, abs(distance)
    return min(distances, key=distances.__getitem__, default=None)
