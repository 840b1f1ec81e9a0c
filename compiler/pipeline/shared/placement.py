"""Finds addresses in one memory for buffers whose lifetimes are known.

Sharing bytes makes pipes wait for each other, so the strategies go from no sharing to the most.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from compiler.analysis.liveness import Lifetime


@dataclass(frozen=True, eq=False)
class Buffer:
    size: int
    alignment: int
    lifetime: Lifetime


Addresses = dict[Buffer, int]


def place(buffers: Sequence[Buffer], memory: range) -> Addresses | None:
    """Buffers that are live together get different bytes. None if no way is found."""
    if peak(buffers).size > len(memory):
        return None
    strategies = _side_by_side, _in_rotation, largest_first, _longest_lived_first
    return next(filter(None, (strategy(buffers, memory) for strategy in strategies)), None)


def _side_by_side(buffers: Sequence[Buffer], memory: range) -> Addresses | None:
    addresses, end = {}, memory.start
    for buffer in sorted(buffers, key=lambda buffer: -buffer.alignment):
        addresses[buffer] = end + -end % buffer.alignment
        end = addresses[buffer] + buffer.size
    return addresses if end <= memory.stop else None


def _in_rotation(buffers: Sequence[Buffer], memory: range) -> Addresses | None:
    """Goes round the memory, so that bytes are used again as late as possible."""
    addresses: Addresses = {}
    live: list[Buffer] = []
    cursor = memory.start
    for buffer in sorted(buffers, key=lambda buffer: buffer.lifetime):
        live = [other for other in live if other.lifetime.overlaps(buffer.lifetime)]
        address = _lowest_gap(buffer, live, addresses, cursor)
        if address + buffer.size > memory.stop:
            address = _lowest_gap(buffer, live, addresses, memory.start)
        if (cursor := address + buffer.size) > memory.stop:
            return None
        addresses[buffer] = address
        live.append(buffer)
    return addresses


def largest_first(buffers: Sequence[Buffer], memory: range) -> Addresses | None:
    return _packed(sorted(buffers, key=lambda buffer: (-buffer.size, buffer.lifetime)), memory)


def _longest_lived_first(buffers: Sequence[Buffer], memory: range) -> Addresses | None:
    return _packed(sorted(buffers, key=lambda b: b.lifetime.first - b.lifetime.last), memory)


def _packed(buffers: Sequence[Buffer], memory: range) -> Addresses | None:
    addresses: Addresses = {}
    for buffer in buffers:
        live = [other for other in addresses if other.lifetime.overlaps(buffer.lifetime)]
        addresses[buffer] = _lowest_gap(buffer, live, addresses, memory.start)
        if addresses[buffer] + buffer.size > memory.stop:
            return None
    return addresses


def _lowest_gap(buffer: Buffer, live: Iterable[Buffer], addresses: Addresses, start: int) -> int:
    for other in sorted(live, key=addresses.__getitem__):
        if start + -start % buffer.alignment + buffer.size <= addresses[other]:
            break
        start = max(start, addresses[other] + other.size)
    return start + -start % buffer.alignment


class Peak(NamedTuple):
    position: int
    size: int


def peak(buffers: Sequence[Buffer]) -> Peak:
    """The first position at which the most bytes are live."""
    changes = [(buffer.lifetime.first, buffer.size) for buffer in buffers]
    changes += [(buffer.lifetime.last + 1, -buffer.size) for buffer in buffers]
    live = most = busiest = 0
    for position, change in sorted(changes):
        if (live := live + change) > most:
            most, busiest = live, position
    return Peak(busiest, most)
