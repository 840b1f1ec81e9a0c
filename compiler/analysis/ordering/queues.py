"""What one core does with the entries of its queues, and whether the two ends agree on how many."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence

from compiler.analysis.execution.traces import Deciders, Skimmed, Step, Trace
from compiler.analysis.ordering.routes import Channel, Router
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.ir import Op, owner
from compiler.wording import counted

_VERBS = {QueueUse.PUSH: "pushed", QueueUse.POP: "popped", QueueUse.FREE: "freed"}
_OUTCOMES = {
    ("pushed", "popped"): "the rest stay in the queue, and the producer hangs once it is full",
    ("popped", "pushed"): "the consumer waits for ever",
    ("popped", "freed"): "the producer hangs once every slot is taken",
    ("freed", "popped"): "the producer can overwrite an entry that is still in use",
}


class Entries:
    """An entry is known by the root of its bytes, which each pop and each claim makes anew."""

    def __init__(self, trace: Trace, router: Router) -> None:
        self.trace, self._router = trace, router
        self.uses: dict[tuple[Channel, QueueUse], list[Step | Skimmed]] = defaultdict(list)
        self._held: dict[Channel, deque[Hashable]] = defaultdict(deque)
        self._given_up: dict[Hashable, tuple[Op, str]] = {}

    def record(self, event: Step | Skimmed, channel: Channel, use: QueueUse) -> None:
        op, held = event.instance.op, self._held[channel]
        self.uses[channel, use].append(event)
        entry = event.instance.buffer("tile") if isinstance(event, Step) else None
        if use is QueueUse.POP:
            held.append(entry.root if entry else None)
            setup = owner(op["pipe_handle"])
            ring = setup.attr("local_slot_num") or setup.attr("slot_num")
            if len(held) > ring and setup.has("local_addr"):
                self._give_up(held[-ring - 1], op, "a later entry was loaded into its slot")
        elif use is QueueUse.FREE and held:
            self._give_up(held.popleft(), op, "its slot was handed back")
        elif use is QueueUse.PUSH and entry and not entry.frame:
            self._give_up(entry.root, op, "its slot was handed over")

    def _give_up(self, root: Hashable, op: Op, how: str) -> None:
        if root is not None:
            self._given_up.setdefault(root, (op, how))

    def deciders(self, channel: Channel, use: QueueUse) -> Deciders | None:
        """The inputs that decide how often that is done; None if no op does it."""

        def holds(holder: Op) -> bool:
            return any(
                op.spec.is_call or (op.spec.sync is use and self._router.channel_of(op) == channel)
                for op in holder.nested()
            )

        return self.trace.deciding(holds) if holds(self.trace.core.function) else None

    def stale_uses(self, step: Step) -> Iterator[Diagnostic]:
        for use in step.instance.uses if self._given_up else ():
            if use.region and (loss := self._given_up.get(use.region.root)):
                op, how = loss
                message = slot_not_held(how, op) + str(step.point)
                note = op, f"{how} here"
                yield step.op.finding("slot-not-held", message, note, severity=Severity.WARNING)


def slot_not_held(how: str, op: Op) -> str:
    return f"this uses an entry of a queue after {how}; move it above the `{op.name}`"


def uneven(channel: Channel, *sides: tuple[Entries, QueueUse]) -> Diagnostic | None:
    """Compares how often two finished cores, or one, did two things that must pair up."""
    counted_sides = [(_VERBS[use], entries.uses[channel, use]) for entries, use in sides]
    (fewer, few), (more, many) = sorted(counted_sides, key=lambda side: len(side[1]))
    if len(few) == len(many):
        return None
    first, second = (entries.deciders(channel, use) for entries, use in sides)
    if first and second and not first.goes_with(second):
        return None
    last = many[-1]
    steering = {v: n for entries, _ in sides for v, n in entries.trace.steering.items()}
    when = last.point._replace(steering=steering, iterations=())
    message = (
        f"the queue is {more} {counted(len(many), 'time')}, but {fewer} "
        f"{counted(len(few), 'time')}{when}: {_OUTCOMES[more, fewer]}"
    )
    notes = [(op, f"it is {fewer} here") for op in _ops_of(few)]
    notes = notes or [(channel.queue, "it is set up here")]
    return last.instance.op.finding("sync-queue-uneven", message, *notes, severity=Severity.WARNING)


def _ops_of(events: Sequence[Step | Skimmed]) -> list[Op]:
    return list(dict.fromkeys(event.instance.op for event in events))
