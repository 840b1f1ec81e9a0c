"""The simulated chip: a launch has blocks, and a block has a cube core and vector cores.

Every memory access and every wait passes through a `Core`, which knows the current op.
"""

from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from compiler.analysis import launches
from compiler.analysis.ordering.faults import Lock
from compiler.chip import REGISTER_BYTES, Arch, CoreKind, Flag, Pipe, Space
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.ir import Op, Value
from compiler.simulator.faults import Fault
from compiler.simulator.machine.memory import Access, Extents, Memory, Pointer
from compiler.simulator.numerics.arithmetic import Operation
from compiler.simulator.numerics.data import Array, Data, DType
from compiler.wording import in_bytes

CUBE, VECTOR = "cube", "vector"
STEP_LIMIT = 100_000_000
BYTES_PER_SCALE_BYTE = 16
# Buffers get addresses this far apart, so that an integer still tells which one it points into.
# Those of tiles fit 32 bits, and lie above the chip's own memories.
_GLOBAL_SPACING, _LOCAL_SPACING = 1 << 40, 1 << 20

T = TypeVar("T")
Slots = list[Any]  # what each holds follows from the type of its value, which is verified


class Wait(NamedTuple):
    """What a core yields when it cannot go on."""

    is_over: Callable[[], object]
    core: "Core"
    reason: str  # completes "waits for ..."
    others: tuple["Wait", ...] = ()  # the waits of the cores that are stuck with it


Waiting = Generator[Wait, None, T]  # work that may have to wait, and ends with a T
Task = Waiting[None]
Step = Callable[[Slots], Task | None]  # a step that returns a task is over when that is


class Observer:
    """Sees what the cores do, in the order in which it is simulated. `core.op` is the op."""

    def access(self, core: "Core", access: Access, is_write: bool) -> None:
        pass

    def set_flag(self, core: "Core", source: Pipe, target: Pipe, event: int) -> None:
        pass

    def wait_flag(self, core: "Core", source: Pipe, target: Pipe, event: int) -> None:
        pass

    def acquire(self, core: "Core", pipe: Pipe, buffer: int) -> None:
        pass

    def release(self, core: "Core", pipe: Pipe, buffer: int) -> None:
        pass

    def barrier(self, core: "Core", pipe: Pipe) -> None:
        pass

    def start_vector_scope(self, core: "Core") -> None:
        pass

    def memory_barrier(self, core: "Core") -> None:
        pass

    def signal(self, core: "Core", key: Hashable, pipe: Pipe | None) -> None:
        """To another core, which later receives an equal key. No pipe means the op's own."""

    def receive(self, core: "Core", key: Hashable) -> None:
        pass

    def hold_slot(self, core: "Core", start: Pointer, size: int) -> None:
        """A popped tile lies here."""

    def give_up_slot(self, core: "Core", start: Pointer) -> None:
        pass

    def findings(self, has_ended: bool) -> list[Diagnostic]:
        """What it has to report, once the launch has ended or a fault has stopped it."""
        return []

    def news(self, core: "Core", has_returned: bool) -> list[Diagnostic]:
        """The findings that the core's last op has made certain. Earlier ones may come again."""
        return []

    def held(self, core: "Core") -> Mapping[Flag | Lock, Op]:
        """The core's flags that are set and its locks that are taken, with the op that did it."""
        return {}


class Stepper(Protocol):
    """Stands between the interpreter and what it runs, as a debugger must."""

    def attended(self, tasks: Iterable[tuple["Core", Task]]) -> Iterable[tuple["Core", Task]]:
        """What to run in place of the tasks of the cores."""

    def watched(self, op: Op, step: Step) -> Step:
        """What to run in place of an op's step. A terminator has one that does nothing."""


@dataclass(frozen=True)
class Settings:
    blocks: int = 1
    step_limit: int = STEP_LIMIT
    traced: frozenset[str] = frozenset()  # names of values, without their `%`
    output: Callable[[str], object] = lambda text: None  # takes traces, and what the kernel prints
    progress: Callable[[int], object] = lambda steps: None  # is told the ops executed so far
    observer: Observer | None = None
    backend: str | None = None  # "emitc" or "vpto", in place of the one that the file is for
    stepper: Stepper | None = None


class Stateful:
    """Holds state that only some ops know of, such as control registers or queues."""

    def __init__(self) -> None:
        self._states: dict[Callable[[], object], object] = {}

    def state(self, kind: Callable[[], T]) -> T:
        """The one instance of that class here, made on first use."""
        if kind not in self._states:
            self._states[kind] = kind()
        return cast(T, self._states[kind])

    def has_state(self, kind: Callable[[], object]) -> bool:
        return kind in self._states


class Launch(Stateful):
    def __init__(self, arch: Arch, settings: Settings, kinds: Sequence[str]) -> None:
        """`kinds` lists the cores of one block."""
        super().__init__()
        self.arch = arch
        self.settings = settings
        self.kinds = kinds
        self.has_several_cores = settings.blocks * len(kinds) > 1
        self.buffers: list[Memory] = []
        self.findings: dict[tuple[Op, str], Diagnostic] = {}
        self.signals: Counter[Hashable] = Counter()

    def add_buffer(self, name: str, content: Array) -> Pointer:
        base = (len(self.buffers) + 1) * _GLOBAL_SPACING
        self.buffers.append(Memory(name, Space.GM, content, base))
        return Pointer(self.buffers[-1], 0)


class Block(Stateful):
    """The cores that share one L1 and one cube unit."""

    def __init__(self, launch: Launch, index: int) -> None:
        super().__init__()
        self.launch = launch
        self.index = index
        self._memories: dict[Hashable, Memory] = {}
        self.storages: dict[int, Memory] = {}  # by address
        self._requests: dict[Memory, tuple[Hashable, str, Space, int]] = {}

    def memory(self, space: Space, subblock: int = 0) -> Memory:
        """Each vector core has a unified buffer of its own."""
        key = (space, subblock if space is Space.VEC else 0)
        if key not in self._memories:
            if not (described := self.launch.arch.memories.get(space)):
                raise Fault("unsupported", f"pto-ls cannot simulate the memory `{space}`")
            size = described.size + described.reserved
            self._memories[key] = Memory(space.hardware_name.upper(), space, size)
        return self._memories[key]

    def storage(
        self, key: Hashable, name: str, space: Space, size: int, subblock: int = 0
    ) -> Memory:
        """Memory for something without an address; the same for the same key."""
        owned = (key, subblock if space is Space.VEC else 0)
        if owned not in self._memories:
            base = (len(self.storages) + 1) * _LOCAL_SPACING
            # A vector load takes whole registers, even at the end of a tile.
            slack = 2 * REGISTER_BYTES if space is Space.VEC else 0
            memory = Memory(name, space, size + slack, base)
            self._memories[owned] = self.storages[base] = memory
            self._requests[memory] = (key, name, space, size)
        return self._memories[owned]

    def scales_of(self, operand: Pointer) -> Pointer:
        """L0A and L0B each have a buffer of MX scales beside them, a sixteenth of their size."""
        memory = operand.memory
        name, size = f"the scales of {memory.name}", memory.size // BYTES_PER_SCALE_BYTE
        scales = self.storage(("scales", memory), name, Space.SCALING, size)
        return Pointer(scales, operand.offset // BYTES_PER_SCALE_BYTE)

    def on_vector_core(self, pointer: Pointer, subblock: int) -> Pointer:
        """The same place in the unified buffer of another vector core."""
        request = self._requests.get(pointer.memory)
        memory = self.storage(*request, subblock) if request else self.memory(Space.VEC, subblock)
        return Pointer(memory, pointer.offset)


class Frame(NamedTuple):
    """A function that is running."""

    caller: Op | None
    numbering: dict[Value, int]
    slots: Slots


@dataclass(eq=False)
class Core(Stateful):
    block: Block
    kind: str
    subblock: int
    op: Op  # the one that is executing
    frames: list[Frame] = field(default_factory=list)
    thread: object = None  # in SIMT code: which thread this is; its text goes into messages

    def __post_init__(self) -> None:
        super().__init__()
        self.launch = self.block.launch
        self.arch = self.launch.arch
        self.observer = self.launch.settings.observer or Observer()
        is_paired = len(self.launch.kinds) > 1
        self.identity = launches.Core(
            self.op, CoreKind(self.kind), self.subblock, self.block.index, is_paired
        )

    @property
    def pipe(self) -> Pipe | None:
        return self.op.pipe(self.arch)

    def fork(self, thread: object) -> "Core":
        """A SIMT thread. It shares this core's memories and state."""
        forked = copy(self)
        forked.frames, forked.thread = list(self.frames), thread
        return forked

    def pointer(self, space: Space, address: int) -> Pointer:
        """What an integer address means on this core."""
        if space is Space.GM:
            index = (address + _GLOBAL_SPACING // 2) // _GLOBAL_SPACING
            if 0 < index <= len(self.launch.buffers):
                return Pointer(self.launch.buffers[index - 1], address - index * _GLOBAL_SPACING)
            return Pointer(Memory("global memory outside the arguments", space, 0), address)
        own = self.block.storages.get(address - address % _LOCAL_SPACING)
        if own and own.space is space:
            return Pointer(own, address - own.base)
        return Pointer(self.block.memory(space, self.subblock), address)

    def load(
        self, start: Pointer, dtype: DType, shape: Extents, strides: Extents | None = None
    ) -> Data:
        """A copy of a box of elements. Strides are in bytes; without them it is dense."""
        return self._read(Access(start, dtype, shape, strides))

    def store(
        self, start: Pointer, data: Data, strides: Extents | None = None, where: Array | None = None
    ) -> None:
        """Write all of `data`, or only the elements that `where` marks."""
        access = Access(start, data.values.dtype, data.values.shape, strides)
        if where is None or where.all():
            self._write(access, data)
        else:
            self.scatter(start, access.element_offsets(), data, where)

    def gather(
        self, start: Pointer, dtype: DType, offsets: Array, where: Array | None = None
    ) -> Data:
        """The elements at these offsets in bytes. Those that `where` leaves out are zero."""
        offsets = offsets.astype(np.int64, copy=False)
        if where is None:
            return self._read(Access(start, dtype, offsets.shape, None, offsets))

        def spread(picked: Array) -> Array:
            full = np.zeros(offsets.shape, picked.dtype)
            full[where] = picked
            return full

        return self.gather(start, dtype, offsets[where]).moved(spread)

    def scatter(
        self, start: Pointer, offsets: Array, data: Data, where: Array | None = None
    ) -> None:
        """Write each element at its offset in bytes. Of two at one offset, the later stays."""
        if where is not None:
            offsets, data = offsets[where], data.at(where)
        offsets = offsets.astype(np.int64, copy=False)
        self._write(Access(start, data.values.dtype, offsets.shape, None, offsets), data)

    def combine(self, start: Pointer, offsets: Array, data: Data, operation: Operation) -> None:
        """An atomic scatter: each element is combined with what is there, also at one offset."""
        assert isinstance(operation, np.ufunc)
        distinct, which = np.unique(offsets.ravel(), return_inverse=True)
        old = self.gather(start, data.values.dtype, distinct)
        values, junk = old.values, old.marks
        operation.at(values, which, data.values.ravel())
        junk[which[data.marks.ravel()]] = True
        self.scatter(start, distinct, Data(values, junk))

    def _read(self, access: Access) -> Data:
        if not self._begin(access, is_write=False):
            return Data(np.zeros(access.shape, access.dtype))
        return access.read()

    def _write(self, access: Access, data: Data) -> None:
        if not self._begin(access, is_write=True):
            return
        access.write(data)
        memory = access.start.memory
        if data.junk is not None and memory.written is None and data.junk.any():
            size = in_bytes(int(data.junk.sum()) * access.dtype.itemsize)
            self.warn(
                "unwritten-data",
                f"{size} stored in {memory.name} come from on-chip memory that was never written",
            )

    def _begin(self, access: Access, is_write: bool) -> bool:
        """Check and announce an access; False if it touches nothing."""
        if (least := min(access.shape, default=1)) <= 0:
            if least < 0:
                raise Fault("invalid-value", f"an extent is {least}, but cannot be negative")
            return False
        access.check("writes" if is_write else "reads")
        self.observer.access(self, access, is_write)
        return True

    def signal(self, key: Hashable, pipe: Pipe | None = None) -> None:
        """Let one `receive` of this key pass, on any core."""
        self.launch.signals[key] += 1
        self.observer.signal(self, key, pipe)

    def receive(self, key: Hashable, reason: str) -> Task:
        signals = self.launch.signals
        yield from self.until(lambda: signals[key], reason)
        signals[key] -= 1
        self.observer.receive(self, key)

    def until(self, is_over: Callable[[], object], reason: str) -> Task:
        """Let the other cores run until a condition holds."""
        while not is_over():
            yield Wait(is_over, self, reason)

    def warn(self, code: str, message: str) -> None:
        """Report a finding on the current op, once, and go on."""
        if (self.op, code) not in self.launch.findings:
            self.launch.findings[self.op, code] = self.finding(code, message, Severity.WARNING)

    def finding(self, code: str, message: str, severity: Severity = Severity.ERROR) -> Diagnostic:
        calls = [(frame.caller, "called from here") for frame in self.frames if frame.caller]
        return self.op.finding(code, message + self.whereabouts(), *calls, severity=severity)

    def whereabouts(self) -> str:
        """Which core this is, where there are several, and the indices of the loops it is in."""
        parts = [self.op.origin.elsewhere] if self.op.origin.elsewhere else []
        if self.launch.settings.blocks > 1:
            parts.append(f"block {self.block.index}")
        if len(self.launch.kinds) > 1:
            parts.append("cube core" if self.kind == CUBE else f"vector core {self.subblock}")
        if self.thread is not None:
            parts.append(str(self.thread))
        parts += reversed(list(self._loop_indices()))
        return f" ({', '.join(parts)})" if parts else ""

    def _loop_indices(self) -> Iterator[str]:
        """From the innermost loop out, and on through the callers."""
        op: Op | None = self.op
        for frame in reversed(self.frames):
            for loop in op.ancestors() if op else ():
                if loop.name == "scf.for" and (index := loop.body.args[0]) in frame.numbering:
                    name = f"%{index.name_hint}" if index.name_hint else "index"
                    yield f"{name} = {frame.slots[frame.numbering[index]]}"
            op = frame.caller
