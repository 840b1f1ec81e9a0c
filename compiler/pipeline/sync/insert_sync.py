"""Inserts the flags and barriers that keep the pipes of a core from racing for memory."""

from collections import defaultdict
from enum import IntEnum

from compiler.analysis.calls import CallGraph
from compiler.analysis.cores import section_around, section_core, sections_in
from compiler.analysis.footprints import Access, Footprints, footprints_by_function
from compiler.chip import CoreKind, Pipe
from compiler.diagnostics import Severity
from compiler.dialect.attributes import UNIT
from compiler.dialect.builder import Builder, create
from compiler.dialect.ir import Op, returns_in
from compiler.dialect.standard.func import helper_pipe
from compiler.dialect.tile.sync import TAIL_BARRIER, TAIL_HINT
from compiler.pipeline.manager import Compilation
from compiler.pipeline.sync.event_ids import BorrowedIds, EventIds
from compiler.pipeline.sync.inject_barriers import full_barrier, separate_accesses
from compiler.pipeline.sync.outline import Outline, OutlineStep, StepKind, is_full_barrier
from compiler.pipeline.sync.planner import Link, plan
from compiler.pipeline.sync.reasons import Inserted, Ordering

SET, WAIT, BARRIER = "pto.set_flag", "pto.wait_flag", "pto.barrier"


class _Side(IntEnum):
    """Where an op stands around a step, in program order."""

    BEFORE = 0
    ENTERING = 1
    LEAVING = 2
    AFTER = 3


def run(module: Op, compilation: Compilation) -> None:
    calls = CallGraph(module)
    borrowed = BorrowedIds(calls, compilation.arch)
    for function, footprints in footprints_by_function(calls, compilation.arch):
        synchronise(function, footprints, calls, borrowed, compilation)
        if function in calls.called:
            borrowed.record(function)


def synchronise(
    function: Op,
    footprints: Footprints,
    calls: CallGraph,
    borrowed: BorrowedIds,
    compilation: Compilation,
) -> None:
    _drain_what_spreads(function, footprints)
    if len(function.regions[0].blocks) > 1:
        is_busy = separate_accesses(function, footprints)
    else:
        cores = dict.fromkeys(map(section_core, sections_in(function))) or (None,)
        outlines = {core: Outline(function, footprints, calls, core) for core in cores}
        for core, outline in outlines.items():
            links = plan(outline, compilation.arch)
            _LinkWriter(EventIds(outline, links, borrowed), core, compilation).write(links)
            for step in outline.leaves:
                if step.kind is StepKind.UNSTRUCTURED:
                    _fence_in(step.op, footprints)
        is_busy = any(
            _may_outlast(a, calls) for outline in outlines.values() for a in outline.accesses
        )
    # The caller of a helper for one pipe orders it as it would an op of that pipe.
    if is_busy and not (helper_pipe(function) and function in calls.called):
        for end in returns_in(function):
            _drain(end, function)


def _drain_what_spreads(function: Op, footprints: Footprints) -> None:
    """No flag tells when an op is done that may have left work on any pipe."""
    for op in function.nested():
        accesses = () if op.regions else footprints.within(op)
        if accesses and any(access.spreads for access in accesses):
            full_barrier(op, is_after=True)


def _fence_in(unstructured: Op, footprints: Footprints) -> None:
    separate_accesses(unstructured, footprints)
    full_barrier(unstructured, is_after=True)
    full_barrier(unstructured)


def _may_outlast(access: Access, calls: CallGraph) -> bool:
    """Whether the access may still run when its function returns. A callee drains its own pipes."""
    is_drained = access.op in calls.callee and not helper_pipe(calls.callee[access.op])
    return not is_drained and (access.writes or access.last_pipe is not Pipe.S)


def _drain(end: Op, function: Op) -> None:
    barrier = full_barrier(end)
    if isinstance(barrier.origin, Inserted):
        barrier.attributes[TAIL_BARRIER] = UNIT
        if hint := function.attributes.get(TAIL_HINT):
            barrier.attributes[TAIL_HINT] = hint


class _LinkWriter:
    """Turns the links of one core into ops."""

    def __init__(self, ids: EventIds, core: CoreKind | None, compilation: Compilation) -> None:
        self._ids = ids
        self._core = core
        self._compilation = compilation
        self._ops: dict[tuple[OutlineStep, _Side], list[Op]] = defaultdict(list)

    def write(self, links: list[Link]) -> None:
        for link in links:
            if link.is_barrier:
                self._add(link, link.wait_before, _Side.BEFORE, BARRIER, pipe=link.later.pipe)
            elif (event := self._ids.assigned.get(link)) is not None:
                self._flag(link, link.set_after, _Side.AFTER, SET, event)
                self._flag(link, link.wait_before, _Side.BEFORE, WAIT, event)
                if link.around:
                    self._flag(link, link.around[0], _Side.ENTERING, SET, event)
                    self._flag(link, link.around[1], _Side.LEAVING, WAIT, event)
            else:
                self._stall(link, link.wait_before, _Side.BEFORE, link.wait_before.start)
                if link.loop:
                    self._stall(link, link.loop, _Side.LEAVING, link.loop.end - 1)
        # Each batch goes right next to its step, so the outer ones go first.
        for side in (_Side.AFTER, _Side.LEAVING, _Side.BEFORE, _Side.ENTERING):
            for (step, its_side), ops in self._ops.items():
                if its_side is side:
                    self._insert(step.op, side, ops)

    def _stall(self, link: Link, step: OutlineStep, side: _Side, place: int) -> None:
        """With no id to hold for long, waits on the spot for all the work of the first pipe."""
        if (event := self._ids.free(link, range(place, place + 1))) is not None:
            self._flag(link, step, side, SET, event)
            self._flag(link, step, side, WAIT, event)
        elif not any(map(is_full_barrier, self._ops[step, side])):
            self._add(link, step, side, BARRIER, pipe=Pipe.ALL)
            if side is _Side.BEFORE:
                self._report_exhaustion(link)

    def _report_exhaustion(self, link: Link) -> None:
        source, target = link.pipes
        message = (
            f"all {self._ids.count} event ids from {source} to {target} are in use "
            "here, so a full barrier stalls every pipe; keep fewer tiles in flight between the two"
        )
        related = link.earlier.op, "it has to wait for this op"
        hint = link.later.op.finding(
            "event-ids-exhausted", message, related, severity=Severity.HINT
        )
        self._compilation.report(hint)

    def _flag(self, link: Link, step: OutlineStep, side: _Side, name: str, event: int) -> None:
        pipes = {"src_pipe": link.earlier.last_pipe, "dst_pipe": link.later.pipe}
        self._add(link, step, side, name, **pipes, event_id=f"EVENT_ID{event}")

    def _add(
        self, link: Link, step: OutlineStep, side: _Side, name: str, **attributes: str
    ) -> None:
        origin = Ordering(
            step.op.origin.span,
            step.op.origin.source,
            is_after=side >= _Side.LEAVING,
            earlier=link.earlier,
            later=link.later,
            is_carried=link.loop is not None,
        )
        self._ops[step, side].append(create(name, origin, **attributes))

    def _insert(self, anchor: Op, side: _Side, ops: list[Op]) -> None:
        builder = Builder.after(anchor) if side >= _Side.LEAVING else Builder.before(anchor)
        if self._core and not section_around(anchor):
            # The other kind of core may not even have these pipes.
            section = builder.section(self._core)
            builder = Builder(section.body, section.origin)
        for op in ops:
            builder.insert(op)
