"""An op fills a tile, and on no path does anything read it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from xdsl.ir import Region

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.execution.contents import LOOK_BACK
from compiler.analysis.execution.traces import ProgramPoint, Skipped, Step, Trace, Untaken, Use
from compiler.chip import ON_CHIP_SPACES, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.signals import CoreFlag, QueueUse, Rendezvous
from compiler.dialect.ir import Op, ops_in
from compiler.dialect.types import MemRefType, PointerType, space_of
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.reporting import name_of, once_per_statement, warning

_RAW_MEMORY = PointerType, MemRefType


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    if context.is_called or not _is_whole_kernel(context):
        return
    results = _Results(context)
    for trace in context.traces:
        results.follow(trace)
    for op, use in results.made.items():
        if op not in results.read and op not in results.fills:
            message = (
                f"nothing reads what `{op.name}` leaves in {name_of(use.value)}; a later op may "
                "name the wrong tile, or else this one can go"
            )
            overwritten = (
                [(results.overwriters[op], "it is overwritten here")]
                if op in results.overwriters
                else []
            )
            yield warning(op, "unread-result", message, *overwritten)


def _is_whole_kernel(context: LintContext) -> bool:
    """Whether it delivers something, and all that it does with its tiles can be followed."""
    ops = context.shared.calls.ops_run_by(context.function)
    types = (result.type for op in ops for result in op.results)
    if any(space_of(t) in ON_CHIP_SPACES and isinstance(t, _RAW_MEMORY) for t in types):
        return False
    delivers = any(
        use.effect.writes and space_of(use.value.type) is Space.GM and not use.tile
        for step in context.accesses
        for use in step.instance.uses
    ) or any(op.spec.sync is QueueUse.PUSH for op in ops)
    return delivers and all(trace.is_finished for trace in context.traces)


class _Results:
    def __init__(self, context: LintContext) -> None:
        self.made: dict[Op, Use] = {}
        self.read: set[Op] = set()  # the ops of which some result may be read
        self.fills: set[Op] = set()  # they use no data: generators leave such defaults behind
        self.overwriters: dict[Op, Op] = {}
        self._context = context
        self._pending: dict[tuple[Space, Hashable], dict[ByteRegion, dict[Op, ProgramPoint]]] = (
            defaultdict(dict)
        )
        self._possible: dict[tuple[Op | Region, bool], list[ByteRegion]] = {}

    def follow(self, trace: Trace) -> None:
        self._pending.clear()
        for event in trace.events:
            match event:
                case Step():
                    self._step(event)
                case Skipped(op, _, trips):
                    self._may_read(self._possible_reads(op, was_sampled=trips is not None))
                case Untaken(regions):
                    for region in regions:
                        self._may_read(self._reads_within(region, was_sampled=False))

    def _step(self, step: Step) -> None:
        instance, op = step.instance, step.instance.op
        if not instance.effects:
            if not op.regions and not op.spec.view:
                self._may_read(self._possible_reads(op, was_sampled=False))
            return
        uses = instance.in_every_launch.uses
        sources: set[Op | None] = set()
        for use in uses:
            if use.effect.reads and (space := space_of(use.value.type)):
                region = use.whole or (use.buffer.anywhere() if use.buffer else ByteRegion(space))
                sources.update(self._may_read([region]) or [None])
        if sources <= self.fills:
            self.fills.add(op)
        is_only_for_tiles = not op.results and not op.spec.sync and not step.point.calls
        for use in uses:
            if not use.effect.writes or use.effect.is_scratch:
                continue
            if use.tile and 0 in use.tile.shape:
                continue  # An idle core runs its peer's ops on empty tiles.
            if is_only_for_tiles and use.tile and use.tile.allocation and use.whole:
                self._write(step, use, use.whole)
            else:
                self.read.add(op)

    def _write(self, step: Step, use: Use, whole: ByteRegion) -> None:
        op, pending = step.op, self._pending[whole.space, whole.root]
        self.made.setdefault(op, use)
        writers = pending.setdefault(whole, {})
        if use.region == whole and op.fills_result(self._context.arch):
            for writer in [w for w, point in writers.items() if step.point.follows_from(point)]:
                self.overwriters[writer] = op
                del writers[writer]
        writers[op] = step.point
        if len(pending) > LOOK_BACK:
            self.read.update(pending.pop(next(iter(pending))))

    def _may_read(self, regions: Iterable[ByteRegion]) -> set[Op]:
        """Gives the ops whose results are read for the first time."""
        found: set[Op] = set()
        for region in regions:
            if region.root is None and not region.is_exact:  # it may be behind any root
                memories = [memory for memory in self._pending if memory[0] is region.space]
            else:
                memories = [(region.space, region.root)]
            for pending in filter(None, map(self._pending.get, memories)):
                for written in [w for w in pending if w.root != region.root or w.overlaps(region)]:
                    found.update(pending.pop(written))
        self.read |= found
        return found

    def _possible_reads(self, op: Op, was_sampled: bool) -> list[ByteRegion]:
        """Of a loop that `was_sampled`, without those that each of its trips makes."""
        if (found := self._possible.get((op, was_sampled))) is None:
            found = [r for r in self._own_reads(op) if not (was_sampled and r.is_exact)]
            for region in op.regions:
                is_regular = was_sampled and isinstance(op.spec.flow, CountedLoop)
                found += self._reads_within(region, is_regular)
            self._possible[op, was_sampled] = found
        return found

    def _reads_within(self, region: Region, was_sampled: bool) -> list[ByteRegion]:
        if (region, was_sampled) not in self._possible:
            ops = (op for block in region.blocks for op in ops_in(block) if not op.spec.view)
            reads = (each for op in ops for each in self._possible_reads(op, was_sampled))
            self._possible[region, was_sampled] = list(dict.fromkeys(reads))
        return self._possible[region, was_sampled]

    def _own_reads(self, op: Op) -> list[ByteRegion]:
        if op.spec.is_call or isinstance(op.spec.sync, (CoreFlag, Rendezvous)):
            return [ByteRegion(space) for space in ON_CHIP_SPACES]  # another core may be shown it
        if op.spec.view or op.spec.flow or op.spec.is_terminator:
            return []
        effects = op.effects(self._context.arch)
        read = [value for _, value, effect in effects if effect.reads] if effects else op.operands
        return self._context.shared.possible_writes.on_chip(op, read)
