"""Finds the latest unfinished access that a new one must not run beside."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.footprints import Access
from compiler.analysis.regions import Slot
from compiler.chip import Arch, Pipe, Space
from compiler.dialect.ir import Value
from compiler.dialect.types import MultiTileType, narrowed

# With more unfinished accesses than this on one pipe and memory, the next one simply waits for
# them. That keeps the search linear, and costs one stall in so many ops.
MOST_IN_FLIGHT = 256

# How much smaller a slot's counter was at the earlier access; None if that is not known.
Lag = Callable[[Value], int | None]


class Issued(NamedTuple):
    number: int  # of the access
    position: int  # of its step in the block


class AccessKind(NamedTuple):
    """Accesses of one kind are known to finish in program order."""

    pipe: Pipe
    writes: bool
    precedes: frozenset[Pipe]  # the pipes that flags inside their step have made wait for them


_Log = dict[tuple[ByteRegion, Slot | None], Issued]  # the latest access to each, oldest first


class Backlog:
    """The accesses that the steps of one block have issued."""

    def __init__(self, arch: Arch) -> None:
        self._in_order = arch.in_order_pipes
        self._logs: dict[Space, dict[Hashable, dict[AccessKind, _Log]]] = defaultdict(dict)

    def add(self, access: Access, precedes: frozenset[Pipe], issued: Issued) -> None:
        if access.is_release:
            return
        if access.only_waits:
            precedes |= {access.last_pipe}
        kind = AccessKind(access.last_pipe, access.writes, precedes)
        for region in access.regions:
            log = self._logs[region.space].setdefault(region.root, {}).setdefault(kind, {})
            log.pop((region, access.slot), None)
            log[region, access.slot] = issued

    def conflicts(
        self, access: Access, finished: Callable[[AccessKind], int], lag: Lag
    ) -> Iterator[tuple[Pipe, Issued]]:
        """The latest of each kind. `finished` gives the last position whose accesses have ended."""
        writes = access.writes
        is_in_order = access.is_release or access.only_waits or access.pipe in self._in_order
        for region in access.regions:
            for logs in self._memories(region):
                for kind, log in logs.items():
                    if kind.pipe is access.pipe:
                        may_clash = (writes or kind.writes) and not is_in_order
                    else:  # the accumulator serves one pipe at a time, even to read
                        may_clash = writes or kind.writes or region.space is Space.ACC
                    if may_clash and (
                        issued := _latest(log, region, access.slot, finished(kind), lag)
                    ):
                        yield kind.pipe, issued

    def _memories(self, region: ByteRegion) -> Iterable[dict[AccessKind, _Log]]:
        by_root = self._logs[region.space]
        if region.space is not Space.GM:
            return [by_root.get(region.root, {})]
        if region.root is None:
            return by_root.values()
        return by_root.get(region.root, {}), by_root.get(None, {})


def _latest(
    log: _Log, region: ByteRegion, slot: Slot | None, finished: int, lag: Lag
) -> Issued | None:
    start, end = region.start, region.end
    for count, ((other, other_slot), issued) in enumerate(reversed(log.items())):
        if issued.position <= finished:
            break
        if count == MOST_IN_FLIGHT:
            return next(reversed(log.values()))
        meets = other.start < end and start < other.end and region.overlaps(other)
        if meets and not _are_other_slots(other_slot, slot, lag):
            return issued
    return None


def _are_other_slots(earlier: Slot | None, later: Slot | None, lag: Lag) -> bool:
    if not earlier or not later or earlier.buffer is not later.buffer:
        return False
    if earlier.counter is not later.counter or (behind := lag(later.counter)) is None:
        return False
    if earlier.period != later.period or behind % later.period:
        return False
    turns = later.offset + behind // later.period - earlier.offset
    return bool(turns % narrowed(later.buffer.type, MultiTileType).count)
