"""Which accesses must not run at the same time. A set of accesses is the bits of an integer."""

from collections import defaultdict
from collections.abc import Sequence

from compiler.analysis.footprints import Access
from compiler.analysis.regions import Region, Slot
from compiler.chip import IN_ORDER_PIPES, Arch, Pipe, Space
from compiler.dialect.ir import Value


class Conflicts:
    def __init__(self, accesses: Sequence[Access], arch: Arch) -> None:
        self.on_pipe: dict[Pipe, int] = defaultdict(int)
        users: dict[Region, int] = defaultdict(int)
        self._slots = [access.regions[0].slot for access in accesses]
        self._in_slot: dict[Slot, int] = defaultdict(int)
        self._in_ring: dict[tuple[Value, Value], int] = defaultdict(int)
        writers = 0
        for number, access in enumerate(accesses):
            bit = 1 << number
            self.on_pipe[access.pipe] |= bit
            writers |= bit if access.writes else 0
            for region in access.regions:
                users[region] |= bit
            if slot := self._slots[number]:
                self._in_slot[slot] |= bit
                self._in_ring[slot.buffer, slot.counter] |= bit
        neighbours = _neighbours(users)

        self.slot_counters = {counter for _, counter in self._in_ring}
        self._conflicts: list[int] = []
        for access in accesses:
            own_pipe, found = self.on_pipe[access.pipe], 0
            for region in access.regions:
                found |= neighbours[region]
            if not access.writes:
                # The accumulator serves one pipe at a time, even to read.
                found &= writers | (~own_pipe if access.regions[0].space is Space.ACC else 0)
            if access.pipe in IN_ORDER_PIPES[arch]:
                found &= ~own_pipe
            self._conflicts.append(found)

    def in_any_trip(self, number: int) -> int:
        return self._conflicts[number]

    def in_same_trip(self, number: int) -> int:
        return self._in_same_slot(number, 0)

    def in_last_trip(self, counter: Value, stride: int, number: int) -> int:
        slot = self._slots[number]
        is_turned = slot and slot.counter is counter
        return self._in_same_slot(number, stride) if is_turned else self._conflicts[number]

    def _in_same_slot(self, number: int, lag: int) -> int:
        """Leaves out those that took another slot, when its counter was smaller by `lag`."""
        if not (slot := self._slots[number]):
            return self._conflicts[number]
        same = slot._replace(offset=(slot.offset + lag) % slot.buffer.type.count)
        elsewhere = self._in_ring[slot.buffer, slot.counter] & ~self._in_slot[same]
        return self._conflicts[number] & ~elsewhere


def _neighbours(users: dict[Region, int]) -> dict[Region, int]:
    """For each region, the users of the regions that overlap it."""
    found = dict(users)
    memories: dict[tuple[Space, Value | None], list[Region]] = defaultdict(list)
    for region in sorted(users, key=lambda region: region.start):
        memories[region.space, region.root].append(region)

    def meet(one: Region, other: Region) -> None:
        if one.overlaps(other):
            found[one] |= users[other]
            found[other] |= users[one]

    for regions in memories.values():
        unfinished: list[Region] = []
        for region in regions:
            unfinished = [earlier for earlier in unfinished if earlier.end > region.start]
            for earlier in unfinished:
                meet(earlier, region)
            unfinished.append(region)
    for anywhere in memories.get((Space.GM, None), ()):
        for region in users:
            meet(anywhere, region)
    return found
