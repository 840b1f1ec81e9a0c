"""Proves that the flags of one core pair up and order all its accesses, by a data-flow analysis.

A set of accesses is an integer with one bit for each. For each pipe, the state has the accesses
that may be unfinished as far as that pipe knows. A loop is gone through until the state repeats.
"""

import operator
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from xdsl.ir import Block

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.footprints import Access, Footprints
from compiler.analysis.ordering.faults import Lock
from compiler.analysis.ordering.order import PIPES, in_order_pipes
from compiler.analysis.ordering.signals import drained_by, keys_of
from compiler.chip import Arch, CoreKind, Flag, Pipe, Space
from compiler.dialect.interfaces.flow import Branch, CountedLoop, Once, WhileLoop
from compiler.dialect.interfaces.signals import Half
from compiler.dialect.ir import Op, ops_in

_MOST_CASES = 16  # sets of raised flags that are kept apart at one point
_MOST_PLACES = 2000  # different regions in one memory, each pair of which is compared
_VISITS_PER_OP = 100
_ALL = -1


class UnprovedError(Exception):
    """`what` completes "not proved: ..."."""

    def __init__(self, what: str, op: Op) -> None:
        self.what, self.op = what, op


class _Unfinished(NamedTuple):
    """What each pipe may not rely on, and what each signal will not vouch for."""

    pipes: dict[Pipe, int]
    signals: dict[Flag | int, int]  # a lock's signal goes by its buffer id

    def joined(self, other: "_Unfinished") -> "_Unfinished":
        pipes = {pipe: self.pipes[pipe] | other.pipes[pipe] for pipe in PIPES}
        shared = self.signals.keys() & other.signals.keys()
        return _Unfinished(pipes, {key: self.signals[key] | other.signals[key] for key in shared})

    def receive(self, pipe: Pipe, unfinished: int) -> None:
        for held_up in PIPES if pipe in (Pipe.S, Pipe.ALL) else [pipe]:
            self.pipes[held_up] &= unfinished


State = dict[frozenset[Flag | Lock], _Unfinished]  # by the flags and locks that are held


def _join(*states: State) -> State:
    """Shares nothing with those, so that it may be changed."""
    joined: State = {}
    for state in states:
        for held, unfinished in state.items():
            joined[held] = unfinished.joined(joined.get(held, unfinished))
    return joined


class PipeProof:
    def __init__(self, function: Op, kind: CoreKind, footprints: Footprints, arch: Arch) -> None:
        self._function, self._kind, self._footprints, self._arch = function, kind, footprints, arch
        self._integers, self._in_order = footprints.regions.integers, in_order_pipes(arch)
        self._visits = _VISITS_PER_OP * len(function.nested())
        self._numbered: dict[Op, list[tuple[int, Access]]] = defaultdict(list)
        self._on_pipe: dict[Pipe, int] = defaultdict(int)  # that end there
        self._writes = 0
        self._places: dict[Space, dict[ByteRegion, int]] = defaultdict(lambda: defaultdict(int))
        self._meeting: dict[ByteRegion, int] = {}
        for number, access in enumerate(footprints.within(function)):
            self._number(1 << number, access)

    def _number(self, bit: int, access: Access) -> None:
        self._numbered[access.op].append((bit, access))
        self._on_pipe[Pipe.ALL if access.spreads else access.last_pipe] |= bit
        self._writes |= bit * access.writes
        for region in access.regions:
            self._places[region.space][region] |= bit

    def run(self) -> None:
        """Raises `UnprovedError` where it fails."""
        function = self._function
        if any(len(places) > _MOST_PLACES for places in self._places.values()):
            raise UnprovedError("it has too many different accesses to compare", function)
        start: State = {frozenset(): _Unfinished(dict.fromkeys(PIPES, 0), {})}
        for held in self._block(function.body, start):
            for key in held:
                raise UnprovedError(f"{key} may be left as it is at the end", function)

    def _block(self, block: Block | None, state: State) -> State:
        for op in ops_in(block) if block else ():
            self._visits -= 1
            if self._visits < 0 or len(state) > _MOST_CASES:
                raise UnprovedError("its loops and branches have too many cases", op)
            if op.successors or op.has("callee"):
                raise UnprovedError("jumps and calls are followed only on some paths", op)
            if op.regions:
                state = self._regions(op, state)
            elif isinstance(half := op.spec.sync, Half):
                state = dict(self._half(op, half, *case) for case in state.items())
            elif op.spec.sync or op in self._numbered:
                for held, unfinished in state.items():
                    self._perform(op, held, unfinished)
        return state

    def _regions(self, op: Op, state: State) -> State:
        blocks = [region.first_block for region in op.regions]
        match op.spec.flow:
            case Once(core) if core not in (None, self._kind):
                return state
            case Once():
                return self._block(blocks[0], state)
            case Branch():
                return _join(*(self._block(block, _join(state)) for block in blocks))
            case CountedLoop():
                lower, upper, step = map(self._integers.range, CountedLoop.bounds(op))
                after = self._block(op.body, _join(state))
                if upper.high - lower.low > step.low:
                    after = self._repeated(blocks, after)
                return after if lower.high < upper.low else _join(state, after)
            case WhileLoop():
                return self._block(blocks[0], self._repeated(blocks, state))
        raise UnprovedError(f"the region of `{op.name}` is not followed", op)

    def _repeated(self, blocks: list[Block | None], state: State) -> State:
        """The state after any number of further trips."""
        while True:
            after = _join(state)
            for block in blocks:
                after = self._block(block, after)
            if (after := _join(state, after)) == state:
                return state
            state = after

    def _sent(self, pipe: Pipe, unfinished: _Unfinished) -> int:
        """What may be unfinished once a pipe has done all its work so far."""
        return 0 if pipe is Pipe.ALL else unfinished.pipes[pipe] & ~self._on_pipe[pipe]

    def _half(
        self, op: Op, half: Half, held: frozenset[Flag | Lock], unfinished: _Unfinished
    ) -> tuple[frozenset[Flag | Lock], _Unfinished]:
        keys = keys_of(op, self._integers.constant(op.operands[0]) if op.operands else None)
        if len(keys) != 1 or op.attr("mode"):
            raise UnprovedError(
                "ids that are chosen at run time are followed only on some paths", op
            )
        (key,), signals = keys, unfinished.signals
        if (key in held) == half.is_first:
            raise UnprovedError(f"the two halves of {key} may not pair up", op)
        if isinstance(key, Flag) and half.is_first:
            signals[key] = self._sent(key.source, unfinished)
        elif isinstance(key, Flag):
            unfinished.receive(key.target, signals.pop(key))
        elif half.is_first:
            unfinished.receive(key.pipe, signals.get(key.buffer, _ALL))
        else:
            signals[key.buffer] = signals.get(key.buffer, _ALL) & self._sent(key.pipe, unfinished)
        return held ^ {key}, unfinished

    def _perform(self, op: Op, held: frozenset[Flag | Lock], unfinished: _Unfinished) -> None:
        if pipe := drained_by(op):
            unfinished.receive(pipe, self._sent(pipe, unfinished))
        accesses, issued = self._numbered.get(op, ()), 0
        if accesses and op.spec.level != "tile":
            raise UnprovedError("instructions are followed only on some paths", op)
        self._borrow(op, held, unfinished)
        for bit, access in accesses:
            if self._rivals(access) & unfinished.pipes[access.pipe]:
                raise UnprovedError(f"`{op.name}` may meet an access of another op", op)
            issued |= 0 if access.is_release else bit
        for pipe in PIPES:
            unfinished.pipes[pipe] |= issued
        for key in unfinished.signals:
            unfinished.signals[key] |= issued
        for bit, access in accesses:
            if access.only_waits:
                unfinished.pipes[access.last_pipe] &= ~bit
        self._borrow(op, held, unfinished)

    def _borrow(self, op: Op, held: frozenset[Flag | Lock], unfinished: _Unfinished) -> None:
        for flag in op.routine(self._arch).flags:
            if flag in held:
                raise UnprovedError(f"the library may need {flag} while it is set", op)
            unfinished.receive(flag.target, self._sent(flag.source, unfinished))

    def _rivals(self, access: Access) -> int:
        """The accesses that must have ended before this one starts."""
        if access.only_waits:
            return 0
        rivals = 0
        for region in access.regions:
            if region not in self._meeting:
                places = self._places[region.space].items()
                self._meeting[region] = _union(
                    bits for other, bits in places if region.overlaps(other)
                )
            rivals |= self._meeting[region]
        if access.is_release or access.pipe in self._in_order:
            rivals &= ~self._on_pipe[access.pipe]
        return rivals if access.writes else rivals & self._writes


def _union(sets: Iterable[int]) -> int:
    return reduce(operator.or_, sets, 0)
