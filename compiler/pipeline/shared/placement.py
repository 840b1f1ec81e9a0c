"""Finds addresses in one memory for buffers whose lifetimes are known.

Sharing bytes makes pipes wait for each other, so the strategies go from no sharing to the most.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from compiler.analysis.liveness import Lifetime
from compiler.rounding import round_up


@dataclass(frozen=True, eq=False)
class Request:
    """A buffer that needs an address."""

    size: int
    alignment: int
    lifetime: Lifetime


Addresses = dict[Request, int]


def place(buffers: Sequence[Request], memory: range) -> Addresses | None:
    """Buffers that are live together get different bytes. None if no way is found."""
    if peak(buffers).size > len(memory):
        return None
    strategies = _side_by_side, _in_rotation, largest_first, _longest_lived_first
    return next(filter(None, (strategy(buffers, memory) for strategy in strategies)), None)


def _side_by_side(buffers: Sequence[Request], memory: range) -> Addresses | None:
    addresses, end = {}, memory.start
    for buffer in sorted(buffers, key=lambda buffer: -buffer.alignment):
        addresses[buffer] = round_up(end, buffer.alignment)
        end = addresses[buffer] + buffer.size
    return addresses if end <= memory.stop else None


def _in_rotation(buffers: Sequence[Request], memory: range) -> Addresses | None:
    """Goes round the memory, so that bytes are used again as late as possible."""
    floor_plan, cursor = _FloorPlan(buffers), memory.start
    for buffer in sorted(buffers, key=lambda buffer: buffer.lifetime):
        address = floor_plan.lowest_gap(buffer, cursor)
        if address + buffer.size > memory.stop:
            address = floor_plan.lowest_gap(buffer, memory.start)
        if (cursor := address + buffer.size) > memory.stop:
            return None
        floor_plan.put(buffer, address)
    return floor_plan.addresses


def largest_first(buffers: Sequence[Request], memory: range) -> Addresses | None:
    return _packed(sorted(buffers, key=lambda buffer: (-buffer.size, buffer.lifetime)), memory)


def _longest_lived_first(buffers: Sequence[Request], memory: range) -> Addresses | None:
    return _packed(sorted(buffers, key=lambda b: b.lifetime.first - b.lifetime.last), memory)


def _packed(buffers: Sequence[Request], memory: range) -> Addresses | None:
    floor_plan = _FloorPlan(buffers)
    for buffer in buffers:
        address = floor_plan.lowest_gap(buffer, memory.start)
        if address + buffer.size > memory.stop:
            return None
        floor_plan.put(buffer, address)
    return floor_plan.addresses


_Period = tuple[int, int]  # (level, n) stands for the nth run of 2**level positions
_Taken = list[int]  # the start and end of each stretch of bytes, in order; neighbours are joined


class _FloorPlan:
    """The bytes that are taken, by time: a segment tree, so that no buffer meets every other.

    Two lifetimes overlap when one holds the start of the other.
    """

    def __init__(self, buffers: Sequence[Request]) -> None:
        self.addresses: Addresses = {}
        lengths = (buffer.lifetime.last - buffer.lifetime.first + 1 for buffer in buffers)
        self._levels = range(max(lengths, default=0).bit_length())
        self._starting_in: dict[_Period, _Taken] = defaultdict(list)
        self._live_throughout: dict[_Period, _Taken] = defaultdict(list)

    def put(self, buffer: Request, address: int) -> None:
        self.addresses[buffer] = address
        for period in self._around(buffer.lifetime.first):
            _take(self._starting_in[period], address, address + buffer.size)
        for period in _periods_of(buffer.lifetime):
            _take(self._live_throughout[period], address, address + buffer.size)

    def lowest_gap(self, buffer: Request, address: int) -> int:
        """The first place from `address` on that is free all through the buffer's life."""
        earlier = map(self._live_throughout.get, self._around(buffer.lifetime.first))
        later = map(self._starting_in.get, _periods_of(buffer.lifetime))
        obstacles = [taken for taken in (*earlier, *later) if taken]
        while True:
            tried = address = round_up(address, buffer.alignment)
            for taken in obstacles:
                address = _past(taken, address, buffer.size)
            if address == tried:
                return address

    def _around(self, position: int) -> list[_Period]:
        return [(level, position >> level) for level in self._levels]


def _periods_of(lifetime: Lifetime) -> Iterator[_Period]:
    """The fewest periods that make up a lifetime."""
    level, start, stop = 0, lifetime.first, lifetime.last + 1
    while start < stop:
        if start % 2:
            yield level, start
        if stop % 2:
            yield level, stop - 1
        level, start, stop = level + 1, (start + 1) // 2, stop // 2


def _take(taken: _Taken, start: int, end: int) -> None:
    # An odd index lies inside a stretch, which then keeps its own edge.
    low, high = bisect_left(taken, start), bisect_right(taken, end)
    taken[low:high] = [edge for edge, index in ((start, low), (end, high)) if index % 2 == 0]


def _past(taken: _Taken, address: int, size: int) -> int:
    """The end of the first stretch that is in the way, or else `address`."""
    index = bisect_right(taken, address)
    if index % 2:
        return taken[index]
    return taken[index + 1] if index < len(taken) and taken[index] < address + size else address


class Peak(NamedTuple):
    position: int
    size: int


def peak(buffers: Sequence[Request]) -> Peak:
    """The first position at which the most bytes are live."""
    changes = [(buffer.lifetime.first, buffer.size) for buffer in buffers]
    changes += [(buffer.lifetime.last + 1, -buffer.size) for buffer in buffers]
    live = most = busiest = 0
    for position, change in sorted(changes):
        if (live := live + change) > most:
            most, busiest = live, position
    return Peak(busiest, most)
