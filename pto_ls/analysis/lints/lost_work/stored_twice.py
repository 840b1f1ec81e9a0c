"""A window is stored again before anything can have read what was stored there first."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from xdsl.ir import Region

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.execution.inputs import Chosen, drift
from compiler.analysis.execution.traces import Skipped, Step, Trace, Untaken, Use
from compiler.chip import Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.signals import Barrier, Half
from compiler.dialect.ir import Op, ops_in
from compiler.dialect.kinds import Effect
from compiler.dialect.routines import Transfers
from compiler.dialect.types import space_of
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
            case Step() if use := _stored_window(event):
                assert use.region
                key = use.region, drift(use.region.start)
                earlier, unread[use.region.root][key] = unread[use.region.root].get(key), event
                if earlier and event.point.follows_from(earlier.point):
                    yield _finding(earlier, event, use)
                continue
            case Step(instance):
                ops = [] if instance.op.regions else [instance.op]
            case Skipped(op):
                ops = [op]
            case Untaken(regions):
                ops = [op for region in regions for op in _ops_of(region)]
            case _:
                continue
        for root in set().union(*map(readers.of, ops)) if unread else ():
            for seen in list(unread) if root is None else [root]:
                unread.pop(seen, None)


def _ops_of(region: Region) -> list[Op]:
    return [op for block in region.blocks for op in ops_in(block)]


def _stored_window(step: Step) -> Use | None:
    """The use by which a store fills all of a window whose size is the same in every launch."""
    op, uses = step.op, step.instance.uses
    if not op.spec.has_fact(Transfers) or op.is_atomic:
        return None
    sizes = [size for use in uses for size in (use.buffer.shape if use.buffer else [None])]
    if None in sizes or 0 in sizes or Chosen in map(type, sizes):
        return None
    return next((u for u in uses if Effect.WRITE in u.effect and u.region and not u.tile), None)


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
        self._known: dict[Op, set[Hashable]] = {}

    def of(self, op: Op) -> set[Hashable]:
        if op not in self._known:
            inside = (inner for region in op.regions for inner in _ops_of(region))
            self._known[op] = self._own(op).union(*map(self.of, inside))
        return self._known[op]

    def _own(self, op: Op) -> set[Hashable]:
        arch, shared, sync = self._context.arch, self._context.shared, op.spec.sync
        tells_others = (sync and not isinstance(sync, Half | Barrier)) or op.routine(arch).publishes
        if tells_others or op.has("callee"):
            return {None}
        read = (v for _, v, effect in op.effects(arch) if Effect.READ in effect or op.is_atomic)
        if not (views := [value for value in read if space_of(value.type) is Space.GM]):
            return set()
        regions = shared.possible_writes.regions_around(op)
        roots = {region.root for view in views for region in regions.of(view)}
        # A helper, or the second function of a kernel, has its own names for the launch's memory.
        parameters = shared.launch_of(self._context.function).kernel.parameters
        return {root if root in parameters else None for root in roots}
