"""Finds reads that do not get what was written, and follows the result to where it is used.

Kernels compute on padding all the time, so such a read is no fault by itself. It leaves flawed
elements in its result, each later op passes those on by its indexing, through queues too, and only
a store to global memory counts as a use. An op with no declared indexing is taken to cure them.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.contents.areas import Area, Overlay, grain_of, overlays
from compiler.analysis.contents.entries import Entry, PushOrPop
from compiler.analysis.contents.sweeps import Sweep, Sweeps, sweeps_of, valid_shape
from compiler.analysis.execution.contents import PossibleWrites
from compiler.analysis.execution.traces import Instance, Skipped, Step, Trace, Untaken
from compiler.analysis.launches import Core
from compiler.chip import Arch, Space
from compiler.dialect.interfaces.indexing import Padding, line_axis
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.interfaces.views import Allocates, Rebinds
from compiler.dialect.ir import Op
from compiler.dialect.routines import Transfers
from compiler.dialect.tile.queues.slots import delivered_part

_LOOK_BACK = 64  # of the writes before a read; what is older is taken to be sound
_MOST_AREAS = 8  # that are followed in one tile


class Misread(NamedTuple):
    """A read of elements that its nearest write left out, or put elsewhere."""

    core: Core
    step: Step
    read: Sweep
    area: Area
    writer: Step
    written: Area | None  # in the reader's terms
    pitch: int | None = None  # the writer's, where it differs


class Flaw(NamedTuple):
    area: Area
    cause: Misread | None  # None for padding that was copied along, and that nobody has read yet


@dataclass(eq=False, slots=True)
class _Write:
    time: int
    bytes: ByteRegion
    step: Step | None = None  # None where something may have been written
    sweep: Sweep | None = None
    flaws: Sequence[Flaw] = ()
    first_read: tuple[int, Op | None] | None = None  # when, and through which allocation


@dataclass
class Misreads:
    """Follows all cores of one path. `used` holds each misread, with a store that it reaches."""

    arch: Arch
    possible: PossibleWrites
    called: Container[Op]  # the functions that have a caller
    compares_pitches: bool  # only the library can disagree with itself
    used: list[tuple[Misread, Step]] = field(default_factory=list)
    sent: dict[tuple[Core, int], list[Flaw]] = field(default_factory=dict)  # by each push
    _sweeps: dict[Instance, Sweeps] = field(default_factory=dict)

    def sweeps(self, instance: Instance) -> Sweeps:
        if not (found := self._sweeps.get(instance)):
            found = self._sweeps[instance] = sweeps_of(instance, self.arch)
        return found

    def follow(self, traces: Sequence[Trace], entries: Sequence[Entry]) -> None:
        """The cores take turns, since a pop needs the flaws of its push. A deadlock ends it."""
        self.sent = {}
        popped = {(pop.core, pop.time): (entry, pop) for entry in entries for pop in entry.pops}
        running = [_Follower(self, trace).run(popped) for trace in traces]
        while running:
            before = len(self.sent), len(running)
            running = [core for core in running if next(core, False)]
            if before == (len(self.sent), len(running)):
                break


class _Follower:
    """Follows one core."""

    def __init__(self, shared: Misreads, trace: Trace) -> None:
        self._shared, self._trace = shared, trace
        self._logs: dict[tuple[Space, Hashable], dict[Hashable, _Write]] = defaultdict(dict)
        self._born: dict[Op | None, int] = defaultdict(int)
        self._time = 0

    def run(self, popped: dict[tuple[Core, int], tuple[Entry, PushOrPop]]) -> Iterator[bool]:
        """Yields whenever it has to wait for a push."""
        core, possible = self._trace.core, self._shared.possible
        self._may_write(possible.beside(core))
        for time, event in enumerate(self._trace.events, 1):
            self._time = time
            match event:
                case Step() if popped and (arrival := popped.get((core, time - 1))):
                    pushes = arrival[0].pushes
                    while any((end.core, end.time) not in self._shared.sent for end in pushes):
                        yield True
                    self._pop(*arrival)
                case Step():
                    self._step(event)
                case Skipped(op):
                    self._may_write(possible.of(op))
                case Untaken(regions):
                    self._may_write(each for region in regions for each in possible.within(region))

    def _step(self, step: Step) -> None:
        instance, op, shared = step.instance, step.instance.op, self._shared
        if isinstance(op.spec.view, Allocates):
            self._born[op] = self._time
            return
        if not (uses := instance.effects and instance.on_chip_uses):
            is_idle = op.regions or isinstance(op.spec.view, Rebinds)
            self._may_write(() if is_idle else shared.possible.of(op))
            return
        reads, writes, padding = shared.sweeps(instance)
        flaws = [(read, flaw) for read in reads for flaw in self._read(step, read)]
        if op.spec.sync is QueueUse.PUSH:
            shared.sent[self._trace.core, self._time - 1] = [flaw for _, flaw in flaws]
        elif flaws and op.spec.has_fact(Transfers):
            shared.used += [(c, step) for _, (_, c) in flaws if c and self._is_sure(c, step)]
        for write in writes:
            passed = [
                Flaw(area, flaw.cause)
                for read, flaw in flaws
                if write.indices and (area := read.spread(flaw.area, write))
            ]
            if padding is Padding.COPIED and reads:
                passed += self._copied_padding(step, reads[0], write)
            self._record(step, write, passed)
        swept = [write.use.value for write in writes]
        for use in uses:
            if use.effect.writes and use.value not in swept:
                known = [use.buffer.anywhere()] if use.buffer and step.point.calls else []
                self._may_write([*known, *shared.possible.regions_around(op).of(use.value)])

    def _is_sure(self, misread: Misread, store: Step) -> bool:
        """Whether one launch makes the write, the read and the store, whatever else it does."""
        steps = [misread.step]
        steps += [] if misread.step.op.spec.sync is QueueUse.POP else [misread.writer]
        steps += [store] if misread.core == self._trace.core else []
        return all(a.point.shares_a_run_with(b.point) for a in steps for b in steps)

    def _copied_padding(self, step: Step, read: Sweep, write: Sweep) -> Iterator[Flaw]:
        if not (read.least and write.least and write.most) or write.least == write.most:
            return
        row, col = read.least.rows.start, read.least.cols.start
        for margin in write.most.without(write.least):
            for area, cause in self._read(step, read._replace(least=margin.moved(row, col))):
                yield Flaw(area.moved(-row, -col), None if cause and cause.step is step else cause)

    # Reading

    def _read(self, step: Step, read: Sweep) -> list[Flaw]:
        log = self._logs[read.bytes.space, read.bytes.root]
        pending = [read.least] if read.least else []
        mislaid: list[Flaw] = []
        flaws: list[Flaw] = []
        unwritten: list[Area] = []
        nearest: tuple[Step, Area | None] | None = None
        this_read = self._time, read.tile.allocation
        start, end = read.bytes.start, read.bytes.end
        for write in islice(reversed(log.values()), _LOOK_BACK):
            other = write.bytes
            if other.end <= start or end <= other.start or not other.overlaps(read.bytes):
                continue
            if nearest and self._is_leftover(write, read):
                valid = _valid_area(read)
                unwritten += [part for area in pending for part in area.without(valid)]
                pending = [part for area in pending if (part := area & valid)]
            sweep = write.sweep
            placed = overlays(sweep.tile, read.tile) if sweep and sweep.indices else []
            if not (placed and sweep and sweep.most and write.step and read.indices):
                write.first_read, pending = write.first_read or this_read, []
                break
            for overlay in placed:
                written = overlay.of(sweep.most)
                if not (seen := [part for area in pending if (part := area & written)]):
                    continue
                write.first_read = write.first_read or this_read
                nearest = nearest or (write.step, written)
                for area in seen:
                    if self._shared.compares_pitches and (
                        lost := _mislaid(area, read, sweep, overlay)
                    ):
                        cause = Misread(
                            self._trace.core, step, read, lost, write.step, written, sweep.pitch
                        )
                        mislaid.append(Flaw(lost, cause))
                    for flaw in write.flaws:
                        if part := area & overlay.of(flaw.area):
                            cause = flaw.cause or Misread(
                                self._trace.core, step, read, part, write.step, None
                            )
                            flaws.append(Flaw(part, cause))
                pending = [part for area in pending for part in area.without(written)]
            if not pending or len(pending) > _MOST_AREAS:
                pending = []
                break
        if pending and len(log) <= _LOOK_BACK and not self._may_be_given(read):
            unwritten += pending
        if nearest and unwritten:  # a tile that nothing has written has a warning of its own
            flaws += [
                Flaw(area, Misread(self._trace.core, step, read, area, *nearest))
                for area in unwritten
            ]
        return [*mislaid, *flaws][:_MOST_AREAS]

    def _is_leftover(self, write: _Write, read: Sweep) -> bool:
        """Whether a write belongs to an earlier use of the same bytes."""
        allocation = read.tile.allocation
        born = self._born[allocation]
        if not write.sweep:
            return write.time < born
        if not write.first_read:
            return False  # it was written for this tile, under another name
        time, reader = write.first_read
        is_own = write.time > born and write.sweep.tile.allocation is allocation
        return not is_own and (time < born or reader is not allocation)

    def _may_be_given(self, read: Sweep) -> bool:
        """Whether the caller may have filled the tile."""
        is_fixed = read.tile.root is None and self._trace.core.function in self._shared.called
        return is_fixed or not read.tile.allocation

    # Writing

    def _pop(self, entry: Entry, pop: PushOrPop) -> None:
        for write in self._shared.sweeps(pop.step.instance).writes:
            whole, valid = Area.of(write.tile.tile.shape), pop.valid and Area.of(pop.valid)
            arrivals = _arrivals(entry, pop)
            if not arrivals or not valid:
                self._record(pop.step, write, ())
                continue
            flaws, missing = [], [valid]
            for push, overlay, area in arrivals:
                for flaw in self._shared.sent[push.core, push.time]:
                    if part := overlay.of(flaw.area) & area:
                        flaws.append(Flaw(part, flaw.cause))
                missing = [part for each in missing for part in each.without(area)]
            push, _, area = arrivals[0]
            flaws += [
                Flaw(part, Misread(pop.core, pop.step, write, part, push.step, area & whole))
                for part in missing
            ]
            # A load fills the valid part. A producer that writes the tile itself may fill more.
            filled = valid if entry.through_gm else whole
            self._record(pop.step, write._replace(indices="RC", least=valid, most=filled), flaws)

    def _record(self, step: Step, sweep: Sweep, flaws: Sequence[Flaw]) -> None:
        """An op that fills its tile anew leaves nothing of what it wrote on an earlier trip."""
        if sweep.indices and not sweep.most:
            return
        is_update = sweep.bytes in [read.bytes for read in self._shared.sweeps(step.instance).reads]
        most = sweep.most
        part = most if is_update or not most else (most.rows.start, most.cols.start)
        write = _Write(self._time, sweep.bytes, step, sweep, flaws[:_MOST_AREAS])
        self._append((step.op, sweep.bytes, part), write)

    def _may_write(self, regions: Iterable[ByteRegion]) -> None:
        for region in regions:
            self._append(region, _Write(self._time, region))

    def _append(self, key: Hashable, write: _Write) -> None:
        log = self._logs[write.bytes.space, write.bytes.root]
        log.pop(key, None)
        log[key] = write


def _valid_area(sweep: Sweep) -> Area | None:
    pairs = zip(valid_shape(sweep.tile), sweep.tile.tile.shape, strict=True)
    return Area.of([own if extent is None else extent for extent, own in pairs])


def _mislaid(area: Area, read: Sweep, write: Sweep, overlay: Overlay) -> Area | None:
    """The part of `area` that the reader looks for in other bytes than the writer has put it."""
    assert read.tile.frame
    if not read.pitch or not write.pitch:
        return None
    grain, across = grain_of(read.tile.frame), 1 - line_axis(read.tile.frame)
    shift, span = (overlay.rows, overlay.cols)[across] // grain.depth, area[across]
    for line in range(span.start // grain.depth, span[-1] // grain.depth + 1)[:2]:
        if shift * grain.length + (line - shift) * write.pitch != line * read.pitch:
            lost = range(max(span.start, line * grain.depth), span.stop)
            return Area(area.rows, lost) if across else Area(lost, area.cols)
    return None


def _arrivals(entry: Entry, pop: PushOrPop) -> list[tuple[PushOrPop, Overlay, Area]]:
    """For each push: how its elements lie in the popped tile, and which of those it fills.

    There is none where that is unknown, or where the ends disagree on the pitch.
    """
    found = []
    if not (wanted := pop.part):
        return []
    for push in entry.pushes:
        if not push.valid or push.subblock is None:
            return []
        if not (given := push.part):
            continue
        (row, col), shape = given.corner, given.shape
        if entry.through_gm or entry.is_to_cube:
            if entry.through_gm and given.pitch != wanted.pitch:
                return []
            overlay = Overlay(False, row - wanted.corner[0], col - wanted.corner[1])
            area = Area.of(shape, (overlay.rows, overlay.cols))
        else:
            (row, col), shape, _ = delivered_part(shape, push.split, pop.core.subblock)
            overlay, area = Overlay(False, -row, -col), Area.of(shape)
        found += [(push, overlay, area)] if area else []
    return found
