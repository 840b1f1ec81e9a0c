"""Finds the accesses of different cores to global memory that no signal ordered.

The accesses are logged while the kernel runs. Afterwards those to each buffer that was written are
replayed on shadows of it, which hold for each byte the number of the access that last touched it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from compiler.analysis.ordering.global_memory import Clash, GlobalAccess, cache_lines
from compiler.dialect.ir import Op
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

    def add(self, access: Access, made: GlobalAccess) -> None:
        self._logs[access.start.memory].append((access, made))

    def clashes(self) -> Iterator[Clash]:
        for memory, log in self._logs.items():
            if memory.is_touched and len({made.core for _, made in log}) > 1:
                yield from _replay(memory, log)


def _replay(memory: Memory, log: Sequence[_Logged]) -> Iterator[Clash]:
    # The first reader is kept beside the last, or a core's own read would hide another's.
    writer, first_reader, last_reader = (sparse_zeros((memory.size,), np.uint32) for _ in range(3))

    def rivals(
        shadow: Array, touched: Array, made: GlobalAccess
    ) -> Iterator[tuple[GlobalAccess, str]]:
        numbers = shadow[touched]
        for number in np.unique(numbers[numbers > 0]):
            if (other := log[number - 1][1]).may_clash(made):
                yield other, f"byte {touched[numbers == number].min()} of {memory.name}"
                return

    clashing: set[Op] = set()
    for number, (access, made) in enumerate(log, start=1):
        touched = addresses(access)
        for shadow in (writer, first_reader, last_reader) if made.touch.writes else [writer]:
            for other, place in rivals(shadow, touched, made):
                clashing.update((other.op, made.op))
                yield Clash(other, made, place)
        if made.touch.writes:
            writer[touched], first_reader[touched], last_reader[touched] = number, 0, 0
        else:
            first_reader[touched[first_reader[touched] == 0]] = last_reader[touched] = number
    for access, made in log:
        if made.is_cached and made.op not in clashing:
            lines = cache_lines(*access.reach())
            for other, place in rivals(
                writer, np.arange(lines.start, min(lines.stop, memory.size)), made
            ):
                clashing.add(made.op)
                yield Clash(other, made, place, shares_only_a_line=True)
