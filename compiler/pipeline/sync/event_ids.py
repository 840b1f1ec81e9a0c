"""Gives each flag an event id that no other holds between its set and its wait."""

from collections import defaultdict
from collections.abc import Iterable

from compiler.analysis.footprints import routine
from compiler.chip import EVENT_IDS, Arch, Pipe
from compiler.pipeline.sync.outline import Outline
from compiler.pipeline.sync.planner import Link


def _span(link: Link) -> range:
    if link.loop:
        return range(link.loop.start + 1, link.loop.end)
    return range(link.set_after.end, link.wait_before.start + 1)


def _bits(places: range) -> int:
    return (1 << places.stop) - (1 << places.start)


class EventIds:
    def __init__(self, outline: Outline, flags: Iterable[Link], arch: Arch) -> None:
        library = [0] * EVENT_IDS
        for step in outline.plain_steps:
            if inner := routine(step.op, arch):
                for event in range(inner.event_ids):
                    library[event] |= _bits(range(step.start + 1, step.end))
        # For each pair of pipes and id, the places where it is held.
        self._held: dict[tuple[Pipe, Pipe], list[int]] = defaultdict(library.copy)
        self.assigned: dict[Link, int] = {}
        # Short flags first: they are the ones in the innermost loops.
        for link in sorted(flags, key=lambda link: len(_span(link))):
            if (free := self.free(link, _span(link))) is not None:
                self.assigned[link] = free
                self._toggle(link)
        self._spread()

    def free(self, link: Link, places: range, first: int = 0) -> int | None:
        """An id for the link's pipes that nothing holds at these places."""
        held, wanted = self._held[link.pipes], _bits(places)
        events = (event % EVENT_IDS for event in range(first, first + EVENT_IDS))
        return next((event for event in events if not held[event] & wanted), None)

    def _toggle(self, link: Link) -> None:
        self._held[link.pipes][self.assigned[link]] ^= _bits(_span(link))

    def _spread(self) -> None:
        """Takes the ids in turn, so that a pipe that runs ahead seldom finds its flag still set."""
        turn: dict[tuple[Pipe, Pipe], int] = defaultdict(int)
        for link in sorted(self.assigned, key=lambda link: _span(link).start):
            self._toggle(link)
            event = self.free(link, _span(link), turn[link.pipes])
            assert event is not None, "its own id is free"
            self.assigned[link], turn[link.pipes] = event, event + 1
            self._toggle(link)
