"""Which write each read of a tile sees, in a rehearsal of its function."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from compiler.analysis.regions import Region, Regions
from compiler.analysis.rehearsal.run import Rehearsal, Step, Touch
from compiler.analysis.rehearsal.tiles import MAKERS, Tile
from compiler.chip import ON_CHIP_SPACES, Space
from compiler.dialect.ir import Op, Value, ops_in
from compiler.dialect.kinds import Effect
from compiler.dialect.tile.storage.pointers import AddressCast
from compiler.dialect.types import TileType, space_of

# From here on a callee, a raw pointer or another core may have filled any fixed address.
_OPENS_MEMORY = ("func.call", "pto.sync.wait", "pto.wait_", "pto.syncall")
_OWN_FLAGS = ("pto.wait_flag", "pto.wait_flag_dyn", "pto.wait_event")
_EVERYWHERE = [Region(space, None) for space in ON_CHIP_SPACES]
_COPIES = ("pto.tmov", "pto.textract", "pto.tinsert")
_ONLY_MEASURE = ("pto.set_validshape", "pto.get_validshape", "pto.tile_valid_")
LOOK_BACK = 256  # of the writes before a read; what is older is taken to be unknown


class Event(NamedTuple):
    """A read or a write of a tile."""

    time: int
    step: Step
    touch: Touch
    tile: Tile
    region: Region  # the bytes that it surely touches
    born: int  # when its allocation last ran; what was there before was not this tile's


class Contents:
    def __init__(self, rehearsal: Rehearsal, regions: Regions) -> None:
        self.unwritten: list[Event] = []  # reads of bytes that nothing can have written
        self.sources: list[tuple[Event, Event]] = []  # each read with the write that it sees
        self.writes: dict[Op, list[Event]] = defaultdict(list)  # by allocation, in order
        self._regions = regions
        # In each memory, the latest last: bytes that may have been written, and how, if it is sure.
        self._log: dict[tuple[Space, Value | None], dict[Region, Event | None]] = defaultdict(dict)
        self._possible: dict[Op, list[Region]] = {}
        self._born: dict[Op, int] = defaultdict(int)
        for time, step in enumerate(rehearsal.steps):
            if step.op.name in MAKERS:
                self._born[step.op] = time
            elif not step.touches:
                self._may_write(self._possible_writes(step.op))
            for touch in step.touches:
                if Effect.READ in touch.effect:
                    self._read(time, step, touch)
            for touch in step.touches:
                if Effect.WRITE in touch.effect:
                    self._write(time, step, touch)

    def _read(self, time: int, step: Step, touch: Touch) -> None:
        if not (tile := touch.tile) or not (region := touched_bytes(step, touch)):
            return
        read = Event(time, step, touch, tile, region, self._born[tile.allocation])
        start, end, log = region.start, region.end, self._log[region.space, region.root]
        for written, write in islice(reversed(log.items()), LOOK_BACK):
            if written.start < end and start < written.end and written.overlaps(region):
                if write:
                    self.sources.append((read, write))
                return
        if len(log) <= LOOK_BACK and (None not in tile.valid or not self.may_hold_data(tile)):
            self.unwritten.append(read)

    def may_hold_data(self, tile: Tile) -> bool:
        """Whether any of it may have been written by the end of the run."""
        if not (whole := tile.whole):
            return True
        log = self._log[whole.space, whole.root]
        return len(log) > LOOK_BACK or any(map(whole.overlaps, log))

    def _write(self, time: int, step: Step, touch: Touch) -> None:
        tile, region = touch.tile, touched_bytes(step, touch)
        whole = tile and tile.whole
        if not tile or not whole:
            self._may_write(self._regions.of(touch.value))
            return
        if step.op.name in _COPIES and any(
            region == touched_bytes(step, other) for other in step.touches if other.role == "src"
        ):
            return  # a copy onto itself changes nothing
        event = None
        if region:
            event = Event(time, step, touch, tile, region, self._born[tile.allocation])
            self.writes[tile.allocation].append(event)
            event = self._continued(event) or event
        # Ops pad and round up, so all of the tile may change. Only an insertion keeps to its part.
        self._record(region if region and step.op.name == "pto.tinsert" else whole, event)

    def _continued(self, update: Event) -> Event | None:
        """Where a tile is updated in place, the write that first put its data there."""
        for read, write in self.sources[-len(update.step.touches) :]:
            is_own = write.tile.allocation is update.tile.allocation and write.time > update.born
            if read.time == update.time and is_own and write.region == update.region:
                return write
        return None

    def _may_write(self, regions: Iterable[Region]) -> None:
        for region in regions:
            self._record(region, None)

    def _record(self, region: Region, event: Event | None) -> None:
        log = self._log[region.space, region.root]
        log.pop(region, None)
        log[region] = event

    def _possible_writes(self, op: Op) -> list[Region]:
        """Of an op that the rehearsal does not follow, with all that is inside it."""
        if op not in self._possible:
            found = list(self._reach(op))
            for region in op.regions:
                for block in region.blocks:
                    for inner in ops_in(block):
                        found += self._possible_writes(inner)
            self._possible[op] = list(dict.fromkeys(found))
        return self._possible[op]

    def _reach(self, op: Op) -> Iterator[Region]:
        if op.name in MAKERS or op.regions or op.spec.is_terminator:
            return
        if op.name.startswith(("arith.", *_ONLY_MEASURE)):
            return
        if (op.name.startswith(_OPENS_MEMORY) and op.name not in _OWN_FLAGS) or (
            op.spec.fact(AddressCast) and _points_on_chip(op)
        ):
            yield from _EVERYWHERE
        effects = list(op.effects())
        written = [value for _, value, effect in effects if Effect.WRITE in effect]
        escaping = [] if effects else [v for v in op.operands if isinstance(v.type, TileType)]
        for value in (*written, *escaping):
            if space_of(value.type) is not Space.GM:
                yield from self._regions.of(value)


def touched_bytes(step: Step, touch: Touch) -> Region | None:
    """Those that are sure; None where there are none."""
    tile = touch.tile
    other = _WINDOWED.get((step.op.name, touch.role))
    if not tile or not other:
        return tile.surely if tile else None
    corner, window = (step.at("index_row"), step.at("index_col")), step.at(other)
    if None in corner or not window:
        return None
    if not all(0 <= at < extent for at, extent in zip(corner, tile.type.shape, strict=True)):
        return None
    return tile.part(corner, [1 if extent is None else extent for extent in window.valid])


# Operands of which only a window is touched, and the operand that has the window's shape.
_WINDOWED = {("pto.textract", "src"): "dst", ("pto.tinsert", "dst"): "src"}


def _points_on_chip(cast: Op) -> bool:
    return any(space_of(value.type) in ON_CHIP_SPACES for value in (*cast.operands, cast.result))
