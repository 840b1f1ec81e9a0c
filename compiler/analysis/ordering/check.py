"""Judges the synchronisation of a launch whose tiles have their addresses, without running it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.execution.executor import Executor
from compiler.analysis.execution.paths import Path
from compiler.analysis.execution.traces import Step, Trace
from compiler.analysis.ordering.faults import Misuse, Race
from compiler.analysis.ordering.follower import Bytes, Exchange, Follower, Wait
from compiler.analysis.ordering.gaps import Gaps
from compiler.analysis.ordering.global_memory import Clash, GlobalAccess, cache_lines, may_poll
from compiler.analysis.ordering.queues import uneven
from compiler.analysis.ordering.routes import Router
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.ir import Op

_NEAREST = 64  # on each side, so that the cost stays linear


class LaunchFaults:
    """All that goes wrong on these paths. Each cause is kept once, with its first witness."""

    def __init__(
        self,
        paths: Iterable[Path],
        executor: Executor,
        gaps: Gaps,
        queue_ends: Mapping[Op, Sequence[Op]],
        has_signals: bool = True,
    ) -> None:
        """Without signals, only what the blocks do to global memory is judged."""
        self._has_signals = has_signals
        self._races: dict[object, tuple[Op, Race]] = {}  # each with the function of its core
        self._misuses: dict[object, tuple[Op, Misuse]] = {}
        self._between_cores: dict[object, Diagnostic] = {}
        self._polls: dict[Op, bool] = {}
        self.has_all_signals = True  # each one was followed to a core that we see
        self._executor, self._gaps, self._queue_ends = executor, gaps, queue_ends
        for path in paths:
            self._follow(_distinct(path.traces))

    def races_in(self, function: Op) -> list[Race]:
        return [race for home, race in self._races.values() if home is function]

    def misuses_in(self, function: Op) -> list[Misuse]:
        return [misuse for home, misuse in self._misuses.values() if home is function]

    @property
    def between_cores(self) -> list[Diagnostic]:
        return list(self._between_cores.values())

    def _follow(self, traces: Sequence[Trace]) -> None:
        cores, exchange, gaps = [trace.core for trace in traces], Exchange(), self._gaps
        routers = (Router(core, cores, self._queue_ends, gaps.arch) for core in cores)
        followers = [
            Follower(trace, router, exchange, gaps, self._executor.skeleton)
            for trace, router in zip(traces, routers, strict=True)
        ]
        deciders = [trace.deciding() for trace in traces]
        exchange.is_known = all(first.goes_with(second) for first, second in pairwise(deciders))
        hang = _take_turns(followers, exchange) if self._has_signals else []
        for follower in followers if len(followers) > 1 and not self._has_signals else ():
            follower.follow_alone()
        self.has_all_signals &= exchange.is_known and exchange.is_closed
        for follower in followers:
            function = follower.trace.core.function
            for key, race in follower.order.races.items():
                self._races.setdefault(key, (function, race))
            for misuse in follower.order.misuses:
                self._misuses.setdefault(
                    (function, misuse.of, misuse.mistake.code), (function, misuse)
                )
        found = list(_uneven_queues(followers)) or hang or list(_unanswered(exchange))
        found += (stale for follower in followers for stale in follower.stale_uses)
        if len(cores) > 1 and not any(self._may_poll(core.function) for core in cores):
            found += (
                clash.finding() for each in exchange.accesses.values() for clash in _clashes(each)
            )
        for finding in found:
            self._between_cores.setdefault((finding.span, finding.code), finding)

    def _may_poll(self, function: Op) -> bool:
        if function not in self._polls:
            self._polls[function] = may_poll(self._executor.calls.ops_run_by(function))
        return self._polls[function]


def _distinct(traces: Sequence[Trace]) -> list[Trace]:
    """Without each core that does just what another does, on the same data."""
    seen: set[int] = set()
    kept = []
    for trace in traces:
        steps = (event.op for event in trace.events if isinstance(event, Step))
        if id(trace.events) not in seen or any(
            op.spec.sync is QueueUse.POP and op.attr("split") for op in steps
        ):
            kept.append(trace)
        seen.add(id(trace.events))
    return kept


def _take_turns(followers: Sequence[Follower], exchange: Exchange) -> list[Diagnostic]:
    """Each core goes on until it has to wait. Gives the deadlock, if they all do."""
    waits: dict[Iterator[Wait], Wait | None] = {each.follow(): None for each in followers}
    hang = []
    while waits:
        ready = [
            t
            for t, w in waits.items()
            if not w or not exchange.is_known or exchange.signals[w.route]
        ]
        if not ready:
            hang.append(_deadlock([wait for wait in waits.values() if wait], exchange))
            exchange.is_known = False
        for task in ready:
            if wait := next(task, None):
                waits[task] = wait
            else:
                del waits[task]
    return hang


def _deadlock(waits: Sequence[Wait], exchange: Exchange) -> Diagnostic:
    """A wait for a core that has ended is the cause of the others."""
    waiting = {wait.route.receiver for wait in waits}
    route, at = min(waits, key=lambda wait: wait.route.sender in waiting)
    sender = route.sender.label or f"block {route.sender.block}"
    reason = "itself waits" if route.sender in waiting else "ends without sending it"
    message = f"this waits for ever for {route.subject}{at.witness}, as {sender} {reason}"
    notes = {each.at.op: f"this waits for {each.route.subject}" for each in waits}
    for other, left in exchange.signals.items():
        if left and not other.channel and other[2:] == route[2:]:
            notes[left[0][1].op] = f"this sends {other.subject}, which nothing has waited for"
    related = ((op, note) for op, note in notes.items() if op is not at.op)
    return at.op.finding("sync-deadlock", message, *related, severity=Severity.WARNING)


def _unanswered(exchange: Exchange) -> Iterator[Diagnostic]:
    for route, left in exchange.signals.items():
        if (
            left
            and exchange.is_known
            and not route.channel
            and route.sender.kind is not route.receiver.kind
        ):
            _, at = left[-1]
            message = (
                f"{route.receiver.label} never waits for this {route.subject}{at.witness}, so it "
                "is still set when the next kernel starts"
            )
            yield at.op.finding("sync-stray-set", message, severity=Severity.WARNING)


def _uneven_queues(followers: Sequence[Follower]) -> Iterator[Diagnostic]:
    whole = {each.trace.core: each.entries for each in followers if each.has_all_signals}
    for follower in followers:
        if not (own := whole.get(follower.trace.core)):
            continue
        for (channel, use), events in list(own.uses.items()):
            peers = follower.router.far_ends(events[0].instance.op) if events else ()
            others = [whole[peer] for peer in peers if peer in whole]
            pairs = {
                QueueUse.PUSH: [(other, QueueUse.POP) for other in others],
                QueueUse.POP: [(own, QueueUse.FREE), *((other, QueueUse.PUSH) for other in others)],
                QueueUse.FREE: [(own, QueueUse.POP)],
            }
            yield from filter(
                None, (uneven(channel, (own, use), side) for side in pairs.get(use, ()))
            )


def _clashes(accesses: Sequence[tuple[ByteRegion, GlobalAccess]]) -> Iterator[Clash]:
    """Of accesses to one memory. Each is compared with the writes that start nearest to it."""
    writes = sorted((each for each in accesses if each[1].touch.writes), key=lambda e: e[0].start)
    starts = [region.start for region, _ in writes]
    reported: set[Op] = set()
    for region, access in accesses:
        middle = bisect_left(starts, region.start)
        for written, write in writes[max(middle - _NEAREST, 0) : middle + _NEAREST]:
            if access.op in reported or write.core == access.core:
                continue
            place = Bytes(region).first_shared(Bytes(written))
            is_near = not place and write.is_cached and access.touch.writes
            if is_near:
                lines = cache_lines(written.start, written.end)
                place = Bytes(region).first_shared(Bytes(written.between(lines.start, lines.stop)))
            if place and write.may_clash(access):
                reported.update((access.op, write.op) if access.touch.writes else [access.op])
                yield Clash(write, access, place, is_near)
