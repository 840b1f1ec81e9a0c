"""Chooses the flags and barriers that order every conflict, and none that others imply.

Blocks are solved from the inside out. A solved step is known to the block around it only by its
`Summary`. Both halves of a flag stand in one block, so they pair up on every path.

A sweep over a block keeps a vector clock for each pipe, whose times are positions of steps.
`clocks[V][MTE2] == 3` says that V has waited for all that MTE2 was given up to the end of step 3.
The next iteration of a loop goes on counting where the first one stopped.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from compiler.analysis.footprints import Access
from compiler.chip import Arch, Flag, Pipe
from compiler.dialect.ir import Value
from compiler.pipeline.sync.conflicts import AccessKind, Backlog, Issued
from compiler.pipeline.sync.outline import Outline, OutlineStep, StepKind

Pipes = frozenset[Pipe]
Clock = dict[Pipe, int]  # only the pipes that were waited for; never changed in place
Clocks = dict[Pipe, Clock]
_NO_PIPES: Pipes = frozenset()
_NEVER, _BEFORE_BLOCK, _FOR_EVER = -2, -1, 1 << 62


@dataclass(eq=False, slots=True)
class Link:
    """A flag from the pipe of one access to that of a later one; on one pipe, a barrier."""

    earlier: Access
    later: Access
    set_after: OutlineStep
    wait_before: OutlineStep
    loop: OutlineStep | None  # if the wait is one iteration after the set
    # Such a flag is also set before the first of these steps, and waited for after the second.
    around: tuple[OutlineStep, OutlineStep] | None = None

    @property
    def pipes(self) -> tuple[Pipe, Pipe]:
        return self.earlier.last_pipe, self.later.pipe

    @property
    def is_barrier(self) -> bool:
        return self.earlier.last_pipe is self.later.pipe


class Summary(NamedTuple):
    """What the flags inside a step order, on every path through it. Accesses go by number."""

    follows: dict[int, Pipes]  # for each access, the pipes whose earlier work it waits for
    precedes: dict[int, Pipes]  # for each access, the pipes that have waited for it by the end
    drains: dict[Pipe, Pipes]  # for each pipe, those whose earlier work it has waited for by then


class _Iteration(NamedTuple):
    """A sweep looks for conflicts with the accesses of iteration 0."""

    number: int = 0
    loop: OutlineStep | None = None

    def lag(self, counter: Value) -> int | None:
        if not self.loop:
            return 0
        is_next_turn = self.number == 1 and self.loop.stride and counter is _counter_of(self.loop)
        return self.loop.stride if is_next_turn else None


def plan(outline: Outline, arch: Arch) -> list[Link]:
    planner = _Planner(outline, arch)
    _Block(planner, outline.steps)
    return planner.links


class _Planner:
    def __init__(self, outline: Outline, arch: Arch) -> None:
        self.accesses = accesses = outline.accesses
        self.arch = arch
        self.links: list[Link] = []
        self.pipes = frozenset(
            {pipe for access in accesses for pipe in (access.pipe, access.last_pipe)}
            | outline.signal_pipes
        )
        self.at_start: Clocks = {pipe: {} for pipe in self.pipes}
        self._steps = outline.steps
        loops = [step for step in outline.steps if step.arms]
        self._main_loop = loops[0] if len(loops) == 1 else None
        slots = (access.slot for access in accesses)
        self._slot_counters = {slot.counter for slot in slots if slot}

    def summary(self, step: OutlineStep) -> Summary:
        if step.kind in (StepKind.PLAIN, StepKind.SIGNAL, StepKind.DRAINED):
            unordered = dict.fromkeys(step.accesses, _NO_PIPES)
            if step.kind is not StepKind.DRAINED:
                return Summary(unordered, unordered, {})
            return Summary(unordered, {}, dict.fromkeys(self.pipes, self.pipes))
        if step.kind is StepKind.LOOP:
            return self._loop(step)
        if step.kind is StepKind.BRANCH:
            arms = [_Block(self, arm).summary() for arm in step.arms]
            return _either(arms + [Summary({}, {}, {})] * step.may_skip)
        # Unstructured control flow is fenced in by full barriers.
        pipe = Pipe(step.op.attr("pipe")) if step.kind is StepKind.BARRIER else Pipe.ALL
        drained = self.pipes if pipe is Pipe.ALL else self.pipes & {pipe}
        return Summary({}, {}, dict.fromkeys(drained, drained))

    def _loop(self, loop: OutlineStep) -> Summary:
        first, body = len(self.links), _Block(self, loop.arms[0])
        count = len(self.links)
        clocks = body.sweep(body.at_end, _Iteration(1, loop))
        if loop.stride and _counter_of(loop) in self._slot_counters:
            body.sweep(clocks, _Iteration(2, loop))  # slots that take turns meet again later
        carried = self.links[count:]
        if loop is self._main_loop:
            # Set at the very start, its flags hold up nothing in the first iteration.
            skipped, around = Summary({}, {}, {}), (self._steps[0], self._steps[-1])
        else:
            skipped, around = body.wrap_round(carried), (loop, loop)
        if len(loop.arms[0]) == 1 and not carried and not self._slot_counters:
            # Around nothing but another loop, the iterations of that follow each other directly.
            # So its flags stay in flight, and are not drained each time.
            carried = [link for link in self.links[first:] if link.loop is loop.arms[0][0]]
        for link in carried:
            link.loop, link.around = loop, around
        return _either([body.summary()] + [skipped] * loop.may_skip)


class _Block:
    """Making one orders the conflicts within one run of its steps."""

    def __init__(self, planner: _Planner, steps: list[OutlineStep]) -> None:
        self._planner = planner
        self._steps = steps
        self._summaries = [planner.summary(step) for step in steps]
        self._backlog = Backlog(planner.arch)
        self._waits: dict[OutlineStep, list[Link]] = defaultdict(list)
        self._sets: dict[OutlineStep, list[Link]] = defaultdict(list)
        self._signals: dict[Link, Clock] = {}  # what each flag vouched for when it was last set
        self._sent: dict[Hashable, Clock] = {}  # the same, for the function's own signals
        # The clocks of iteration 0, as each step starts and ends.
        self._before: dict[int, Clocks] = {}
        self._after: dict[int, Clocks] = {}
        self.at_end = self.sweep(planner.at_start, _Iteration())

    def sweep(self, clocks: Clocks, iteration: _Iteration, is_solved: bool = False) -> Clocks:
        """Goes through the steps once, and adds the links that they need."""
        # An id that is computed may be another one on the next iteration.
        self._sent = {
            k: c for k, c in self._sent.items() if iteration.number and isinstance(k, Flag | int)
        }
        for position, step in enumerate(self._steps):
            now, summary = iteration.number * len(self._steps) + position, self._summaries[position]
            clocks = self._received(self._waits.get(step, ()), clocks, now)
            if not is_solved:
                clocks = self._satisfied(position, clocks, iteration, now)
            before, clocks = clocks, _drained(clocks, summary.drains, now)
            if step.signal or step.flags:
                clocks = self._with_own_signal(step, clocks, now)
            if not iteration.number:
                self._before[position], self._after[position] = before, clocks
                for number, pipes in () if is_solved else summary.precedes.items():
                    access = self._planner.accesses[number]
                    self._backlog.add(access, pipes, Issued(number, position))
            for link in self._sets.get(step, ()):
                self._signal(link, clocks, now)
        return clocks

    def _with_own_signal(self, step: OutlineStep, clocks: Clocks, now: int) -> Clocks:
        signal = step.signal
        sent = self._sent.get(signal.key, {}) if signal else {}
        for flag in step.flags:  # a flag is received once; the release of a lock holds for all
            self._sent.pop(flag, None)
        if signal is None:
            return clocks
        if signal.sends:
            self._sent[signal.key] = clocks[signal.pipe] | {signal.pipe: now}
            return clocks
        return clocks | {signal.pipe: _merged(clocks[signal.pipe], sent)}

    def wrap_round(self, carried: list[Link]) -> Summary:
        """Carried flags are also set before their loop and waited for after it, which orders more.

        Gives the summary of a loop that makes no iteration.
        """
        flags, at_start = [link for link in carried if not link.is_barrier], self._planner.at_start
        for link in flags:
            self._signal(link, at_start, _BEFORE_BLOCK)
        skipped = self._received(flags, at_start, 0)
        if carried:
            at_end = self.sweep(at_start, _Iteration(), is_solved=True)
            self.at_end = self._received(flags, at_end, len(self._steps))
        return Summary({}, {}, _waited_for(skipped))

    def summary(self) -> Summary:
        """An access that is ordered with every pipe is left out."""
        accesses, every_pipe = self._planner.accesses, self._planner.pipes
        found = Summary({}, {}, _waited_for(self.at_end))
        for position, inner in enumerate(self._summaries):
            for number, pipes in inner.follows.items():
                clock = _having_waited(self._before[position], accesses[number].pipe, pipes, 0)
                if len(clock) < len(every_pipe):
                    found.follows[number] = frozenset(clock)
            for number, pipes in inner.precedes.items():
                kind = AccessKind(accesses[number].last_pipe, accesses[number].writes, pipes)
                waiting = [p for p in every_pipe if _finished(p, self.at_end[p], kind) >= position]
                if len(waiting) < len(every_pipe):
                    found.precedes[number] = frozenset(waiting)
        return found

    def _satisfied(self, position: int, clocks: Clocks, iteration: _Iteration, now: int) -> Clocks:
        """Adds links in front of a step until it can run."""
        accesses, follows = self._planner.accesses, self._summaries[position].follows
        unsure: Iterable[int] = follows
        while True:
            races = []
            for number in unsure:
                access = accesses[number]
                clock = _having_waited(clocks, access.pipe, follows[number], now)
                finished = partial(_finished, access.pipe, clock)
                for pipe, earlier in self._backlog.conflicts(access, finished, iteration.lag):
                    races.append(_Race(pipe is not access.pipe, earlier, number))
            if not races:
                return clocks
            # Flags before barriers, and the latest access first: these may imply the others.
            first = max(races, key=lambda race: (race.needs_flag, race.earlier))
            clocks = self._received([self._link(first, position, iteration)], clocks, now)
            unsure = dict.fromkeys(race.later for race in races)

    def _link(self, race: "_Race", position: int, iteration: _Iteration) -> Link:
        accesses, (number, source) = self._planner.accesses, race.earlier
        ends = self._steps[source], self._steps[position]
        link = Link(accesses[number], accesses[race.later], *ends, iteration.loop)
        if race.needs_flag:
            if iteration.number * len(self._steps) + position > len(self._steps) + source:
                link.wait_before = link.set_after  # the last point before it is set again
            self._sets[link.set_after].append(link)
            self._signal(link, self._after[source], source)
        self._waits[link.wait_before].append(link)
        self._planner.links.append(link)
        return link

    def _signal(self, link: Link, clocks: Clocks, time: int) -> None:
        pipe = link.earlier.last_pipe
        self._signals[link] = clocks[pipe] | {pipe: time}

    def _received(self, links: Iterable[Link], clocks: Clocks, now: int) -> Clocks:
        for link in links:
            pipe = link.later.pipe
            signal = {pipe: now - 1} if link.is_barrier else self._signals[link]
            clocks = clocks | {pipe: _merged(clocks[pipe], signal)}
        return clocks


class _Race(NamedTuple):
    needs_flag: bool  # and not a barrier
    earlier: Issued
    later: int


def _counter_of(loop: OutlineStep) -> Value:
    return loop.op.body.args[0]


def _merged(clock: Clock, other: Clock) -> Clock:
    return clock | {pipe: time for pipe, time in other.items() if time > clock.get(pipe, _NEVER)}


def _having_waited(clocks: Clocks, pipe: Pipe, others: Pipes, now: int) -> Clock:
    """The clock of a pipe that has waited for all that the others were given before step `now`."""
    clock = clocks[pipe]
    for other in others:
        clock = _merged(clock, clocks[other] | {other: now - 1})
    return clock


def _drained(clocks: Clocks, drains: dict[Pipe, Pipes], now: int) -> Clocks:
    if not drains:
        return clocks
    return clocks | {pipe: _having_waited(clocks, pipe, drains[pipe], now) for pipe in drains}


def _finished(pipe: Pipe, clock: Clock, kind: AccessKind) -> int:
    """The last position whose accesses of this kind a pipe with this clock can rely on."""
    if pipe in kind.precedes:
        return _FOR_EVER
    time = clock.get(kind.pipe, _NEVER)
    for witness in kind.precedes:
        time = max(time, clock.get(witness, _NEVER))
    return time


def _waited_for(clocks: Clocks) -> dict[Pipe, Pipes]:
    return {pipe: frozenset(clock) for pipe, clock in clocks.items() if clock}


def _either(paths: list[Summary]) -> Summary:
    """The summary of a step that takes one of these paths."""
    either, *others = paths
    for path in others:
        shared = either.drains.keys() & path.drains.keys()
        drains = {pipe: either.drains[pipe] & path.drains[pipe] for pipe in shared}
        either = Summary(either.follows | path.follows, either.precedes | path.precedes, drains)
    return either
