"""Which write each read of a tile sees, in the trace of one core."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain, islice
from typing import NamedTuple

from xdsl.ir import Block, Region

from compiler.analysis.buffers import Buffer
from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.cores import section_core, sections_in
from compiler.analysis.execution.traces import Skipped, Step, Trace, Untaken, Use, whole_bytes
from compiler.analysis.launches import Core
from compiler.analysis.regions import Regions
from compiler.chip import ON_CHIP_SPACES, Arch, Space
from compiler.dialect.interfaces.reaches import Window
from compiler.dialect.interfaces.signals import CoreFlag, Rendezvous
from compiler.dialect.interfaces.views import Allocates, Reinterprets
from compiler.dialect.ir import Op, Value, function_around, ops_in
from compiler.dialect.routines import Copies
from compiler.dialect.types import TileType, space_of

_EVERYWHERE = [ByteRegion(space) for space in ON_CHIP_SPACES]
LOOK_BACK = 256  # of the writes before a read; what is older is taken to be unknown


class TileAccess(NamedTuple):
    time: int
    step: Step
    use: Use
    tile: Buffer[int]
    allocation: Op
    region: ByteRegion  # the bytes that it surely touches
    born: int  # when its allocation last ran; what was there before was not this tile's


class PossibleWrites:
    """All on-chip bytes that an op may write, with those inside it. Answers are remembered."""

    def __init__(self, arch: Arch) -> None:
        self._arch = arch
        self._regions: dict[Op | Block | None, Regions] = {}  # of a function, and of its blocks
        self._known: dict[Op | Region | Core, list[ByteRegion]] = {}

    def of(self, op: Op) -> list[ByteRegion]:
        if (found := self._known.get(op)) is None:
            found = self._own(op)
            if op.regions:
                found = list(dict.fromkeys(chain(found, *map(self.within, op.regions))))
            self._known[op] = found
        return found

    def within(self, region: Region) -> list[ByteRegion]:
        if region not in self._known:
            ops = (op for block in region.blocks for op in ops_in(block))
            self._known[region] = list(dict.fromkeys(each for op in ops for each in self.of(op)))
        return self._known[region]

    def beside(self, core: Core) -> list[ByteRegion]:
        """What the sections for the other kind of core may write."""
        if core not in self._known:
            sections = sections_in(core.function) if core.is_paired else ()
            others = (section for section in sections if section_core(section) != core.kind)
            self._known[core] = [each for section in others for each in self.of(section)]
        return self._known[core]

    def regions_around(self, op: Op) -> Regions:
        if not (regions := self._regions.get(op.parent)):
            function = function_around(op) or op
            regions = self._regions.get(function) or Regions(function, self._arch)
            self._regions[function] = self._regions[op.parent] = regions
        return regions

    def _own(self, op: Op) -> list[ByteRegion]:
        everywhere = _EVERYWHERE if _opens_memory(op) else []
        if op.regions or op.spec.is_terminator or op.spec.is_pure:
            return everywhere
        if (effects := op.effects(self._arch)) or op.spec.view:
            written = [value for _, value, effect in effects if effect.writes]
        else:  # its tiles escape
            written = [value for value in op.operands if isinstance(value.type, TileType)]
        return [*everywhere, *self.on_chip(op, written)]

    def on_chip(self, op: Op, values: Iterable[Value]) -> list[ByteRegion]:
        """All the on-chip bytes that some operands of an op may stand for."""
        local = [value for value in values if space_of(value.type) in ON_CHIP_SPACES]
        return [region for value in local for region in self.regions_around(op).of(value)]


def _opens_memory(op: Op) -> bool:
    """Whether from here on a callee, a raw pointer or another core may fill any fixed address."""
    sync = op.spec.sync
    if isinstance(op.spec.view, Reinterprets):
        ends = [value.type for value in (*op.operands, *op.results)]
        return any(
            space_of(end) in ON_CHIP_SPACES and not isinstance(end, TileType) for end in ends
        )
    is_wait = isinstance(sync, Rendezvous) or (isinstance(sync, CoreFlag) and not sync.sets)
    return is_wait or op.spec.is_call


class Contents:
    """It looks only at what is the same in every launch that takes the trace's path."""

    def __init__(self, trace: Trace, possible: PossibleWrites) -> None:
        self.unwritten: list[TileAccess] = []  # reads of bytes that nothing can have written
        self.sources: list[tuple[TileAccess, TileAccess]] = []  # each read, and the write it sees
        self.writes: dict[Op, list[TileAccess]] = defaultdict(list)  # by allocation, in order
        self._possible = possible
        # In each memory, the latest last: bytes that may have been written, and how, if it is sure.
        self._log: dict[tuple[Space, Hashable], dict[ByteRegion, TileAccess | None]]
        self._log = defaultdict(dict)
        self._born: dict[Op, int] = defaultdict(int)
        self._may_write(possible.beside(trace.core))
        for time, event in enumerate(trace.events):
            match event:
                case Step():
                    self._follow(time, event)
                case Skipped(op):
                    self._may_write(possible.of(op))
                case Untaken(regions):
                    self._may_write(each for region in regions for each in possible.within(region))

    def _follow(self, time: int, step: Step) -> None:
        instance, op = step.instance, step.instance.op
        if isinstance(op.spec.view, Allocates):
            self._born[op] = time
        elif not (uses := instance.effects and instance.in_every_launch.on_chip_uses):
            self._may_write(() if op.regions else self._possible.of(op))
        else:
            step = Step(instance.in_every_launch, step.point)
            for use in uses:
                if use.effect.reads and (read := self._access(time, step, use)):
                    self._read(read)
            for use in uses:
                if use.effect.writes:
                    self._write(time, step, use)

    def _access(self, time: int, step: Step, use: Use) -> TileAccess | None:
        if not (tile := use.tile) or not tile.allocation or not use.region:
            return None
        born = self._born[tile.allocation]
        return TileAccess(time, step, use, tile, tile.allocation, use.region, born)

    def _read(self, read: TileAccess) -> None:
        region = read.region
        start, end, log = region.start, region.end, self._log[region.space, region.root]
        for written, write in islice(reversed(log.items()), LOOK_BACK):
            if written.start < end and start < written.end and written.overlaps(region):
                if write:
                    self.sources.append((read, write))
                return
        is_sized = None not in read.tile.shape
        if len(log) <= LOOK_BACK and (is_sized or not self.may_hold_data(read.tile)):
            self.unwritten.append(read)

    def may_hold_data(self, tile: Buffer[int]) -> bool:
        """Whether any of the tile may have been written by the end of the trace."""
        if not (whole := whole_bytes(tile)):
            return True
        log = self._log[whole.space, whole.root]
        return len(log) > LOOK_BACK or any(map(whole.overlaps, log))

    def _write(self, time: int, step: Step, use: Use) -> None:
        if not (whole := use.whole):
            known = [use.buffer.anywhere()] if use.buffer and step.point.calls else []
            self._may_write([*known, *self._possible.regions_around(step.op).of(use.value)])
            return
        if step.op.spec.fact(Copies) and any(
            use.region == other.region for other in step.instance.uses if other.role == "src"
        ):
            return  # a copy onto itself changes nothing
        if write := self._access(time, step, use):
            self.writes[write.allocation].append(write)
            write = self._continued(write) or write
        # Ops pad and round up, so all of the tile may change. Only an insertion keeps to its part.
        is_insertion = isinstance(step.op.reaches().get(use.role), Window)
        self._record(use.region if use.region and is_insertion else whole, write)

    def _continued(self, update: TileAccess) -> TileAccess | None:
        """Where a tile is updated in place, the write that first put its data there."""
        for read, write in self.sources[-len(update.step.instance.uses) :]:
            is_own = write.allocation is update.allocation and write.time > update.born
            if is_own and read.time == update.time and write.region == update.region:
                return write
        return None

    def _may_write(self, regions: Iterable[ByteRegion]) -> None:
        for region in regions:
            self._record(region, None)

    def _record(self, region: ByteRegion, write: TileAccess | None) -> None:
        log = self._log[region.space, region.root]
        log.pop(region, None)
        log[region] = write
