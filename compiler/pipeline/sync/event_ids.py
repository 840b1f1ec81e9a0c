"""Gives each flag an event id that nothing else holds between its set and its wait."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from compiler.analysis.calls import CallGraph
from compiler.analysis.integers import integers_of_ir
from compiler.analysis.ordering.order import PIPES
from compiler.chip import MOST_EVENT_IDS, Arch, Flag, Pipe
from compiler.dialect.ir import Op
from compiler.pipeline.sync.outline import Outline
from compiler.pipeline.sync.own_signals import flags_within
from compiler.pipeline.sync.planner import Link

_ALL_FLAGS = frozenset(Flag(*flag) for flag in product(PIPES, PIPES, range(MOST_EVENT_IDS)))


class BorrowedIds:
    """The flags that callees and library routines use, and that no one may hold across them."""

    def __init__(self, calls: CallGraph, arch: Arch) -> None:
        self._calls, self.arch = calls, arch
        self._of_function: dict[Op | None, set[Flag]] = {}
        # A caller may hold a flag of its own across a call.
        callers = (function for function, made in calls.calls.items() if made)
        self.of_callers = {flag for f in callers for flag in flags_within(f, integers_of_ir())}

    def record(self, function: Op) -> None:
        """Call this once the function has all its flags."""
        own = flags_within(function, integers_of_ir())
        self._of_function[function] = own | self.within(function)

    def within(self, op: Op) -> set[Flag]:
        found: set[Flag] = set()
        for inner in (op, *op.nested()) if op.regions else (op,):
            if not inner.spec.is_call:
                found.update(inner.routine(self.arch).flags)
            elif (callee := self._calls.callee.get(inner)) in self._of_function:
                found |= self._of_function[callee]
            elif not self._calls.pipe_of(inner):  # a helper on one pipe has no use for flags
                found |= _ALL_FLAGS
        return found


def _span(link: Link) -> range:
    """The places at which a flag holds its id."""
    if link.around:
        first, last = link.around
        is_beyond = first is not link.loop, last is not link.loop
        return range(first.start + 1 - is_beyond[0], last.end + is_beyond[1])
    return range(link.set_after.end, link.wait_before.start + 1)


class EventIds:
    def __init__(self, outline: Outline, links: Iterable[Link], borrowed: BorrowedIds) -> None:
        self.count = borrowed.arch.event_ids
        flags = [link for link in links if not link.is_barrier]
        # For each pair of pipes and id, a 1 at each place where it is held.
        self._held = {
            pipes: [bytearray(outline.places) for _ in range(self.count)]
            for pipes in {link.pipes for link in flags}
        }
        self._reserve(outline.own_flags | borrowed.of_callers, range(outline.places))
        for step in outline.leaves:
            self._reserve(borrowed.within(step.op), range(step.start + 1, step.end))
        self.assigned: dict[Link, int] = {}
        # Short flags first: they are the ones in the innermost loops.
        for link in sorted(flags, key=lambda link: len(_span(link))):
            self._assign(link, 0)
        self._spread()

    def free(self, link: Link, places: range, first: int = 0) -> int | None:
        """An id for the link's pipes that nothing holds at these places."""
        held = self._held[link.pipes]
        for turn in range(first, first + self.count):
            if held[turn % self.count].find(1, places.start, places.stop) < 0:
                return turn % self.count
        return None

    def _reserve(self, flags: Iterable[Flag], places: range) -> None:
        for source, target, event in flags:
            if (source, target) in self._held and event < self.count:
                self._mark((source, target), event, places, is_held=True)

    def _assign(self, link: Link, first: int) -> None:
        if (event := self.free(link, _span(link), first)) is not None:
            self.assigned[link] = event
            self._mark(link.pipes, event, _span(link), is_held=True)

    def _mark(self, pipes: tuple[Pipe, Pipe], event: int, places: range, is_held: bool) -> None:
        self._held[pipes][event][places.start : places.stop] = bytes([is_held]) * len(places)

    def _spread(self) -> None:
        """Takes the ids in turn, so that a pipe that runs ahead seldom finds its flag still set."""
        turn: dict[tuple[Pipe, Pipe], int] = defaultdict(int)
        for link in sorted(self.assigned, key=lambda link: _span(link).start):
            self._mark(link.pipes, self.assigned[link], _span(link), is_held=False)
            self._assign(link, turn[link.pipes])  # at worst it gets its own id back
            turn[link.pipes] = self.assigned[link] + 1
