"""Gives each flag an event id that nothing else holds between its set and its wait."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from compiler.analysis.calls import CallGraph
from compiler.analysis.footprints import routine
from compiler.chip import EVENT_IDS, Arch, Pipe
from compiler.dialect.ir import Op
from compiler.pipeline.sync.outline import Outline
from compiler.pipeline.sync.planner import Link

_STATIC_FLAGS = ("pto.set_flag", "pto.wait_flag")
FLAG_OPS = (
    *_STATIC_FLAGS,
    *("pto.set_flag_dyn", "pto.wait_flag_dyn", "pto.record_event", "pto.wait_event"),
)
# For each pair of pipes, some of its event ids. Those under None are taken of every pair.
_Ids = set[tuple[tuple[Pipe, Pipe] | None, int]]


def _first_ids(count: int) -> _Ids:
    return set(product([None], range(count)))


class BorrowedIds:
    """The ids that callees and library routines use, and that no flag may hold across them."""

    def __init__(self, calls: CallGraph, arch: Arch) -> None:
        self._calls, self._arch = calls, arch
        self._of_function: dict[Op | None, _Ids] = {}

    def record(self, function: Op) -> None:
        """Call this once the function has all its flags."""
        self._of_function[function] = self.within(function)

    def within(self, op: Op) -> _Ids:
        found: _Ids = set()
        for inner in (op, *op.nested()) if op.regions else (op,):
            if inner.name == "func.call":
                known = self._of_function.get(self._calls.callee.get(inner))
                found |= _first_ids(EVENT_IDS) if known is None else known
            elif inner.name in _STATIC_FLAGS:
                event = int(inner.attr("event_id").removeprefix("EVENT_ID"))
                found.add(((inner.attr("src_pipe"), inner.attr("dst_pipe")), event))
            elif inner.name in FLAG_OPS:
                found |= _first_ids(EVENT_IDS)
            elif steps := routine(inner, self._arch):
                found |= _first_ids(steps.event_ids)
        return found


def _span(link: Link) -> range:
    """The places at which a flag holds its id."""
    if link.loop:
        return range(link.loop.start + 1, link.loop.end)
    return range(link.set_after.end, link.wait_before.start + 1)


class EventIds:
    def __init__(self, outline: Outline, links: Iterable[Link], borrowed: BorrowedIds) -> None:
        flags = [link for link in links if not link.is_barrier]
        # For each pair of pipes and id, a 1 at each place where it is held.
        self._held = {
            pipes: [bytearray(outline.places) for _ in range(EVENT_IDS)]
            for pipes in {link.pipes for link in flags}
        }
        for step in outline.leaves:
            for pipes, event in borrowed.within(step.op):
                for pair in self._held.keys() & {pipes} if pipes else self._held:
                    self._mark(pair, event, range(step.start + 1, step.end), is_held=True)
        self.assigned: dict[Link, int] = {}
        # Short flags first: they are the ones in the innermost loops.
        for link in sorted(flags, key=lambda link: len(_span(link))):
            self._assign(link, 0)
        self._spread()

    def free(self, link: Link, places: range, first: int = 0) -> int | None:
        """An id for the link's pipes that nothing holds at these places."""
        held = self._held[link.pipes]
        for turn in range(first, first + EVENT_IDS):
            if held[turn % EVENT_IDS].find(1, places.start, places.stop) < 0:
                return turn % EVENT_IDS
        return None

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
