"""Lays the steps of a block's cores out on their pipes.

Each pipe runs its own ops in order, and waits for another only where a flag, a lock, a barrier or
a signal from another core says so. What an op sets or waits for is as in `analysis.ordering`.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from compiler.analysis.execution.concrete import ConcreteRun
from compiler.analysis.execution.traces import Skipped, Step
from compiler.analysis.ordering.faults import Lock
from compiler.analysis.ordering.order import PIPES
from compiler.analysis.ordering.routes import Receive, Route, Router, Send
from compiler.analysis.ordering.signals import drained_by, keys_of
from compiler.chip import Flag, Pipe
from compiler.dialect.interfaces.signals import Barrier, CoreFlag, Half, QueueUse, Rendezvous
from compiler.dialect.ir import Op
from compiler.dialect.types import TileType
from compiler.profiler.pricing import Pricer
from compiler.profiler.registers import runs_on_registers
from compiler.profiler.results import Lane, Price, Stall, TimedSpan
from compiler.profiler.tracing import weighted

Repricing = Callable[[Op, Price], Price]  # gives the price that an op is to have instead


class _Mark(NamedTuple):
    """A moment, the span that ends then, and the ops through which a pipe learns of it."""

    time: float = 0
    span: TimedSpan | None = None
    signal: Op | None = None
    wait: Op | None = None


class _Queue:
    """The work of one pipe."""

    def __init__(self, lane: Lane) -> None:
        self.lane = lane
        self.spans: list[TimedSpan] = []
        self.finished = _Mark()  # when all its spans are done
        self.held = _Mark()  # its next op starts no sooner


class Schedule:
    def __init__(
        self,
        runs: Sequence[ConcreteRun],
        pricer: Pricer,
        queue_ends: Mapping[Op, Sequence[Op]],
        repriced: Repricing | None = None,
    ) -> None:
        self.pricer, self.repriced = pricer, repriced
        self.untimed: dict[Op, None] = {}  # ops that ran, and of which nothing is known
        self.unanswered: dict[Op, None] = {}  # waits for another core that were given up
        self.signals: dict[Route, deque[_Mark]] = defaultdict(deque)
        cores = [run.trace.core for run in runs]
        timers = [
            _CoreTimer(self, run, Router(core, cores, queue_ends, pricer.arch))
            for run, core in zip(runs, cores, strict=True)
        ]
        self._take_turns([timer.follow() for timer in timers])
        queues = (queue for timer in timers for queue in timer.queues.values())
        self.spans = {queue.lane: queue.spans for queue in queues if queue.spans}

    def _take_turns(self, cores: Sequence[Iterator[Route]]) -> None:
        """Each core goes on until it has to wait. If they all do, one of them gives up."""
        waits: dict[Iterator[Route], Route | None] = dict.fromkeys(cores)
        while waits:
            ready = [core for core, route in waits.items() if not route or self.signals[route]]
            for core in ready or [next(iter(waits))]:
                if route := next(core, None):
                    waits[core] = route
                else:
                    del waits[core]


class _CoreTimer:
    def __init__(self, schedule: Schedule, run: ConcreteRun, router: Router) -> None:
        self.queues = {pipe: _Queue(Lane(run.trace.core, pipe)) for pipe in PIPES}
        self._schedule, self._run, self._router = schedule, run, router
        self._pricer, self._arch = schedule.pricer, schedule.pricer.arch
        self._raised: dict[Flag, deque[_Mark]] = defaultdict(deque)
        self._released: dict[int, _Mark] = {}
        self._keys: dict[tuple[Op, int | None], Sequence[Flag | Lock]] = {}
        self._on_registers: dict[Op, bool] = {}
        self._scope: list[
            tuple[Step, float]
        ] = []  # its instructions so far, after the scope itself

    def follow(self) -> Iterator[Route]:
        """Stops at each route on which the core has to wait."""
        for event, weight in weighted(self._run):
            if isinstance(event, Skipped):
                self._schedule.untimed[event.op] = None
            if not isinstance(event, Step):
                continue
            op = event.instance.op
            if op not in self._on_registers:
                self._on_registers[op] = runs_on_registers(op, self._arch)
            if self._on_registers[op]:
                self._scope.append((event, weight))
                continue
            if op.spec.view and not op.spec.sync:
                continue
            if self._scope:
                self._close_scope()
            match sync := op.spec.sync:
                case Half():
                    self._half(event, sync)
                case Barrier() if pipe := drained_by(op):
                    self._hold(pipe, self._reached(pipe), op)
                case CoreFlag() | Rendezvous() | QueueUse():
                    yield from self._between_cores(event, weight)
                case _ if op.spec.is_vector_scope:
                    self._scope.append((event, weight))
                case _:
                    self._perform(event, weight)
        if self._scope:
            self._close_scope()

    def _reached(self, pipe: Pipe) -> _Mark:
        """When a pipe has done all that it was given so far."""
        queues = self.queues.values() if pipe is Pipe.ALL else [self.queues[pipe]]
        latest = self.queues[Pipe.S].held
        for queue in queues:
            for mark in (queue.finished, queue.held):
                latest = mark if mark.time > latest.time else latest
        return latest

    def _hold(self, pipe: Pipe, mark: _Mark, wait: Op, signal: Op | None = None) -> None:
        """The scalar pipe issues the ops of all others, so they wait with it."""
        queue = self.queues[Pipe.S if pipe is Pipe.ALL else pipe]
        if mark.time > queue.held.time:
            queue.held = _Mark(mark.time, mark.span, signal, wait)

    def _half(self, step: Step, half: Half) -> None:
        op = step.op
        number = next((int(n) for n in step.instance.operands if isinstance(n, int)), None)
        if (op, number) not in self._keys:
            self._keys[op, number] = keys_of(op, number)
        for key in self._keys[op, number][:1]:
            if isinstance(key, Lock):
                mark = self._released.get(key.buffer, _Mark())
                if half.is_first:
                    self._hold(key.pipe, mark, op, mark.signal)
                elif (now := self._reached(key.pipe)).time >= mark.time:
                    self._released[key.buffer] = _Mark(now.time, now.span, op)
            elif half.is_first:
                now = self._reached(key.source)
                self._raised[key].append(_Mark(now.time, now.span, op))
            elif raised := self._raised[key]:
                mark = raised.popleft()
                self._hold(key.target, mark, op, mark.signal)
            else:  # its set comes later, or on a trip that was left out
                self._hold(key.target, self._reached(key.source), op)

    def _perform(self, step: Step, weight: float) -> None:
        op, arch = step.op, self._arch
        if not (pipes := op.pipes(arch)):
            if op.spec.is_call or step.instance.effects:
                self._schedule.untimed[op] = None
            return
        first, last = pipes
        own, routine = op.pipe(arch) or first, op.routine(arch)
        if routine.only_waits or not (price := self._pricer.price(step.instance, own)):
            return
        borrowed = [(flag.source, flag.target) for flag in routine.flags]
        for source, target in [*borrowed, (first, price.pipe)]:
            if source is not target:
                self._hold(target, self._reached(source), op)
        span = self._place(step, price, weight)
        if last is not price.pipe or price.pipe is Pipe.S:
            self._hold(last, _Mark(span.done, span), op)
        for source, target in borrowed:
            self._hold(target, self._reached(source), op)

    def _close_scope(self) -> None:
        (first, weight), steps = self._scope[0], self._scope
        self._scope = []
        if timer := self._pricer.registers:
            inside = steps[first.op.spec.is_vector_scope :]
            self._place(first, timer.price([(s, w / weight) for s, w in inside]), weight)

    def _place(self, step: Step, price: Price, weight: float) -> TimedSpan:
        if repriced := self._schedule.repriced:
            price = repriced(step.op, price)
        queue, issued = self.queues[price.pipe], self.queues[Pipe.S].held
        previous = queue.spans[-1] if queue.spans else None
        free = previous.end if previous else 0
        span = TimedSpan(step.op, queue.lane, free, price, weight, step.point.calls, previous)
        held = issued if issued.time > queue.held.time else queue.held
        if held.time > free and held.span and held.wait:
            span.start, span.after = held.time, held.span
            span.stall = Stall(free, span, held.span, held.wait, held.signal)
        queue.spans.append(span)
        if span.done >= queue.finished.time:
            queue.finished = _Mark(span.done, span)
        return span

    def _between_cores(self, step: Step, weight: float) -> Iterator[Route]:
        op, router = step.op, self._router
        match sync := op.spec.sync:
            case CoreFlag():
                stated = op.attr("event_id")
                number = step.instance.number("event_id_dyn") if stated is None else stated
                yield from self._pass(op, [router.of_flag(op, sync, int(number or 0))])
            case Rendezvous():
                yield from self._pass(op, router.of_rendezvous(op))
            case QueueUse():
                yield from self._pass(op, router.before_queue_use(op))
                if sync in (QueueUse.PUSH, QueueUse.POP) and isinstance(op["tile"].type, TileType):
                    self._perform(step, weight)
                yield from self._pass(op, router.after_queue_use(op))

    def _pass(self, op: Op, signals: Iterable[Send | Receive]) -> Iterator[Route]:
        sent = self._schedule.signals
        for signal in signals:
            for route in signal.routes:
                if isinstance(signal, Send):
                    now = self._reached(signal.pipe)
                    delay = self._arch.timing.signal_cycles
                    sent[route].append(_Mark(now.time + delay, now.span, op))
                    continue
                if not sent[route]:
                    yield route
                if sent[route]:
                    mark = sent[route].popleft()
                    self._hold(signal.pipe, mark, op, mark.signal)
                else:
                    self._schedule.unanswered[op] = None
