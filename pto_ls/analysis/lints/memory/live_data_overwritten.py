"""Data that is still needed is overwritten through another tile at an overlapping address.

Generators give one place several names, to update it in a loop or to assemble it from parts. So a
write is only blamed if its data is meant for its own tile, and not for the one that it lands in.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Set
from operator import attrgetter

from compiler.analysis.buffers import Buffer
from compiler.analysis.byte_regions import ByteRegion, shared_bytes
from compiler.analysis.execution.contents import LOOK_BACK, Contents, TileAccess
from compiler.analysis.execution.traces import whole_bytes
from compiler.diagnostics import Diagnostic
from compiler.dialect.ir import Op
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, spell_bytes, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    for contents in context.contents:
        yield from _overwrites(contents)


def _overwrites(contents: Contents) -> Iterator[Diagnostic]:
    read_times: dict[Op, set[int]] = defaultdict(set)
    for read, _ in contents.sources:
        read_times[read.allocation].add(read.time)
    for read, write in contents.sources:
        victim, intruder = read.allocation, write.allocation
        if victim is intruder or write.time < read.born:
            continue
        fill = _last_fill(contents.writes[victim], read, write.time)
        lost = fill and shared_bytes(fill.region, write.region, read.region)
        if not fill or not lost or _is_deliberate(write, read, read_times[intruder]):
            continue
        points = [event.step.point for event in (fill, write, read)]
        when = write.step.point.witness(write.use.value, read.use.value)
        if when is None or not all(a.shares_a_run_with(b) for a in points for b in points):
            continue
        name, reader = name_of(read.use.value, "another tile"), read.step.op
        message = (
            f"writing {name_of(write.use.value)}{when} overwrites {spell_bytes(lost)} of "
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


def _last_fill(writes: list[TileAccess], read: TileAccess, before: int) -> TileAccess | None:
    """The last of a tile's own writes before that time, to bytes that `read` wants."""
    end = bisect_left(writes, before, key=attrgetter("time"))
    recent = writes[max(end - LOOK_BACK, 0) : end]
    fills = (write for write in recent[::-1] if write.time > read.born)
    return next((fill for fill in fills if fill.region.overlaps(read.region)), None)


def _is_deliberate(write: TileAccess, read: TileAccess, own_reads: Set[int]) -> bool:
    """`own_reads` are the times at which the written tile is read."""
    if write.use.effect.is_scratch:
        return False
    mine, theirs = _allocated_bytes(write.tile), _allocated_bytes(read.tile)
    if not mine or not theirs or mine.start < theirs.start or theirs.end < mine.end:
        return False
    if not own_reads:
        return True  # it fills all or part of the other tile
    if read.time in own_reads:
        return False
    is_same_place = (mine.start, mine.end) == (theirs.start, theirs.end)
    return is_same_place and (_updates(write) or _hands_over(write, read))


def _allocated_bytes(tile: Buffer[int]) -> ByteRegion | None:
    """Those of the whole tile that a subview is cut from."""
    while tile.offsets and tile.parent:
        tile = tile.parent
    return whole_bytes(tile)


def _updates(write: TileAccess) -> bool:
    """Whether it computes the new contents of its bytes from the old."""
    sources = (use for use in write.step.instance.uses if use.tile and use.effect.reads)
    return any(use.whole == write.use.whole for use in sources)


def _hands_over(write: TileAccess, read: TileAccess) -> bool:
    """Whether a value leaves a branch or a trip by being written to the place of another tile."""
    block, iterations = write.step.op.parent, write.step.point.iterations
    is_inside = block is not None and block.is_ancestor(read.step.op)
    return not is_inside or read.step.point.iterations[: len(iterations)] != iterations
