"""Tells a `PipeOrder` what the ops in one core's trace do, and stops where the core has to wait."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import SSAValue

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.execution.inputs import drift
from compiler.analysis.execution.skeleton import Skeleton, signals_to_cores
from compiler.analysis.execution.traces import Skimmed, Skipped, Step, Trace, Use, spelled
from compiler.analysis.ordering.faults import Occurrence, Touch
from compiler.analysis.ordering.gaps import Gaps
from compiler.analysis.ordering.global_memory import GlobalAccess
from compiler.analysis.ordering.order import Clock, PipeOrder, Stamp
from compiler.analysis.ordering.queues import Entries
from compiler.analysis.ordering.routes import Receive, Route, Router, Send
from compiler.analysis.ordering.signals import keys_of
from compiler.chip import Flag, Pipe, Space
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.signals import Barrier, CoreFlag, Half, QueueUse, Rendezvous


class Bytes(NamedTuple):
    region: ByteRegion

    @property
    def is_global(self) -> bool:
        return self.region.space is Space.GM

    def first_shared(self, other: "Bytes") -> str | None:
        if (byte := self.region.shared_byte(other.region)) is None:
            return None
        root, memory = self.region.root, self.region.space.hardware_name.upper()
        return f"byte {int(byte)} of {spelled(root) if isinstance(root, SSAValue) else memory}"


class Wait(NamedTuple):
    route: Route
    at: Occurrence


@dataclass
class Exchange:
    """What passes between the cores of a launch."""

    signals: dict[Route, deque[tuple[Clock, Occurrence]]] = field(
        default_factory=lambda: defaultdict(deque)
    )
    # By the memory within which their addresses can be compared.
    accesses: dict[Hashable, list[tuple[ByteRegion, GlobalAccess]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    is_known: bool = True  # until a signal may have been missed; from then on no core waits
    is_closed: bool = True  # no core waits for one that we do not see


class Follower:
    def __init__(
        self, trace: Trace, router: Router, exchange: Exchange, gaps: Gaps, skeleton: Skeleton
    ) -> None:
        self.trace, self.router = trace, router
        self.order = PipeOrder(gaps.arch)
        self.entries = Entries(trace, router)
        self.stale_uses: list[Diagnostic] = []
        self.has_all_signals = trace.is_finished
        self._exchange, self._gaps, self._skeleton, self._arch = exchange, gaps, skeleton, gaps.arch
        self._sent: dict[Pipe, Clock] = {}  # to other cores, which may answer

    def follow(self) -> Iterator[Wait]:
        for event in self.trace.events:
            if isinstance(event, Skipped):
                self._skip(event)
            elif not isinstance(event, (Step, Skimmed)):
                continue
            elif signals_to_cores(event.instance.op):
                yield from self._between_cores(event)
            elif isinstance(event, Step):
                self._step(event)
        if self.trace.is_finished:
            self.order.finish()
        else:
            self._exchange.is_known = False

    def follow_alone(self) -> None:
        """For a core that has no signals, and whose pipes the compiler will order."""
        stamp = self.order.stamp(Pipe.S, Pipe.S)._replace(time=1)
        for event in self.trace.events:
            if isinstance(event, Step) and event.instance.touches_global_memory:
                for use in _touching(event):
                    if use.region and use.region.space is Space.GM:
                        pipe = event.op.pipe(self._arch) or Pipe.S
                        touch = Touch(Occurrence(event.op, event.point), pipe, use.effect.writes)
                        self._share(use.region, touch, stamp)
            elif isinstance(event, (Step, Skipped)) and event.op.spec.is_call:
                return  # the callee may wait for the other blocks

    def _share(self, region: ByteRegion, touch: Touch, stamp: Stamp) -> None:
        if self._exchange.is_known and not isinstance(
            region.root, tuple
        ):  # a queue guards its slots
            access = GlobalAccess(self.trace.core, touch, stamp)
            self._exchange.accesses[region.root, drift(region.start)].append((region, access))

    def _step(self, step: Step) -> None:
        op = step.op
        if isinstance(sync := op.spec.sync, Half):
            self._half(step, sync)
        elif isinstance(sync, Barrier) or op.spec.is_call:
            self._skip(Skipped(op, step.point))
        elif (step.instance.effects or not op.spec.view) and (pipes := op.pipes(self._arch)):
            self._access(step, *pipes)

    def _skip(self, skipped: Skipped) -> None:
        op, gap = skipped.op, self._gaps.of(skipped.op)
        self.order.order_repeatedly(gap.orders)
        self.order.lose_track(gap.ups, gap.downs)
        if not skipped.is_skimmed and (op in self._skeleton.holders or op.spec.is_call):
            self._exchange.is_known = self.has_all_signals = False

    def _half(self, step: Step, half: Half) -> None:
        op, order, at = step.op, self.order, Occurrence(step.op, step.point)
        number = next((n for n in step.instance.operands if isinstance(n, int)), None)
        if len(keys := keys_of(op, number)) != 1:
            self._skip(Skipped(op, step.point))
        elif isinstance(key := keys[0], Flag):
            (order.set if half.is_first else order.wait)(key, at)
        else:
            (order.acquire if half.is_first else order.release)(key, at)

    def _access(self, step: Step, first: Pipe, last: Pipe) -> None:
        op, order, uses = step.op, self.order, step.instance.uses
        routine, at = op.routine(self._arch), Occurrence(op, step.point)
        if op.spec.view and not uses:
            return
        self.stale_uses += self.entries.stale_uses(step)
        order.borrow(routine.flags, at)
        if routine.publishes:
            order.publish(at, first)
        for use in _touching(step):
            if not (region := use.region):
                continue
            if use.effect.is_scratch:  # how much of it is used is up to the library
                region = ByteRegion.strided(region.space, region.root, region.start, 1)
            memory = region.space, region.root, drift(region.start)
            touch = Touch(at, first, use.effect.writes, routine.only_waits)
            # Below the tile level, a pipe's own accesses are ordered by other means.
            by_itself = op.spec.level == "tile"
            order.access(touch, last, memory, Bytes(region), by_itself)
            if region.space is Space.GM:
                self._share(region, touch, order.stamp(first, last))
        for part in routine.hidden:  # here the library counts on the order of its own pipe
            hidden = Bytes(ByteRegion.strided(Space.VEC, None, part.start, 1))
            order.access(Touch(at, first, True), last, (Space.VEC, None, 0), hidden, False)
        order.borrow(routine.flags, at)

    def _between_cores(self, event: Step | Skimmed) -> Iterator[Wait]:
        op, router = event.instance.op, self.router
        match sync := op.spec.sync:
            case CoreFlag():
                number = (
                    op.attr("event_id")
                    if op.has("event_id")
                    else event.instance.number("event_id_dyn")
                )
                if number is None:
                    self._exchange.is_known = self.has_all_signals = False
                yield from self._pass(event, router.of_flag(op, sync, int(number or 0)))
            case Rendezvous():
                self.order.order(Pipe.ALL, Pipe.ALL)
                yield from self._pass(event, *router.of_rendezvous(op))
            case QueueUse():
                yield from self._pass(event, *router.before_queue_use(op))
                moves_data = isinstance(event, Step) and sync in (QueueUse.PUSH, QueueUse.POP)
                if moves_data and (pipes := op.pipes(self._arch)):
                    self._access(Step(*event), *pipes)
                self.entries.record(event, router.channel_of(op), sync)
                yield from self._pass(event, *router.after_queue_use(op))

    def _pass(self, event: Step | Skimmed, *signals: Send | Receive) -> Iterator[Wait]:
        exchange, at = self._exchange, Occurrence(event.instance.op, event.point)
        is_flag = isinstance(at.op.spec.sync, CoreFlag)
        for signal in signals:
            # The flags of a skimmed trip are not known, and may order any pipe with any other.
            pipe = Pipe.ALL if isinstance(event, Skimmed) else signal.pipe
            if isinstance(signal, Send):
                clock = self._sent[pipe] = self.order.signal_to_core(pipe)
                for route in signal.routes:
                    exchange.signals[route].append((clock, at))
                continue
            for route in signal.routes:
                while exchange.is_known and not exchange.signals[route]:
                    yield Wait(route, at)
                if exchange.is_known:
                    self.order.receive(pipe, exchange.signals[route].popleft()[0])
            exchange.is_closed &= bool(signal.routes)
            if not exchange.is_known or (is_flag and not signal.routes):
                for clock in self._sent.values():
                    self.order.receive(Pipe.ALL, clock)


def _touching(step: Step) -> Sequence[Use]:
    """With one empty operand, an op may do nothing at all."""
    uses = step.instance.uses
    return () if any(use.buffer and 0 in use.buffer.shape for use in uses) else uses
