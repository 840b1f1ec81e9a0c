"""Chooses the flags and barriers that order every conflict, and none that others imply.

Blocks are solved from the inside out. A solved step is known to the block around it only by its
`Summary`. Both halves of a flag stand in one block, so they pair up on every path.

The state of a sweep over a block is, for each pipe, the accesses that it cannot yet take to be
finished. Above the accesses there is one more bit for each pipe, which stands for all that the
pipe was given before the block.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from compiler.analysis.footprints import Access
from compiler.chip import Arch, Pipe
from compiler.pipeline.sync.conflicts import Conflicts
from compiler.pipeline.sync.outline import Outline, Shape, Step

Pending = dict[Pipe, int]


@dataclass(eq=False, slots=True)
class Link:
    """A flag from the pipe of one access to that of a later one; on one pipe, a barrier."""

    earlier: Access
    later: Access
    set_after: Step
    wait_before: Step
    loop: Step | None  # if the wait is one trip after the set

    @property
    def pipes(self) -> tuple[Pipe, Pipe]:
        return self.earlier.pipe, self.later.pipe

    @property
    def is_barrier(self) -> bool:
        return self.earlier.pipe is self.later.pipe


class Need(NamedTuple):
    """An access in a step, whose conflicts before that step must have finished."""

    number: int
    follows: tuple[Pipe, ...]  # the pipes that flags inside the step already put ahead of it


class Summary(NamedTuple):
    needs: list[Need]
    pending: Pending  # at the step's end, counted from its start


class _Sweep(NamedTuple):
    conflicts: Callable[[int], int]  # of an access, with those that are pending
    loop: Step | None = None  # if those are from an earlier trip of it
    has_slack: bool = False  # a whole trip lies between


def plan(outline: Outline, arch: Arch) -> list[Link]:
    planner = _Planner(outline.accesses, arch)
    planner.block(outline.steps)
    return planner.links


class _Planner:
    def __init__(self, accesses: Sequence[Access], arch: Arch) -> None:
        self.accesses = accesses
        self.conflicts = Conflicts(accesses, arch)
        self.links: list[Link] = []
        self.all_accesses = (1 << len(accesses)) - 1
        pipes = self.conflicts.on_pipe
        self.before = {pipe: 1 << number for number, pipe in enumerate(pipes, len(accesses))}
        self.work = {pipe: pipes[pipe] | self.before[pipe] for pipe in pipes}
        self.at_start = dict.fromkeys(pipes, sum(self.before.values()))

    def summary(self, step: Step) -> Summary:
        if step.shape is Shape.PLAIN:
            own = (1 << step.accesses.stop) - (1 << step.accesses.start)
            pending = {pipe: earlier | own for pipe, earlier in self.at_start.items()}
            return Summary([Need(number, ()) for number in step.accesses], pending)
        if step.shape is Shape.LOOP:
            return self.loop(step)
        if step.shape is Shape.BRANCH:
            arms = [self.block(arm) for arm in step.arms]
            ends = [arm.pending for arm in arms] + [self.at_start] * step.may_skip
            return Summary([need for arm in arms for need in arm.needs], _either(ends))
        # A tangle is fenced in by full barriers.
        drained = Pipe(step.op.attr("pipe")) if step.shape is Shape.BARRIER else Pipe.ALL
        if drained is Pipe.ALL:
            return Summary([], dict.fromkeys(self.at_start, 0))
        pending = dict(self.at_start)
        if drained in pending:
            pending[drained] &= ~self.before[drained]
        return Summary([], pending)

    def block(self, steps: list[Step]) -> Summary:
        return _Block(self, steps).order_within_trip()

    def loop(self, loop: Step) -> Summary:
        body = _Block(self, loop.arms[0])
        summary = body.order_within_trip()
        count = len(self.links)
        body.order_across_trips(loop, summary.pending)
        if len(self.links) == count:
            ends = [summary.pending] + [self.at_start] * loop.may_skip
            return Summary(summary.needs, _either(ends))
        # The new flags are also set before the loop and waited for after it, which orders more.
        carried = [link for link in self.links[count:] if not link.is_barrier]
        for link in carried:
            body.signals[link] = self.signal(link, self.at_start) | self.all_accesses
        skipped = body.received(carried, self.at_start)
        summary = body.order_within_trip()
        ends = [body.received(carried, summary.pending)] + [skipped] * loop.may_skip
        return Summary(summary.needs, _either(ends))

    def signal(self, link: Link, pending: Pending) -> int:
        """What a flag that is set now does not vouch for."""
        pipe = link.earlier.pipe
        return pending[pipe] & ~self.work[pipe]

    def unfinished(self, pipe: Pipe, follows: Iterable[Pipe], pending: Pending) -> int:
        found = pending[pipe]
        for ahead in follows:
            found &= pending[ahead] & ~self.work[ahead]
        return found

    def finished_pipes(self, pending: int) -> tuple[Pipe, ...]:
        return tuple(pipe for pipe, earlier in self.before.items() if not pending & earlier)


class _Block:
    def __init__(self, planner: _Planner, steps: list[Step]) -> None:
        self.planner = planner
        self.steps = steps
        self.summaries = [planner.summary(step) for step in steps]
        self.ends = [step.accesses.stop for step in steps]
        self.waits: dict[Step, list[Link]] = defaultdict(list)
        self.sets: dict[Step, list[Link]] = defaultdict(list)
        self.signals: dict[Link, int] = {}
        self.after: dict[Step, Pending] = {}

    def order_within_trip(self) -> Summary:
        planner = self.planner
        pending, needs = planner.at_start, []
        sweep = _Sweep(planner.conflicts.in_same_trip)
        for step, summary in zip(self.steps, self.summaries, strict=True):
            pending = self.received(self.waits[step], pending)
            pending = self._satisfied(step, summary.needs, pending, sweep)
            for number, follows in summary.needs:
                unfinished = planner.unfinished(planner.accesses[number].pipe, follows, pending)
                needs.append(Need(number, planner.finished_pipes(unfinished)))
            pending = self._past(step, summary, pending)
            for pipe, left in summary.pending.items():
                pending[pipe] |= left & planner.all_accesses
            self.after[step] = pending
            for link in self.sets[step]:
                self._record(link)
        return Summary(needs, pending)

    def order_across_trips(self, loop: Step, pending: Pending) -> None:
        """Follows what one trip leaves pending through the later ones."""
        conflicts = self.planner.conflicts
        if loop.stride and (counter := loop.op.body.args[0]) in conflicts.slot_counters:
            # Where slots take turns, much can be left to run during the next trip.
            in_last_trip = partial(conflicts.in_last_trip, counter, loop.stride)
            pending = self._next_trip(pending, _Sweep(in_last_trip, loop))
            self._next_trip(pending, _Sweep(conflicts.in_any_trip, loop, has_slack=True))
        else:
            self._next_trip(pending, _Sweep(conflicts.in_any_trip, loop))

    def _next_trip(self, pending: Pending, sweep: _Sweep) -> Pending:
        for step, summary in zip(self.steps, self.summaries, strict=True):
            pending = self.received(self.waits[step], pending)
            pending = self._satisfied(step, summary.needs, pending, sweep)
            pending = self._past(step, summary, pending)
            for link in self.sets[step]:
                self.signals[link] = self.planner.signal(link, pending)
        return pending

    def received(self, links: Iterable[Link], pending: Pending) -> Pending:
        for link in links:
            pipe = link.later.pipe
            left = ~self.planner.work[pipe] if link.is_barrier else self.signals[link]
            pending = pending | {pipe: pending[pipe] & left}
        return pending

    def _past(self, step: Step, summary: Summary, pending: Pending) -> Pending:
        """What is still pending after a step, of what was pending before it."""
        if step.shape is Shape.PLAIN:
            return dict(pending)
        planner = self.planner
        return {
            pipe: planner.unfinished(pipe, planner.finished_pipes(left), pending)
            for pipe, left in summary.pending.items()
        }

    def _record(self, link: Link) -> None:
        done = link.set_after.accesses.stop
        later = self.planner.all_accesses >> done << done
        self.signals[link] = self.planner.signal(link, self.after[link.set_after]) | later

    def _satisfied(self, step: Step, needs: list[Need], pending: Pending, sweep: _Sweep) -> Pending:
        """Adds links in front of a step until it can run."""
        planner, accesses = self.planner, self.planner.accesses
        while True:
            # Flags before barriers, and the latest access first: these may imply the others.
            unmet = []
            for need in needs:
                pipe = accesses[need.number].pipe
                unfinished = planner.unfinished(pipe, need.follows, pending)
                if racing := sweep.conflicts(need.number) & unfinished:
                    elsewhere = racing & ~planner.work[pipe]
                    unmet.append((bool(elsewhere), (elsewhere or racing).bit_length() - 1, need))
            if not unmet:
                return pending
            _, earlier, need = max(unmet, key=lambda race: race[:2])
            source = self.steps[bisect_right(self.ends, earlier)]
            link = Link(accesses[earlier], accesses[need.number], source, step, sweep.loop)
            if not link.is_barrier:
                if sweep.has_slack or (sweep.loop and source.start < step.start):
                    link.wait_before = source  # the last moment before the flag is set again
                self.sets[source].append(link)
                self._record(link)
            self.waits[link.wait_before].append(link)
            planner.links.append(link)
            pending = self.received([link], pending)
            needs = [need for *_, need in unmet]


def _either(ends: list[Pending]) -> Pending:
    merged = dict.fromkeys(ends[0], 0)
    for end in ends:
        for pipe, pending in end.items():
            merged[pipe] |= pending
    return merged
