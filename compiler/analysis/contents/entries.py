"""Pairs each push of a tile with its pops, and says where each end puts or looks for its part."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler.analysis.buffers import Buffer
from compiler.analysis.contents.sweeps import valid_shape
from compiler.analysis.execution.inputs import certain
from compiler.analysis.execution.traces import Skipped, Step, Trace
from compiler.analysis.launches import Core
from compiler.chip import Arch, CoreKind, Space
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.ir import Op, owner
from compiler.dialect.tile.queues.slots import Part, own_part, passes_through_gm


class PushOrPop(NamedTuple):
    """One core's push or pop."""

    core: Core
    time: int  # in the core's trace
    step: Step

    @property
    def op(self) -> Op:
        return self.step.op

    @property
    def tile(self) -> Buffer[int]:
        tile = self.step.instance.tile("tile")
        assert tile
        return tile

    @property
    def split(self) -> int:
        return int(self.op.attr("split"))

    @property
    def subblock(self) -> int | None:
        is_stated = self.op.has("aiv_subblockid")
        return (
            certain(self.step.instance.number("aiv_subblockid"))
            if is_stated
            else self.core.subblock
        )

    @property
    def valid(self) -> tuple[int, int] | None:
        """Its valid shape, where every launch has the same."""
        rows, cols = map(certain, valid_shape(self.tile))
        return None if rows is None or cols is None else (rows, cols)

    @property
    def part_in_this_launch(self) -> Part | None:
        rows, cols = valid_shape(self.tile)
        if rows is None or cols is None or min(rows, cols) <= 0 or self.subblock is None:
            return None
        return own_part(self.tile.space, (int(rows), int(cols)), self.split, self.subblock)

    @property
    def part(self) -> Part | None:
        """What it takes its part of the entry to be; None if that is empty, or varies by launch."""
        return self.part_in_this_launch if self.valid else None


@dataclass(eq=False)
class Entry:
    """What goes through one slot: one push and the pops of the vector cores, or the other way."""

    setup: Op  # of the cube core's end
    through_gm: bool
    pushes: list[PushOrPop] = field(default_factory=list)
    pops: list[PushOrPop] = field(default_factory=list)

    @property
    def is_to_cube(self) -> bool:
        return self.pushes[0].tile.space is Space.VEC


@dataclass
class _Traffic:
    """What one core does at one end, in stretches between the loop trips that were left out."""

    stretches: list[list[PushOrPop]] = field(default_factory=lambda: [[]])
    gaps: list[int | None] = field(default_factory=list)  # the trips of each
    is_complete: bool = True

    @property
    def outline(self) -> Hashable:
        return tuple(map(len, self.stretches)), tuple(self.gaps)


def _traffic(
    trace: Trace, queues: Mapping[Op, Sequence[Op]]
) -> dict[tuple[Op, QueueUse], _Traffic]:
    """By the first end of each queue."""
    found: dict[tuple[Op, QueueUse], _Traffic] = defaultdict(
        lambda: _Traffic(is_complete=trace.is_finished)
    )

    def channel(op: Op) -> tuple[Op, QueueUse] | None:
        use = op.spec.sync
        if use not in (QueueUse.PUSH, QueueUse.POP) or not op.has("pipe_handle"):
            return None
        assert isinstance(use, QueueUse)
        ends = queues.get(owner(op["pipe_handle"]))
        return (ends[0], use) if ends else None

    inside: dict[Op, set[tuple[Op, QueueUse] | None]] = {}
    for time, event in enumerate(trace.events):
        if isinstance(event, Step) and (key := channel(event.op)):
            found[key].stretches[-1].append(PushOrPop(trace.core, time, event))
        elif isinstance(event, Skipped):
            if event.op not in inside:
                inside[event.op] = set(map(channel, event.op.nested()))
            for key in filter(None, inside[event.op]):
                found[key].stretches.append([])
                found[key].gaps.append(event.trips)
    return found


def _paired(first: _Traffic, second: _Traffic) -> Iterator[tuple[PushOrPop, PushOrPop]]:
    """Where the two ran different trips, only the earliest and the latest can be counted off."""
    if first.outline == second.outline and None not in first.gaps:
        for ones, others in zip(first.stretches, second.stretches, strict=True):
            yield from zip(ones, others, strict=True)
        return
    pairs = list(zip(first.stretches[0], second.stretches[0], strict=False))
    if first.gaps and second.gaps and first.is_complete and second.is_complete:
        pairs += zip(first.stretches[-1][::-1], second.stretches[-1][::-1], strict=False)
    for pair in pairs:
        if any(end.step.point.assumptions for end in pair):
            return  # the cores may have been steered apart by inputs that agree in a real launch
        yield pair


def entries_of(
    traces: Sequence[Trace], queues: Mapping[Op, Sequence[Op]], arch: Arch
) -> list[Entry]:
    """`traces` are those of one block on one path, and `queues` gives all ends for each end."""
    cubes = [trace for trace in traces if trace.core.kind is CoreKind.CUBE]
    if not queues or len(cubes) != 1 or len(traces) == 1:
        return []
    of_cube = _traffic(cubes[0], queues)
    entries: dict[int, Entry] = {}
    for trace in traces:
        for (queue, use), traffic in (
            _traffic(trace, queues).items() if trace is not cubes[0] else ()
        ):
            other = QueueUse.POP if use is QueueUse.PUSH else QueueUse.PUSH
            for cube, vector in _paired(of_cube.get((queue, other), _Traffic()), traffic):
                if not all(end.step.instance.tile("tile") for end in (cube, vector)):
                    continue
                setup = owner(cube.op["pipe_handle"])
                entry = entries.setdefault(cube.time, Entry(setup, passes_through_gm(setup, arch)))
                cubes_side, vectors_side = (entry.pops, entry.pushes)[
                    :: 1 if use is QueueUse.PUSH else -1
                ]
                cubes_side[:] = [cube]
                vectors_side.append(vector)
    return list(entries.values())
