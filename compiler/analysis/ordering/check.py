"""Judges the synchronisation of a kernel whose tiles have their addresses, without running it."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from xdsl.ir import SSAValue

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.execution.inputs import drift
from compiler.analysis.execution.traces import Instance, Skipped, Step, Trace, Use, spelled
from compiler.analysis.ordering.faults import Misuse, Occurrence, Race, Touch
from compiler.analysis.ordering.gaps import Gaps
from compiler.analysis.ordering.order import Clock, PipeOrder
from compiler.analysis.ordering.signals import keys_of, pipe_named
from compiler.chip import Flag, Pipe, Space
from compiler.dialect.interfaces.flow import Call
from compiler.dialect.interfaces.signals import Barrier, CoreFlag, Half, QueueUse, Rendezvous
from compiler.dialect.ir import Op
from compiler.dialect.kinds import Effect
from compiler.dialect.routines import TakesAddress


class OrderingFaults(NamedTuple):
    races: list[Race]
    misuses: list[Misuse]


def check_ordering(traces: Iterable[Trace], gaps: Gaps) -> OrderingFaults:
    races: dict[object, Race] = {}
    misuses: dict[object, Misuse] = {}
    for trace in traces:
        order = _Follower(gaps).follow(trace)
        races = order.races | races
        misuses = {(m.of, m.mistake.code): m for m in order.misuses} | misuses
    return OrderingFaults(list(races.values()), list(misuses.values()))


class _Bytes(NamedTuple):
    region: ByteRegion

    def first_shared(self, other: "_Bytes") -> str | None:
        if (byte := self.region.shared_byte(other.region)) is None:
            return None
        root = self.region.root
        memory = self.region.space.hardware_name.upper()
        return f"byte {int(byte)} of {spelled(root) if isinstance(root, SSAValue) else memory}"


class _Follower:
    """Tells a `PipeOrder` what the ops of one trace do."""

    def __init__(self, gaps: Gaps) -> None:
        self._gaps, self._arch = gaps, gaps.arch
        self._order = PipeOrder(gaps.arch)
        self._sent: dict[Pipe, Clock] = {}  # to other cores, which may answer

    def follow(self, trace: Trace) -> PipeOrder:
        for event in trace.events:
            if isinstance(event, Step):
                self._step(event)
            elif isinstance(event, Skipped):
                self._skip(event.op)
        if trace.is_finished:
            self._order.finish()
        return self._order

    def _step(self, step: Step) -> None:
        op, order = step.op, self._order
        match sync := op.spec.sync:
            case Half():
                self._half(step, sync)
            case CoreFlag(sets=True):
                pipe = pipe_named(op, "pipe") or Pipe.ALL
                self._sent[pipe] = order.signal(pipe)
            case CoreFlag():
                for clock in self._sent.values():
                    order.receive(Pipe.ALL, clock)
            case Barrier() | Rendezvous():
                self._skip(op)
            case QueueUse.CLAIM | QueueUse.FREE:
                pass
            case _ if isinstance(op.spec.flow, Call):
                self._skip(op)
            case _ if op.spec.level == "tile" and (pipes := op.pipes(self._arch)):
                self._routine(step, *pipes)

    def _skip(self, op: Op) -> None:
        gap = self._gaps.of(op)
        self._order.order_repeatedly(gap.orders)
        self._order.lose_track(gap.ups, gap.downs)

    def _half(self, step: Step, half: Half) -> None:
        op, order, at = step.op, self._order, Occurrence(step.op, step.point)
        number = next((n for n in step.instance.operands if isinstance(n, int)), None)
        if len(keys := keys_of(op, number)) != 1:
            self._skip(op)
        elif isinstance(key := keys[0], Flag):
            (order.set if half.is_first else order.wait)(key, at)
        else:
            (order.acquire if half.is_first else order.release)(key, at)

    def _routine(self, step: Step, first: Pipe, last: Pipe) -> None:
        order, routine = self._order, step.op.routine(self._arch)
        at = Occurrence(step.op, step.point)
        order.borrow(routine.flags, at)
        for use, memory, touched in _compared_bytes(step.instance):
            touch = Touch(at, first, Effect.WRITE in use.effect, routine.only_waits)
            order.access(touch, last, memory, touched, touched.region.space is not Space.GM)
        # How much of it is used is up to the library, which counts on the order of its own pipe.
        for part in routine.hidden:
            touched = _Bytes(ByteRegion.strided(Space.VEC, None, part.start, 1))
            memory = Space.VEC, None, 0
            order.access(Touch(at, first, True), last, memory, touched, by_itself=False)
        order.borrow(routine.flags, at)


def _compared_bytes(instance: Instance) -> list[tuple[Use, Hashable, _Bytes]]:
    """The bytes of each use, and the memory within which they are compared with others."""
    if instance.op.spec.fact(TakesAddress):
        return []
    if any(use.buffer and 0 in use.buffer.shape for use in instance.uses):
        return []  # with one empty operand, the op may do nothing at all
    found = []
    for use in instance.uses:
        if not (region := use.region):
            continue
        if use.role == "tmp":
            region = ByteRegion.strided(region.space, region.root, region.start, 1)
        memory: Hashable = region.space, region.root, drift(region.start)
        found.append((use, memory, _Bytes(region)))
    return found
