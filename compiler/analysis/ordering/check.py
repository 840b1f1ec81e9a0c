"""Judges the synchronisation of a function whose tiles have their addresses, without running it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from compiler.analysis.cores import SECTIONS
from compiler.analysis.footprints import touched_operands
from compiler.analysis.ordering import signals
from compiler.analysis.ordering.faults import Misuse, Race, Touch
from compiler.analysis.ordering.gaps import Gaps
from compiler.analysis.ordering.order import Clock, PipeOrder
from compiler.analysis.ordering.places import PLACERS, Lines, Operand, of_argument, touched
from compiler.analysis.ordering.walks import OutOfStepsError, Walk, Walks
from compiler.chip import Arch, Flag, Pipe, Space
from compiler.dialect.ir import Op, Value
from compiler.dialect.kinds import Effect
from compiler.dialect.routines import PLAIN
from compiler.dialect.types import space_of

_FOLLOWED = signals.ORDERING | {"pto.tassign", "pto.set_validshape"}


class Verdict(NamedTuple):
    races: list[Race]
    misuses: list[Misuse]


def check_ordering(function: Op, gaps: Gaps) -> Verdict:
    ops = function.nested()
    facts = _Facts(ops, gaps)
    if len(function.regions[0].blocks) > 1 or not facts.busy:
        return Verdict([], [])
    races: dict[object, Race] = {}
    misuses: dict[object, Misuse] = {}
    for section in dict.fromkeys(op.name for op in ops if op.name in SECTIONS) or [None]:
        for walk in Walks(function, ops, section, facts.busy):
            order = PipeOrder(gaps.arch)
            walk.values.update((argument, of_argument(argument)) for argument in function.body.args)
            with suppress(OutOfStepsError):
                walk.run(_Follower(facts, order))
                order.finish()
            races = order.races | races
            misuses = {(m.of, m.mistake.code): m for m in order.misuses} | misuses
    return Verdict(list(races.values()), list(misuses.values()))


class _Facts:
    """What all walks need to know about the ops of a function."""

    def __init__(self, ops: list[Op], gaps: Gaps) -> None:
        self.gaps = gaps
        self.accesses = {op: found for op in ops if (found := list(_accesses(op, gaps.arch)))}
        self.routines = {op: own for op in ops if (own := op.routine(gaps.arch)) is not PLAIN}
        paired = (op for op in ops if op.name in signals.FLAGS_AND_LOCKS)
        self.static_keys = {op: signals.keys_of(op) for op in paired if not op.operands}
        self.busy: set[Op] = set()  # the ops that matter, and those around them
        for op in ops:
            if op in self.accesses or op in self.routines or op.name in _FOLLOWED:
                self.busy.add(op)
                for around in op.ancestors():
                    if around in self.busy:
                        break
                    self.busy.add(around)


def _accesses(op: Op, arch: Arch) -> Iterator[tuple[tuple[Pipe, Pipe], Operand, bool]]:
    """The first and last pipe of each access, its operand, and whether it writes."""
    if op.spec.level != "tile" or op.name in ("pto.tfree", "pto.talloc"):
        return
    pipes = op.pipes(arch)
    if pipes is None:
        return
    for role, value, effect in touched_operands(op, arch):
        if space_of(value.type):
            yield pipes, Operand.of(op, role, value), Effect.WRITE in effect


class _Follower:
    """Tells a `PipeOrder` what the ops of one walk do."""

    def __init__(self, facts: _Facts, order: PipeOrder) -> None:
        self._facts, self._order = facts, order
        self._sent: dict[Pipe, Clock] = {}  # to other cores, which may answer

    def visit(self, op: Op, walk: Walk) -> None:
        facts, order, name = self._facts, self._order, op.name
        if name == "pto.tpop" and (entry := walk.values.get(op["tile"])):
            entry.lifetime = object()  # each entry has a slot of its own
        if placer := PLACERS.get(name):
            place = placer(op, walk.values)
            if op.results:
                walk.values[op.result] = place
        elif name in signals.FLAGS_AND_LOCKS:
            self._signal(op, walk)
        elif name in signals.TO_CORES:
            pipe = signals.pipe_named(op, "pipe") or Pipe.ALL
            self._sent[pipe] = order.signal(pipe)
        elif name in signals.FROM_CORES:
            for clock in self._sent.values():
                order.receive(Pipe.ALL, clock)
        elif name in signals.ORDERING:
            self.skip(op)
        elif routine := facts.routines.get(op):
            at = walk.moment(op)
            order.borrow(routine.flags, at)
            self._access(op, walk)
            for part in routine.hidden:
                first, last = op.pipes(facts.gaps.arch) or (Pipe.V, Pipe.V)
                # How much of it is used is up to the library.
                lines, memory = Lines(Space.VEC, part.start), (Space.VEC, None, frozenset[Value]())
                order.access(Touch(at, first, True), last, memory, lines, by_itself=True)
            order.borrow(routine.flags, at)
        elif op in facts.accesses:
            self._access(op, walk)

    def skip(self, op: Op) -> None:
        gap = self._facts.gaps.of(op)
        self._order.order_repeatedly(gap.orders)
        self._order.lose_track(gap.ups, gap.downs)

    def _signal(self, op: Op, walk: Walk) -> None:
        keys, order = self._facts.static_keys.get(op), self._order
        if keys is None:
            keys = signals.keys_of(op, walk.values.get(op.operands[0]))
        if len(keys) != 1:
            self.skip(op)
        elif isinstance(key := keys[0], Flag):
            (order.set if op.name in signals.UPS else order.wait)(key, walk.moment(op))
        else:
            (order.acquire if op.name in signals.UPS else order.release)(key, walk.moment(op))

    def _access(self, op: Op, walk: Walk) -> None:
        at, found = walk.moment(op), []
        only_waits = self._facts.routines.get(op, PLAIN).only_waits
        for (first, last), operand, writes in self._facts.accesses.get(op, ()):
            place = walk.values.get(operand.value)
            if place and (lines := touched(operand, place, walk.values)):
                found.append((Touch(at, first, writes, only_waits), last, operand, place, lines))
            elif place and 0 in place.extents:
                return  # with one empty operand, the op may do nothing at all
        for touch, last, operand, place, lines in found:
            address = (operand.value, operand.offset) if operand.is_global else (place.address,)
            if (inputs := walk.walks.inputs.steady_behind(address)) is None:
                continue
            # That inputs make two places meet may be a case that the kernel is never given.
            certain = Lines(lines.memory, lines.start) if inputs else lines
            memory = place.memory, place.lifetime, inputs
            self._order.access(touch, last, memory, certain, by_itself=not operand.is_global)
