"""Orders pipes and cores only by the flags, locks, barriers and signals that really ran."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping
from functools import cache
from math import prod

import numpy as np

from compiler.analysis import launches
from compiler.analysis.lanes import WayToStore, constant_lanes, fills_register, lanes_in, way_from
from compiler.analysis.ordering.faults import Lock, Mistake, Occurrence, Touch
from compiler.analysis.ordering.global_memory import GlobalAccess, may_poll
from compiler.analysis.ordering.order import PIPES, Clock, PipeOrder
from compiler.analysis.ordering.queues import slot_not_held
from compiler.chip import BLOCK_BYTES, Flag, Pipe, Space
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.ir import Op
from compiler.rounding import ceil_div
from compiler.simulator.global_races import GlobalLog, addresses
from compiler.simulator.machine.cores import Core, Observer
from compiler.simulator.machine.memory import Access, Pointer
from compiler.simulator.scopes import ScopeWatch


class _Bytes:
    """Equal for accesses of one shape at one place, so that a loop does not grow the log."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._low, self._high = access.reach()
        listed = None if access.offsets is None else access.offsets.tobytes()
        self._key = self._low, self._high, *access.shape, *(access.strides or ()), listed

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Bytes) and self._key == other._key

    @property
    def is_global(self) -> bool:
        return self._access.start.memory.space is Space.GM

    def first_shared(self, other: "_Bytes") -> str | None:
        if self._low >= other._high or other._low >= self._high:
            return None
        mine = addresses(self._access)
        shared = mine[np.isin(mine, addresses(other._access))]
        return f"byte {shared.min()} of {self._access.start.memory.name}" if shared.size else None


def _used_part(core: Core, load: Access, way: WayToStore) -> Access:
    """A load fills a whole register, even from a short tile. Only the lanes that are used count.

    Where the masks on its way to a store do not tell, that is the first block, which holds data.
    """
    (_, numbering, slots), count = core.frames[-1], prod(load.shape)
    used = count if way.is_known else min(count, BLOCK_BYTES // load.dtype.itemsize)
    for mask in way.masks:
        if (active := constant_lanes(mask)) is not None:
            lanes = lanes_in(mask)
        else:
            bits = slots[numbering[mask]].values
            active, lanes = int(np.flatnonzero(bits).max(initial=-1)) + 1, bits.size
        used = min(used, ceil_div(count * active, lanes))
    return load._replace(
        shape=(used,), offsets=None if load.offsets is None else load.offsets[:used]
    )


def _findings_of(order: PipeOrder) -> Iterator[Diagnostic]:
    yield from (race.finding() for race in order.races.values())
    for misuse in order.misuses:
        hangs = misuse.mistake is Mistake.NEVER_SET
        yield misuse.finding(Severity.ERROR if hangs else Severity.WARNING)


class RaceDetector(Observer):
    def __init__(self, between_pipes: bool = True) -> None:
        """Without `between_pipes`, each core is taken to do one thing after another."""
        self._between_pipes = between_pipes
        self._orders: dict[launches.Core, PipeOrder] = {}
        self._sent: dict[Hashable, deque[Clock]] = defaultdict(deque)
        self._global = GlobalLog()
        self._slot_sizes: dict[Pointer, int] = {}
        self._given_up: dict[Pointer, Op] = {}  # the slots that a core has freed, and where
        self._scopes = ScopeWatch(_Bytes.first_shared)
        self._way_from = cache(lambda op: way_from(op) if fills_register(op) else None)
        self._polls = cache(lambda function: may_poll(function.nested()))
        self._told: Counter[PipeOrder] = Counter()  # how many findings of each have been news
        self._now: Occurrence | None = None

    def access(self, core: Core, access: Access, is_write: bool) -> None:
        op, memory = core.op, access.start.memory
        if self._given_up:
            self._check_slots(core, access)
        is_shared = memory.space is Space.GM and core.launch.has_several_cores
        if not (self._between_pipes or is_shared) or not (pipes := op.pipes(core.arch)):
            return
        if not is_write and (way := self._way_from(op)):
            access = _used_part(core, access, way)
            if not prod(access.shape):
                return
        order, at, routine = self._order(core), self._occurrence(core), op.routine(core.arch)
        first, last = pipes if self._between_pipes else (Pipe.S, Pipe.S)
        touch, touched = Touch(at, first, is_write, routine.only_waits), _Bytes(access)
        order.borrow(routine.flags, at)
        if routine.publishes:
            order.publish(at, first)
        # Below the tile level, a pipe's own accesses are ordered by other means.
        order.access(touch, last, memory, touched, by_itself=op.spec.level == "tile")
        self._scopes.access(core, at, memory, touched)
        if is_shared:
            made = touch._replace(pipe=pipes[0])
            self._global.add(access, GlobalAccess(core.identity, made, order.stamp(first, last)))
        order.borrow(routine.flags, at)

    def hold_slot(self, core: Core, start: Pointer, size: int) -> None:
        self._slot_sizes[start] = size
        self._given_up.pop(start, None)

    def give_up_slot(self, core: Core, start: Pointer) -> None:
        self._given_up[start] = core.op

    def _check_slots(self, core: Core, access: Access) -> None:
        memory, offset = access.start
        for slot, free in self._given_up.items():
            if slot.memory is memory and 0 <= offset - slot.offset < self._slot_sizes[slot]:
                core.warn("slot-not-held", slot_not_held("its slot was handed back", free))

    def set_flag(self, core: Core, source: Pipe, target: Pipe, event: int) -> None:
        if source in PIPES and target in PIPES:
            self._order(core).set(Flag(source, target, event), self._occurrence(core))

    def wait_flag(self, core: Core, source: Pipe, target: Pipe, event: int) -> None:
        if source in PIPES and target in PIPES:
            self._order(core).wait(Flag(source, target, event), self._occurrence(core))

    def acquire(self, core: Core, pipe: Pipe, buffer: int) -> None:
        self._order(core).acquire(Lock(pipe, buffer), self._occurrence(core))

    def release(self, core: Core, pipe: Pipe, buffer: int) -> None:
        self._order(core).release(Lock(pipe, buffer), self._occurrence(core))

    def barrier(self, core: Core, pipe: Pipe) -> None:
        self._order(core).order(pipe, pipe)

    def start_vector_scope(self, core: Core) -> None:
        self._scopes.start_scope(core)

    def memory_barrier(self, core: Core) -> None:
        self._scopes.fence(core)

    def signal(self, core: Core, key: Hashable, pipe: Pipe | None) -> None:
        after = (pipe or core.pipe) if self._between_pipes else None
        self._sent[key].append(self._order(core).signal_to_core(after or Pipe.ALL))

    def receive(self, core: Core, key: Hashable) -> None:
        self._order(core).receive(Pipe.ALL, self._sent[key].popleft())

    def findings(self, has_ended: bool) -> list[Diagnostic]:
        """One for each op and code, however many cores ran into it. A deadlock is an error."""
        found = self._scopes.findings()
        for order in self._orders.values() if self._between_pipes else ():
            if has_ended:  # or else a flag that is still set may yet be waited for
                order.finish()
            found += _findings_of(order)
        if not self._may_poll():
            found += (clash.finding() for clash in self._global.clashes())
        first: dict[Hashable, Diagnostic] = {}
        for finding in found:
            first.setdefault((finding.span, finding.code), finding)
        return list(first.values())

    def news(self, core: Core, has_returned: bool) -> list[Diagnostic]:
        found = [clash.finding() for clash in self._global.new_clashes() if not self._may_poll()]
        found += self._scopes.news(core)
        if self._between_pipes and (order := self._orders.get(core.identity)):
            if has_returned:
                order.finish()
            if (count := len(order.races) + len(order.misuses)) > self._told[order]:
                self._told[order] = count
                found += _findings_of(order)
        return found

    def held(self, core: Core) -> Mapping[Flag | Lock, Op]:
        order = self._orders.get(core.identity)
        return order.held if order else {}

    def _may_poll(self) -> bool:
        return any(map(self._polls, {core.function for core in self._orders}))

    def _order(self, core: Core) -> PipeOrder:
        key = core.identity  # SIMT threads share their core's pipes
        if key not in self._orders:
            self._orders[key] = PipeOrder(core.arch)
        return self._orders[key]

    def _occurrence(self, core: Core) -> Occurrence:
        """The same object for all accesses of one execution of an op."""
        if (now := Occurrence(core.op, core.whereabouts())) != self._now:
            self._now = now
        return self._now
