"""Finds the accesses of different cores to global memory that no signal ordered.

The accesses are logged while the kernel runs. When asked, those to each buffer that was written
are replayed on its shadows, which hold for each byte the number of the access that last touched it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from compiler.analysis.ordering.global_memory import Clash, GlobalAccess, cache_lines
from compiler.simulator.machine.memory import Access, Memory
from compiler.simulator.machine.pages import sparse_zeros
from compiler.simulator.numerics.data import Array

_Logged = tuple[Access, GlobalAccess]


def addresses(access: Access) -> Array:
    """The offset in its memory of each byte that an access touches."""
    starts = access.element_offsets().reshape(-1, 1) + access.start.offset
    return np.asarray(starts + np.arange(access.dtype.itemsize)).ravel()


class GlobalLog:
    def __init__(self) -> None:
        self._logs: dict[Memory, list[_Logged]] = defaultdict(list)
        self._replays: dict[Memory, _Shadows] = {}

    def add(self, access: Access, made: GlobalAccess) -> None:
        self._logs[access.start.memory].append((access, made))

    def new_clashes(self) -> list[Clash]:
        """The clashes on a byte that have happened since the last call."""
        found: list[Clash] = []
        for memory, log in self._logs.items():
            if memory.is_touched:
                found += self._replay(memory, log).catch_up()
        return found

    def clashes(self) -> Iterator[Clash]:
        for memory, log in self._logs.items():
            if memory.is_touched and len({made.core for _, made in log}) > 1:
                replay = self._replay(memory, log)
                replay.catch_up()
                yield from replay.clashes
                yield from replay.shared_lines()
                del self._replays[memory]  # its shadows are twelve times as large as the buffer

    def _replay(self, memory: Memory, log: Sequence[_Logged]) -> "_Shadows":
        if memory not in self._replays:
            self._replays[memory] = _Shadows(memory, log)
        return self._replays[memory]


class _Shadows:
    def __init__(self, memory: Memory, log: Sequence[_Logged]) -> None:
        self._memory, self._log = memory, log
        self._done = 0
        # The first reader is kept beside the last, or a core's own read would hide another's.
        self._shadows = [sparse_zeros((memory.size,), np.uint32) for _ in range(3)]
        self.clashes: list[Clash] = []

    def catch_up(self) -> list[Clash]:
        """Replays what was logged since the last call, and gives the clashes in that."""
        (writer, first_reader, last_reader), before = self._shadows, len(self.clashes)
        for number, (access, made) in enumerate(self._log[self._done :], start=self._done + 1):
            touched = addresses(access)
            for shadow in self._shadows if made.touch.writes else [writer]:
                if clash := self._clash(shadow, touched, made):
                    self.clashes.append(clash)
            if made.touch.writes:
                writer[touched], first_reader[touched], last_reader[touched] = number, 0, 0
            else:
                first_reader[touched[first_reader[touched] == 0]] = last_reader[touched] = number
        self._done = len(self._log)
        return self.clashes[before:]

    def shared_lines(self) -> Iterator[Clash]:
        """The cached stores that undo another core's. Only the whole log can tell."""
        clashing = {each.op for clash in self.clashes for each in (clash.first, clash.second)}
        for access, made in self._log:
            if made.is_cached and made.op not in clashing:
                lines = cache_lines(*access.reach())
                touched = np.arange(lines.start, min(lines.stop, self._memory.size))
                if clash := self._clash(self._shadows[0], touched, made):
                    clashing.add(made.op)
                    yield clash._replace(shares_only_a_line=True)

    def _clash(self, shadow: Array, touched: Array, made: GlobalAccess) -> Clash | None:
        numbers = shadow[touched]
        for number in np.unique(numbers[numbers > 0]):
            if (other := self._log[number - 1][1]).may_clash(made):
                place = f"byte {touched[numbers == number].min()} of {self._memory.name}"
                return Clash(other, made, place)
        return None
