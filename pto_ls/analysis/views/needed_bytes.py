"""Which bytes of a memory hold data that may yet be read, under whatever name.

A tile's own lifetime misses the data that one tile writes and another at the same address reads.
This is the usual backward analysis, on sets of bytes in place of variables.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from operator import or_

from compiler.analysis.footprints import Access
from compiler.analysis.liveness import Liveness
from compiler.chip import Space
from compiler.dialect.interfaces.flow import Branch
from compiler.dialect.ir import Op, ops_in

ByteSet = int  # one bit for each run of bytes in which no tile or access starts or ends


class NeededBytes:
    """`at` has, for each position of a lifetime, the bytes that are written and still wanted."""

    def __init__(
        self,
        liveness: Liveness,
        accesses: Mapping[Op, Sequence[Access]],
        space: Space,
        tiles: Iterable[range],
    ) -> None:
        self._extent = liveness.extent
        places = [
            (liveness.extent[op].first, access, region)
            for op, own in accesses.items()
            for access in own
            for region in access.regions
            if region.space is space and region.root is None and not access.is_release
        ]
        ranges = [*tiles, *(range(region.start, region.end) for *_, region in places)]
        ends = sorted({end for each in ranges for end in (each.start, each.stop)})
        self._bit_at = {address: 1 << rank for rank, address in enumerate(ends)}
        count = len(liveness.ops)
        self._reads, writes, self._kills = ([0] * count for _ in range(3))
        scratch = [0] * count
        for position, access, region in places:
            touched = self.set_of(range(region.start, region.end))
            is_whole = region.is_exact and not region.axes and len(access.regions) == 1
            if access.effect.is_scratch:
                scratch[position] |= touched
                continue
            self._reads[position] |= touched if access.effect.reads else 0
            writes[position] |= touched if access.writes else 0
            self._kills[position] |= touched if access.writes and is_whole else 0
        # A tile that is filled bit by bit does not keep alive what was read there before.
        self._unread: list[ByteSet] = []
        unread = 0
        for position, written in enumerate(writes):
            self._unread.append(unread)
            unread &= ~self._reads[position]
            self._kills[position] |= (written | scratch[position]) & ~unread
            unread |= written
        self._exposed: dict[Op, ByteSet] = {}
        self.at: list[ByteSet] = [0] * count
        self._before(liveness.ops[0], 0)
        for position, written in enumerate(self._written_by(liveness.ops, writes)):
            self.at[position] &= written

    def set_of(self, addresses: range) -> ByteSet:
        return self._bit_at[addresses.stop] - self._bit_at[addresses.start]

    def _written_by(self, ops: Sequence[Op], writes: Sequence[ByteSet]) -> Iterable[ByteSet]:
        """What may have been written at each position, in a loop by an earlier iteration too."""
        so_far = list(accumulate(writes, or_))
        ends = (self._extent[op].last if op.spec.repeats else self._extent[op].first for op in ops)
        return (so_far[end] for end in accumulate(ends, max))

    def _before(self, op: Op, after: ByteSet) -> ByteSet:
        """The bytes that are wanted before an op, given those that are wanted after it."""
        position = self._extent[op].first
        if not op.regions:
            before = after & ~self._kills[position] | self._reads[position]
        elif isinstance(op.spec.flow, Branch):
            before = 0
            for region in op.regions:
                before |= self._through([o for b in region.blocks for o in ops_in(b)], after)
        else:
            body = [inner for r in op.regions for block in r.blocks for inner in ops_in(block)]
            if op.spec.repeats:
                if op not in self._exposed:
                    self._exposed[op] = self._through(body, 0)
                skipped = after & self._unread[position]  # the loop may not run at all
                before = self._through(body, after | self._exposed[op]) | skipped
            else:
                before = self._through(body, after)
        self.at[position] = before
        return before

    def _through(self, ops: Sequence[Op], wanted: ByteSet) -> ByteSet:
        for op in reversed(ops):
            wanted = self._before(op, wanted)
        return wanted
