"""Follows one core through its ops in program order, with a vector clock for each pipe."""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple, Protocol, Self

from compiler.analysis.ordering.faults import Lock, Mistake, Misuse, Occurrence, Race, Touch
from compiler.chip import Arch, Flag, Pipe
from compiler.dialect.ir import Op

PIPES: tuple[Pipe, ...] = tuple(pipe for pipe in Pipe if pipe is not Pipe.ALL)
LOOK_BACK = 1024  # the unfinished accesses of a pipe that a new one is compared with


class Touched(Protocol):
    """What an access touches. It must be hashable."""

    @property
    def is_global(self) -> bool: ...

    def first_shared(self, other: Self) -> str | None:
        """Names a byte that both touch, if there is one."""


class _Lane:
    """A pipe of one core. Clocks pass between cores, so a `Pipe` alone cannot be their key."""

    def __init__(self) -> None:
        self.issued = 0
        self.finished: Clock = {}  # what the pipe's next op can rely on


Clock = dict[_Lane, int]
_Log = dict[tuple[Touched, bool], tuple[int, Touch]]  # oldest first


class Stamp(NamedTuple):
    """When an access happened, as far as any pipe of any core can tell."""

    lane: _Lane
    time: int
    finished: Clock  # all that had ended when it began

    def precedes(self, other: "Stamp") -> bool:
        return self.time <= other.finished.get(self.lane, 0)


def in_order_pipes(arch: Arch) -> tuple[Pipe, ...]:
    """Kernels that work on the chip also rely on the order of the last two."""
    return *arch.in_order_pipes, Pipe.M, Pipe.FIX


def _merge(clock: Clock, other: Clock) -> None:
    for lane, time in other.items():
        if time > clock.get(lane, 0):
            clock[lane] = time


class PipeOrder:
    """After each fault it carries on as if that were mended, so one cause gives one finding."""

    def __init__(self, arch: Arch) -> None:
        self.races: dict[tuple[Op, Pipe], Race] = {}
        self._misuses: dict[tuple[Op, Mistake], Misuse] = {}
        self._in_order = in_order_pipes(arch)
        self._lanes = {pipe: _Lane() for pipe in PIPES}
        self._logs: dict[Hashable, dict[Pipe, _Log]] = defaultdict(dict)
        self._last_global_writes: dict[Pipe, tuple[int, Touch, Touched]] = {}
        self._raised: dict[Flag, tuple[Occurrence, Clock]] = {}
        # A pipe may reach a wait whose set comes later in the program.
        self._stalled: dict[Flag, deque[int]] = defaultdict(deque)
        self._first_stall: dict[Flag, Occurrence] = {}
        self._held: dict[Lock, Occurrence] = {}
        self._released: dict[int, Clock] = defaultdict(dict)
        self._unknown: set[Flag | Lock] = set()
        self._last_up: dict[Flag | Lock, Op] = {}
        self._last_down: dict[Flag | Lock, Op] = {}

    @property
    def misuses(self) -> list[Misuse]:
        return list(self._misuses.values())

    @property
    def held(self) -> dict[Flag | Lock, Op]:
        """The flags that are set and the locks that are taken, with the op that did it."""
        flags = [(flag, at.op) for flag, (at, _) in self._raised.items()]
        return dict([*flags, *((lock, at.op) for lock, at in self._held.items())])

    def signal(self, pipe: Pipe) -> Clock:
        """What has finished once a pipe has done all its work so far."""
        clock: Clock = {}
        for lane in self._lanes.values() if pipe is Pipe.ALL else [self._lanes[pipe]]:
            _merge(clock, lane.finished)
            clock[lane] = lane.issued
        return clock

    def signal_to_core(self, pipe: Pipe) -> Clock:
        """The scalar pipe issues the signal, so its own earlier accesses come before it too."""
        clock = self.signal(pipe)
        _merge(clock, self.signal(Pipe.S))
        return clock

    def receive(self, pipe: Pipe, clock: Clock) -> None:
        # The scalar pipe issues the ops of all others, so they wait with it.
        for held_up in PIPES if pipe in (Pipe.S, Pipe.ALL) else [pipe]:
            _merge(self._lanes[held_up].finished, clock)

    def order(self, source: Pipe, target: Pipe) -> None:
        """With one pipe on both sides, this is a barrier."""
        self.receive(target, self.signal(source))

    def order_repeatedly(self, pairs: Collection[tuple[Pipe, Pipe]]) -> None:
        """The orders chain up, as they would over the trips of a loop."""
        if len(pairs) == 1:
            self.order(*next(iter(pairs)))
            return
        before = None
        while before != (knowledge := self._knowledge()):
            before = knowledge
            for source, target in pairs:
                self.order(source, target)

    def _knowledge(self) -> int:
        """Grows whenever a pipe learns something."""
        return sum([sum(lane.finished.values()) for lane in self._lanes.values()])

    def borrow(self, flags: Sequence[Flag], at: Occurrence) -> None:
        """A routine sets and waits for these. When it does is not known, so say so at both ends."""
        for flag in flags:
            if flag in self._raised:
                self._report(Mistake.HELD_ACROSS, flag, at, self._raised[flag][0].op)
            self.order(flag.source, flag.target)

    def access(
        self, touch: Touch, last_pipe: Pipe, memory: Hashable, touched: Touched, by_itself: bool
    ) -> None:
        """`by_itself` says whether the op can also race with earlier ones on its own pipe."""
        lane, logs = self._lanes[touch.pipe], self._logs[memory]
        # Its own pipe comes last: a flag from another may do for that too.
        rivals = () if touch.only_waits else logs.items()
        for pipe, log in sorted(rivals, key=lambda entry: entry[0] is touch.pipe):
            if pipe is touch.pipe and (not by_itself or pipe in self._in_order):
                continue
            finished = lane.finished.get(self._lanes[pipe], 0)
            for (other, writes), (time, earlier) in islice(reversed(log.items()), LOOK_BACK):
                if time <= finished:
                    break
                if earlier.only_waits and pipe is touch.pipe:
                    continue
                clashes = (writes or touch.writes) and earlier.at is not touch.at
                if clashes and (place := touched.first_shared(other)):
                    self.races.setdefault((touch.at.op, pipe), Race(earlier, touch, place))
                    self.order(pipe, touch.pipe)
                    break
        if last_pipe not in (touch.pipe, Pipe.ALL):
            touch, lane = touch._replace(pipe=last_pipe), self._lanes[last_pipe]
        lane.issued += 1
        log = logs.setdefault(touch.pipe, {})
        log.pop((touched, touch.writes), None)
        log[touched, touch.writes] = lane.issued, touch
        if touch.writes and touched.is_global:
            self._last_global_writes[touch.pipe] = lane.issued, touch, touched

    def publish(self, at: Occurrence, pipe: Pipe) -> None:
        """The op tells another core that all of this one's writes to global memory are done."""
        for source, (time, touch, touched) in self._last_global_writes.items():
            if source is not pipe and time > self._lanes[pipe].finished.get(self._lanes[source], 0):
                later = Touch(at, pipe, writes=False, publishes=True)
                race = Race(touch, later, touched.first_shared(touched) or "")
                self.races.setdefault((at.op, source), race)
                self.order(source, pipe)

    def stamp(self, first_pipe: Pipe, last_pipe: Pipe) -> Stamp:
        """For the access that was just made."""
        lane = self._lanes[first_pipe if last_pipe is Pipe.ALL else last_pipe]
        return Stamp(lane, lane.issued, dict(self._lanes[first_pipe].finished))

    def set(self, flag: Flag, at: Occurrence) -> None:
        self._last_up[flag] = at.op
        self._unknown.discard(flag)
        clock = self.signal(flag.source)
        if stalls := self._stalled.get(flag):
            if clock.get(self._lanes[flag.target], 0) >= stalls.popleft():  # a cycle
                self._report(Mistake.NEVER_SET, flag, self._first_stall[flag], at.op)
            self.receive(flag.target, clock)
            return
        if flag in self._raised:
            self._report(Mistake.SET_TWICE, flag, at, self._raised[flag][0].op)
        self._raised[flag] = at, clock

    def wait(self, flag: Flag, at: Occurrence) -> None:
        self._last_down[flag] = at.op
        if flag in self._raised:
            self.receive(flag.target, self._raised.pop(flag)[1])
            return
        self.order(flag.source, flag.target)
        if flag not in self._unknown:
            lane = self._lanes[flag.target]
            lane.issued += 1
            self._stalled[flag].append(lane.issued)
            self._first_stall.setdefault(flag, at)
            if flag.target is Pipe.S:
                self.order(Pipe.S, Pipe.S)
        self._unknown.discard(flag)

    def acquire(self, lock: Lock, at: Occurrence) -> None:
        self.receive(lock.pipe, self._released[lock.buffer])
        if _pairs_up(at.op):
            if lock in self._held:
                self._report(Mistake.TAKEN_TWICE, lock, at, self._held[lock].op)
            self._held[lock], self._last_up[lock] = at, at.op
            self._unknown.discard(lock)

    def release(self, lock: Lock, at: Occurrence) -> None:
        _merge(self._released[lock.buffer], self.signal(lock.pipe))
        if _pairs_up(at.op):
            if not self._held.pop(lock, None) and lock not in self._unknown:
                self._report(Mistake.NOT_TAKEN, lock, at, self._last_up.get(lock))
            self._last_down[lock] = at.op
            self._unknown.discard(lock)

    def lose_track(self, ups: Iterable[Flag | Lock], downs: Iterable[Flag | Lock]) -> None:
        """Ops that were not followed may have set or taken some, and lowered or released some."""
        for key in downs:
            was_up = (
                self._raised.pop(key, None) if isinstance(key, Flag) else self._held.pop(key, None)
            )
            if was_up is not None:
                self._unknown.add(key)
        for key in ups:
            self._unknown.add(key)
            if isinstance(key, Flag):
                self._stalled.pop(key, None)

    def finish(self) -> None:
        """The core has returned."""
        for flag, stalls in self._stalled.items():
            if stalls:
                at = self._first_stall[flag]
                self._report(Mistake.NEVER_SET, flag, at, self._last_up.get(flag))
        for flag, (at, _) in self._raised.items():
            self._report(Mistake.LEFT_SET, flag, at, self._last_down.get(flag))
        for lock, at in self._held.items():
            self._report(Mistake.LEFT_TAKEN, lock, at, self._last_down.get(lock))

    def _report(self, mistake: Mistake, of: Flag | Lock, at: Occurrence, other: Op | None) -> None:
        if all((found.of, found.mistake.code) != (of, mistake.code) for found in self.misuses):
            self._misuses[at.op, mistake] = Misuse(mistake, of, at, other)


def _pairs_up(lock_op: Op) -> bool:
    """In mode 1, locks stand in for flags, and one pipe need not both take and release them."""
    return not lock_op.attr("mode")
