"""Data that is still needed is overwritten through another tile at an overlapping address.

Generators give one place several names, to update it in a loop or to assemble it from parts. So a
write is only blamed if its data is meant for its own tile, and not for the one that it lands in.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from compiler.analysis.contents import Event, shared_bytes
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op
from compiler.dialect.kinds import Effect
from pto_ls.analysis.lints.naming import name_of, once_per_statement, spell_bytes, warning
from pto_ls.analysis.lints.subject import Subject


@once_per_statement
def check(subject: Subject) -> Iterator[Diagnostic]:
    contents = subject.contents
    readers: dict[Op, list[Event]] = defaultdict(list)
    for read, _ in contents.sources:
        readers[read.tile.allocation].append(read)
    for read, write in contents.sources:
        victim, intruder = read.tile.allocation, write.tile.allocation
        if victim is intruder or write.time < read.born:
            continue
        earlier = (f for f in reversed(contents.writes[victim]) if read.born < f.time < write.time)
        fill = next((fill for fill in earlier if fill.region.overlaps(read.region)), None)
        lost = fill and shared_bytes(fill.region, write.region, read.region)
        if not fill or not lost or _is_deliberate(write, read, readers[intruder]):
            continue
        moments = [event.step.moment for event in (fill, write, read)]
        when = write.step.moment.witness(write.touch.value, read.touch.value)
        if when is None or not all(a.shares_a_run_with(b) for a in moments for b in moments):
            continue
        name, reader = name_of(read.touch.value, "another tile"), read.step.op
        message = (
            f"writing {name_of(write.touch.value)}{when} overwrites {spell_bytes(lost)} of "
            f"{read.region.space}, where {name} holds data that `{reader.name}` still needs; "
            "move one of the tiles, or finish with the first before filling the second"
        )
        yield warning(
            write.step.op,
            "live-data-overwritten",
            message,
            (fill.step.op, f"{name} is filled here"),
            (reader, f"{name} is read here, after it was overwritten"),
        )


def _is_deliberate(write: Event, read: Event, own_reads: Sequence[Event]) -> bool:
    if Effect.SCRATCH in write.touch.effect:
        return False
    mine, theirs = write.tile.whole, read.tile.whole
    assert mine
    assert theirs
    if mine.start < theirs.start or theirs.end < mine.end:
        return False
    if not own_reads:
        return True  # it fills all or part of the other tile
    if any(own.time == read.time for own in own_reads):
        return False
    is_same_place = (mine.start, mine.end) == (theirs.start, theirs.end)
    return is_same_place and (_updates(write) or _hands_over(write, read))


def _updates(write: Event) -> bool:
    """Whether it computes the new contents of its bytes from the old."""
    sources = (touch.tile for touch in write.step.touches if Effect.READ in touch.effect)
    return any(tile and tile.whole == write.tile.whole for tile in sources)


def _hands_over(write: Event, read: Event) -> bool:
    """Whether a value leaves a branch or a trip by being written to the place of another tile."""
    block, trips = write.step.op.parent, write.step.moment.trips
    is_inside = block is not None and block.is_ancestor(read.step.op)
    return not is_inside or read.step.moment.trips[: len(trips)] != trips
