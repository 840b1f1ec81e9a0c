"""What each op does to memory: on which pipe, through which operand, and to which bytes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from xdsl.ir import BlockArgument

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.calls import CallGraph
from compiler.analysis.cores import runs_in_threads
from compiler.analysis.regions import Regions, Slot
from compiler.chip import FREEING_PIPES, Arch, Pipe, Space
from compiler.dialect.fields import tile_type
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.ir import Op, Value, owner, position_of
from compiler.dialect.kinds import Effect
from compiler.dialect.routines import PLAIN
from compiler.dialect.standard.func import SIMT_ENTRY
from compiler.dialect.types import space_of

S, V = Pipe.S, Pipe.V


class Access(NamedTuple):
    op: Op
    pipe: Pipe  # on which it starts
    last_pipe: Pipe  # on which it ends
    role: str  # the operand's name
    value: Value | None  # None for memory that no operand names
    effect: Effect
    regions: tuple[ByteRegion, ...]  # it touches one of these
    is_release: bool = False  # the pipe only lets another core go on, once it has done its own work
    spreads: bool = False  # it may leave work on any pipe, so only a full barrier ends it
    only_waits: bool = False  # another core makes it, and the pipe waits until that is done
    slot: Slot | None = None  # where it is to one of the slots that take turns

    @property
    def writes(self) -> bool:
        return self.effect.writes


def _access(
    op: Op,
    pipes: tuple[Pipe, Pipe],
    role: str,
    value: Value | None,
    effect: Effect,
    regions: tuple[ByteRegion, ...],
    only_waits: bool = False,
    slot: Slot | None = None,
) -> Access:
    first, last = pipes
    spreads = last is Pipe.ALL
    last = first if spreads else last
    return Access(op, first, last, role, value, effect, regions, False, spreads, only_waits, slot)


class Footprints:
    """The accesses of the ops in one function. Make a new one after changing its values."""

    def __init__(
        self, function: Op, arch: Arch, calls: CallGraph, called: Mapping[Op, list[Access]]
    ) -> None:
        """`called` gives, for each call, the accesses of its callee where they are known."""
        self.regions = Regions(function, arch)
        self._arch = arch
        self._calls = calls
        self._called = called
        self._known: dict[Op, list[Access]] = {}
        holders = [
            op for op in (function, *function.nested()) if op.regions and runs_in_threads(op)
        ]
        self._on_threads = {op for holder in holders for op in holder.nested()}
        self._freed = _freed_tiles(function) if arch.queues_deliver_on_chip else {}

    def within(self, op: Op) -> list[Access]:
        """The accesses of an op and of all ops inside it. A call has those of its callee."""
        if not op.regions:
            return self._own(op)
        return [access for inner in (op, *op.nested()) for access in self._own(inner)]

    def leave_out(self, accesses: Set[Access]) -> None:
        """Forgets these, since they are ordered by other means."""
        for op in {access.op for access in accesses}:
            self._known[op] = [access for access in self._own(op) if access not in accesses]

    def _own(self, op: Op) -> list[Access]:
        if op not in self._known:
            self._known[op] = self._find(op)
        return self._known[op]

    def _find(self, op: Op) -> list[Access]:
        if op in self._called:
            return list(self._of_call(op))
        if op.has("callee"):
            return list(self._of_opaque_call(op))
        if not op.spec.pipe and op.spec.routine is PLAIN and op not in self._on_threads:
            return []
        pipes = (V, V) if op in self._on_threads else op.pipes(self._arch)
        return [*self._of_operands(op, pipes), *self._implied(op, pipes)] if pipes else []

    def _of_operands(self, op: Op, pipes: tuple[Pipe, Pipe]) -> Iterator[Access]:
        only_waits = op.routine(self._arch).only_waits
        for role, value, effect in touched_operands(op, self._arch):
            if regions := self.regions.reached(op, role, value):
                slot = self.regions.slot(value)
                yield _access(op, pipes, role, value, effect, regions, only_waits, slot)

    def _implied(self, op: Op, pipes: tuple[Pipe, Pipe]) -> Iterator[Access]:
        """What the op does to memory that none of its operands names."""
        routine = op.routine(self._arch)
        for part in routine.hidden:
            hidden = ByteRegion.strided(Space.VEC, None, part.start, len(part), is_exact=False)
            yield _access(
                op, pipes, "hidden scratch", None, Effect.WRITE | Effect.SCRATCH, (hidden,)
            )
        if routine.publishes:
            published = _access(op, pipes, "signal", None, Effect.WRITE, (ByteRegion(Space.GM),))
            yield published._replace(is_release=True)
        for tile in self._freed.get(op, ()):
            pipe, regions = FREEING_PIPES[tile_type(tile).space], self.regions.of(tile)
            yield Access(op, pipe, pipe, "entry", tile, Effect.WRITE, regions, is_release=True)

    def _of_call(self, call: Op) -> Iterator[Access]:
        for access in self._called[call]:
            access = access._replace(op=call, spreads=False, slot=None)  # it has its own barriers
            for region in access.regions:
                if region.root is None:
                    yield access._replace(regions=(region,))
                elif isinstance(region.root, BlockArgument):
                    passed = call.operands[position_of(region.root)]
                    yield access._replace(
                        role="operands", value=passed, regions=self._somewhere_in(passed)
                    )

    def _of_opaque_call(self, call: Op) -> Iterator[Access]:
        """The callee may read and write all that it is given, on the pipes that it may use."""
        pipe = V if call in self._on_threads else call.pipe(self._arch) or self._calls.pipe_of(call)
        # The scalar pipe issues the work of all others, so waiting there holds up any of them.
        pipes = (pipe, pipe) if pipe else (S, Pipe.ALL)
        for passed in call.operands:
            if space_of(passed.type):
                places = self._somewhere_in(passed)
                yield _access(call, pipes, "operands", passed, Effect.READ | Effect.WRITE, places)

    def _somewhere_in(self, passed: Value) -> tuple[ByteRegion, ...]:
        return tuple(place.somewhere_inside for place in self.regions.of(passed))


def touched_operands(op: Op, arch: Arch) -> Iterator[tuple[str, Value, Effect]]:
    """The op's effects, with the scales that were set for a push and the tile of a session."""
    yield from op.effects(arch)
    setting = op.prev_op if op.spec.sync is QueueUse.PUSH and op.has("pipe_handle") else None
    if isinstance(setting, Op) and (scales := setting.get("scaling_tile")):
        yield "scales", scales, Effect.READ
    if (
        (session := op.get("session"))
        and not op.has("scratch")
        and (tile := owner(session).get("scratch"))
    ):
        yield "scratch", tile, Effect.WRITE | Effect.SCRATCH


def _freed_tiles(function: Op) -> dict[Op, list[Value]]:
    """What each `pto.tfree` may hand back: the last tiles popped, at most one for each slot."""
    popped: dict[Value, list[Value]] = defaultdict(list)
    freed = {}
    for op in function.nested():
        if not op.spec.sync or not (queue := op.get("pipe_handle")):
            continue
        if op.spec.sync is QueueUse.FREE:
            slots = owner(queue).attr("slot_num") or 1
            freed[op] = popped[queue][-slots:]
        elif op.spec.sync is QueueUse.POP and space_of(op["tile"].type) in FREEING_PIPES:
            popped[queue].append(op["tile"])
    return freed


def _distinct(accesses: list[Access]) -> list[Access]:
    """One of each group of accesses that a caller cannot tell apart."""
    by_kind = {(a.pipe, a.last_pipe, a.effect, a.regions, a.is_release): a for a in accesses}
    return list(by_kind.values())


def footprints_by_function(calls: CallGraph, arch: Arch) -> Iterator[tuple[Op, Footprints]]:
    """Callees come before their callers. What SIMT threads run has no pipes, and is left out."""
    distinct: dict[Op, list[Access]] = {}
    for function in calls.callees_first():
        known = (call for call in calls.calls[function] if calls.callee.get(call) in distinct)
        called = {call: distinct[calls.callee[call]] for call in known}
        footprints = Footprints(function, arch, calls, called)
        if function in calls.called:
            distinct[function] = _distinct(footprints.within(function))
        if not function.has(SIMT_ENTRY):
            yield function, footprints
