"""Judges the synchronisation of a function whose tiles have their addresses, without running it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from compiler.analysis.cores import SECTIONS
from compiler.analysis.footprints import routine
from compiler.analysis.ordering.faults import Flag, Lock, Misuse, Race, Touch
from compiler.analysis.ordering.order import PIPES, Clock, PipeOrder
from compiler.analysis.ordering.places import PLACERS, Lines, Place, of_argument, touched
from compiler.analysis.ordering.walks import OutOfStepsError, Walk, Walks
from compiler.chip import BUFFER_IDS, EVENT_IDS, Arch, Pipe, Space
from compiler.dialect.ir import Op, Value, owner, symbols
from compiler.dialect.kinds import Effect
from compiler.dialect.tile.sync import PIPE_OF_OP_CLASS
from compiler.dialect.tile.vector_unit import IdleScratch
from compiler.dialect.types import space_of

_PAIRED: dict[str, Callable[..., None]] = {
    "pto.set_flag": PipeOrder.set,
    "pto.wait_flag": PipeOrder.wait,
    "pto.get_buf": PipeOrder.acquire,
    "pto.rls_buf": PipeOrder.release,
}
_PAIRED |= {f"{name}_dyn": action for name, action in _PAIRED.items()}
FLAGS_AND_LOCKS = tuple(_PAIRED)
_UPS = (PipeOrder.set, PipeOrder.acquire)
_FENCES = ("pto.tsync", "pto.fence.barrier_all", "pto.syncall")
_TO_CORES = ("pto.sync.set", "pto.set_cross_block", "pto.set_intra_block")
_FROM_CORES = ("pto.sync.wait", "pto.wait_cross_block", "pto.wait_intra_block")
_ORDERING = {*_PAIRED, *_FENCES, *_TO_CORES, *_FROM_CORES, "pto.barrier", "func.call"}
_FOLLOWED = {*_ORDERING, "pto.tassign", "pto.set_validshape"}
_PIPES = {**{pipe.value: pipe for pipe in Pipe}, **PIPE_OF_OP_CLASS}


class Verdict(NamedTuple):
    races: list[Race]
    misuses: list[Misuse]


def check_ordering(function: Op, arch: Arch) -> Verdict:
    ops = function.nested()
    if len(function.regions[0].blocks) > 1:
        return Verdict([], [])
    facts = _Facts(ops, arch)
    races: dict[object, Race] = {}
    misuses: dict[object, Misuse] = {}
    for section in dict.fromkeys(op.name for op in ops if op.name in SECTIONS) or [None]:
        for walk in Walks(function, section, facts.busy, len(ops)) if facts.busy else ():
            order = PipeOrder(arch)
            walk.values.update((argument, of_argument(argument)) for argument in function.body.args)
            with suppress(OutOfStepsError):
                walk.run(_Follower(facts, order))
                order.finish()
            races = order.races | races
            misuses = {(m.of, m.mistake.code): m for m in order.misuses} | misuses
    return Verdict(list(races.values()), list(misuses.values()))


class _Gap(NamedTuple):
    """The most that ops can do when they are not followed."""

    orders: set[tuple[Pipe, Pipe]]
    ups: set[Flag | Lock]
    downs: set[Flag | Lock]


def keys_of(op: Op, number: int | None = None) -> list[Flag | Lock]:
    """The flag or lock of an op; with an id that is not known, all that it may be."""
    if op.has("op_type"):
        number = op.attr("buf_id") if number is None else number
        pipe = _PIPES.get(op.attr("op_type"))
        ids = range(BUFFER_IDS) if number is None else [number]
        return [Lock(pipe, id) for id in ids] if pipe else []
    source, target = (_PIPES.get(op.attr(name)) for name in ("src_pipe", "dst_pipe"))
    if source not in PIPES or target not in PIPES:
        return []
    if stated := op.attr("event_id"):
        number = int(stated.removeprefix("EVENT_ID"))
    return [Flag(source, target, id) for id in (range(EVENT_IDS) if number is None else [number])]


class _Facts:
    """What all walks need to know about the ops of a function."""

    def __init__(self, ops: list[Op], arch: Arch) -> None:
        self.arch = arch
        self.accesses = {op: found for op in ops if (found := list(self._accesses(op)))}
        self.keys = {op: keys_of(op) for op in ops if op.name in _PAIRED}
        self.routines = {op for op in ops if routine(op, arch)}
        self.busy: set[Op] = set()
        for op in ops:
            if op in self.accesses or op in self.routines or op.name in _FOLLOWED:
                inner: Op | None = op
                while inner and inner not in self.busy:
                    self.busy.add(inner)
                    inner = next(inner.ancestors(), None)
        self._gaps: dict[Op, _Gap] = {}

    def _accesses(self, op: Op) -> Iterator[tuple[Pipe, str, Value, bool]]:
        if op.spec.level != "tile" or op.name in ("pto.tfree", "pto.talloc"):
            return
        pipe, idle = op.pipe(self.arch), op.spec.fact(IdleScratch)
        if pipe is None or pipe is Pipe.ALL or (op.name == "pto.tpop" and pipe is Pipe.S):
            return
        for role, value, effect in op.effects():
            if space_of(value.type) and not (role == "tmp" and idle and idle.arch is self.arch):
                yield pipe, role, value, Effect.WRITE in effect

    def gap(self, op: Op) -> _Gap:
        if op not in self._gaps:
            gap = self._gaps[op] = _Gap(set(), set(), set())  # stored first, to end a recursion
            balance: Counter[tuple[object, Flag | Lock]] = Counter()
            for inner in (op, *op.nested()):
                if inner.name in _PAIRED:
                    keys = keys_of(inner)
                    for key in keys:
                        # Two ids that are not known need not be the same.
                        scope = inner if len(keys) > 1 else inner.parent
                        balance[scope, key] += 1 if _PAIRED[inner.name] in _UPS else -1
                        gap.orders.add(key[:2] if isinstance(key, Flag) else (key.pipe, Pipe.ALL))
                elif inner.name == "func.call" and (callee := _callee(inner)):
                    called = self.gap(callee)
                    gap.orders.update(called.orders)
                    gap.ups.update(called.ups)
                    gap.downs.update(called.downs)
                else:
                    gap.orders.update(self._orders(inner))
            for (_, key), surplus in balance.items():
                if surplus:
                    (gap.ups if surplus > 0 else gap.downs).add(key)
        return self._gaps[op]

    def _orders(self, op: Op) -> list[tuple[Pipe, Pipe]]:
        if op.name == "pto.barrier":
            return [(pipe, pipe)] if (pipe := _PIPES.get(op.attr("pipe"))) else []
        if steps := routine(op, self.arch):
            return list(product(steps.all_pipes, steps.all_pipes))
        return [(Pipe.ALL, Pipe.ALL)] if op.name in _ORDERING else []


def _callee(call: Op) -> Op | None:
    module = call.enclosing("builtin.module")
    callee = symbols(module).get(call.attr("callee")) if module else None
    return callee if callee and callee.regions[0].first_block else None


class _Follower:
    """Tells a `PipeOrder` what the ops of one walk do."""

    def __init__(self, facts: _Facts, order: PipeOrder) -> None:
        self._facts, self._order = facts, order
        self._sent: dict[Pipe, Clock] = {}  # to other cores, which may answer

    def visit(self, op: Op, walk: Walk) -> None:
        facts, order, name = self._facts, self._order, op.name
        if placer := PLACERS.get(name):
            place = placer(op, walk.values)
            if op.results:
                walk.values[op.result] = place
        elif name in _PAIRED:
            keys = keys_of(op, walk.values.get(op.operands[0])) if op.operands else facts.keys[op]
            if len(keys) == 1:
                _PAIRED[name](order, keys[0], walk.moment(op))
            else:
                self.skip(op)
        elif name in _TO_CORES:
            pipe = _PIPES.get(op.attr("pipe"), Pipe.ALL)
            self._sent[pipe] = order.signal(pipe)
        elif name in _FROM_CORES:
            for clock in self._sent.values():
                order.receive(Pipe.ALL, clock)
        elif name in _ORDERING or op in facts.routines:
            self.skip(op)
        else:
            if name == "pto.tpop" and (entry := walk.values.get(op["tile"])):
                entry.lifetime = object()  # each entry has a slot of its own
            if op in facts.accesses:
                self._access(op, walk)

    def skip(self, op: Op) -> None:
        gap = self._facts.gap(op)
        for _ in range(min(len(gap.orders), len(PIPES))):  # orders chain up, over several trips
            for source, target in gap.orders:
                self._order.order(source, target)
        self._order.lose_track(gap.ups, gap.downs)

    def _access(self, op: Op, walk: Walk) -> None:
        at, found = walk.moment(op), []
        for pipe, role, value, writes in self._facts.accesses[op]:
            place = walk.values.get(value)
            if place and (lines := touched(op, role, value, place, walk.values)):
                found.append((Touch(at, pipe, writes), value, place, lines))
            elif place and 0 in place.extents:
                return  # with one empty operand, the op may do nothing at all
        for touch, value, place, lines in found:
            inputs = _steering(op, value, place, walk)
            if any(owner(input).enclosing("scf.for", "scf.while") for input in inputs):
                continue  # it may be somewhere else on each trip
            # That inputs make two places meet may be a case that the kernel is never given.
            certain = Lines(lines.memory, lines.start) if inputs else lines
            memory = place.memory, place.lifetime, inputs
            self._order.access(touch, memory, certain, space_of(value.type) is not Space.GM)


def _steering(op: Op, value: Value, place: Place, walk: Walk) -> frozenset[Value]:
    """The inputs that the address of an access depends on."""
    is_global = space_of(value.type) is Space.GM
    parts = filter(None, (value, op.get("offset")) if is_global else (place.address,))
    return frozenset[Value]().union(*map(walk.walks.inputs.behind, parts))
