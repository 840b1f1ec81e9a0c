"""A window is stored again before anything can have read what was stored there first."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from xdsl.ir import Region

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.execution.inputs import Chosen, drift
from compiler.analysis.execution.traces import (
    Declared,
    Instance,
    Skipped,
    Step,
    Trace,
    Untaken,
    Use,
)
from compiler.chip import Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.signals import Barrier, Half
from compiler.dialect.ir import Op, ops_in
from compiler.dialect.routines import Transfers
from compiler.dialect.types import TileType, space_of
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    readers = _Readers(context)
    for trace in context.traces:
        yield from _repeats(trace, readers)


def _repeats(trace: Trace, readers: "_Readers") -> Iterator[Diagnostic]:
    # By the memory that they went to: the stores that nothing has looked at.
    unread: dict[Hashable, dict[tuple[ByteRegion, int], Step]] = defaultdict(dict)
    for event in trace.events:
        match event:
            case Step() if use := _stored_window(event.instance):
                assert use.region
                key = use.region, drift(use.region.start)
                earlier, unread[use.region.root][key] = unread[use.region.root].get(key), event
                if earlier and event.point.follows_from(earlier.point):
                    yield _finding(earlier, event, use)
                continue
            case _ if not unread:
                continue
            case Step() if not (op := event.instance.op).regions:
                roots = readers.of(op)
            case Skipped(op):
                roots = readers.of(op)
            case Untaken(regions):
                roots = set().union(*map(readers.within, regions))
            case _:
                continue
        for root in list(unread) if None in roots else roots:
            unread.pop(root, None)


def _stored_window(instance: Instance) -> Use | None:
    """The use by which a store fills all of a window whose size is the same in every launch."""
    if not instance.effects or not instance.op.spec.has_fact(Transfers):
        return None
    if not any(map(_writes_view, instance.effects)) or instance.op.is_atomic:
        return None
    uses = instance.uses
    sizes = [size for use in uses for size in (use.buffer.shape if use.buffer else [None])]
    if None in sizes or 0 in sizes or Chosen in map(type, sizes):
        return None
    return next((u for u in uses if u.effect.writes and u.region and not u.tile), None)


def _writes_view(declared: Declared) -> bool:
    return declared.effect.writes and not isinstance(declared.value.type, TileType)


def _finding(earlier: Step, later: Step, use: Use) -> Diagnostic:
    window = name_of(use.value, "the window")
    if earlier.op is later.op:
        message = (
            f"this stores to the same place again{later.point}, and nothing has read what it "
            f"stored before; move {window} on with the loop, or store after the loop"
        )
    else:
        message = (
            f"this stores over all that an earlier `{earlier.op.name}` put in {window}"
            f"{later.point}, and nothing has read that; one of the two may need another window"
        )
    return warning(later.op, "stored-twice", message, (earlier.op, "this result is lost"))


class _Readers:
    """The roots in global memory that an op may read or show to others; None stands for all."""

    def __init__(self, context: LintContext) -> None:
        self._context = context
        self._known: dict[Op | Region, set[Hashable]] = {}

    def of(self, op: Op) -> set[Hashable]:
        if op not in self._known:
            self._known[op] = self._own(op).union(*map(self.within, op.regions))
        return self._known[op]

    def within(self, region: Region) -> set[Hashable]:
        if region not in self._known:
            ops = (op for block in region.blocks for op in ops_in(block) if not op.spec.is_pure)
            self._known[region] = set().union(*map(self.of, ops))
        return self._known[region]

    def _own(self, op: Op) -> set[Hashable]:
        arch, shared, sync = self._context.arch, self._context.shared, op.spec.sync
        tells_others = (sync and not isinstance(sync, Half | Barrier)) or op.routine(arch).publishes
        if tells_others or op.has("callee"):
            return {None}
        read = (v for _, v, effect in op.effects(arch) if effect.reads or op.is_atomic)
        if not (views := [value for value in read if space_of(value.type) is Space.GM]):
            return set()
        regions = shared.possible_writes.regions_around(op)
        roots = set().union(*map(regions.roots, views))
        # A helper, or the second function of a kernel, has its own names for the launch's memory.
        parameters = shared.launch_of(self._context.function).kernel.parameters
        return {root if root in parameters else None for root in roots}
