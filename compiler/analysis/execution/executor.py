"""Runs one core through a function, with a chosen number for each input, and records a trace.

Calls are followed. Of a long loop, only the first trips and the last are run whole. The others are
skimmed: only what decides the signals to other cores is run, so that none of those is missed.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain
from typing import Protocol

from xdsl.ir import Block, Region

from compiler.analysis.buffers import Buffer
from compiler.analysis.calls import CallGraph
from compiler.analysis.execution.inputs import Choice, Chosen, depending_on, inputs_behind, is_input
from compiler.analysis.execution.skeleton import (
    OpTest,
    Skeleton,
    SliceWithoutWindows,
    signals_to_cores,
)
from compiler.analysis.execution.state import Shared, State, marked
from compiler.analysis.execution.traces import (
    Declared,
    Instance,
    Iteration,
    Known,
    Skipped,
    Step,
    Trace,
    Untaken,
    spelled,
)
from compiler.analysis.footprints import touched_operands
from compiler.analysis.integers import integers_of_ir
from compiler.analysis.lanes import constant_lanes, fills_register, way_from
from compiler.analysis.launches import Core
from compiler.analysis.value_flow import viewed_by
from compiler.chip import Arch
from compiler.dialect.attributes import wrapped
from compiler.dialect.fields import scalar_type, types_of
from compiler.dialect.interfaces.flow import (
    Branch,
    Call,
    CountedLoop,
    Jump,
    Once,
    Select,
    WhileLoop,
    yielded,
)
from compiler.dialect.interfaces.integers import IntegerSemantics, is_integer
from compiler.dialect.interfaces.reaches import MarksPrefix
from compiler.dialect.interfaces.views import Rebinds
from compiler.dialect.ir import Op, Value, arguments_of, block_of, ops_in, producer
from compiler.dialect.routines import TakesAddress
from compiler.dialect.spec import OpSpec
from compiler.dialect.types import TileType, space_of
from compiler.dialect.vpto.vector.addressing import Addressing
from compiler.integers.affine import Affine
from compiler.integers.machine import trip_count

# The trips that are run before the last: more where tiles or event ids may take turns.
_FIRST_TRIPS, _FIRST_TRIPS_WITH_TURNS = 2, 5
_DEEPEST_CALLS = 32
Action = Callable[["Run"], None]


class OutOfStepsError(Exception):
    pass


class Guide(Protocol):
    """Who wants the run: it pays for the steps, and learns of each decision."""

    def spend(self, steps: int) -> None:
        """Raises `OutOfStepsError` once the budget is used up."""

    def may_skim(self, steps: int) -> bool:
        """Pays for so many steps of skimming, if it can."""

    def decided(self, op: Op, deciders: Sequence[Value], run: "Run") -> None: ...


class Executor:
    """Holds what all runs in one module share. Each block is decoded once."""

    def __init__(self, calls: CallGraph, arch: Arch) -> None:
        self.calls, self.arch = calls, arch
        self.integers = integers_of_ir()
        self.shared = Shared(arch)
        self.skeleton = Skeleton(calls)
        self._actions: dict[tuple[Block, bool], list[Action]] = {}
        self._folders: dict[Op, Callable[..., int | None]] = {}
        self._fixed: set[Value] = set()  # the tiles that are the same in every run
        self._first_trips: dict[Op, int] = {}
        self._rebinders: dict[Op, list[tuple[Value, Rebinds]]] = {}

    def actions(self, block: Block, is_skimming: bool) -> list[Action]:
        key = block, is_skimming
        if (actions := self._actions.get(key)) is None:
            decode = self._decode_for_skimming if is_skimming else self._decode
            actions = self._actions[key] = list(filter(None, map(decode, ops_in(block))))
        return actions

    def _decode_for_skimming(self, op: Op) -> Action | None:
        if signals_to_cores(op):
            return lambda run: run.skim(op)
        return self._decode(op) if op in self.skeleton.ops else None

    def _decode(self, op: Op) -> Action | None:
        spec = op.spec
        if spec.is_terminator:
            return None
        if op.regions or spec.flow:
            method = next((m for kind, m in _BY_FLOW if isinstance(spec.flow, kind)), Run.skip)
            return lambda run: method(run, op)
        if semantics := _arithmetic_of(op):
            return self._decode_arithmetic(op, semantics)
        if prefix := spec.fact(MarksPrefix):
            return lambda run: run.count_lanes(op, prefix)
        if spec.is_pure and not spec.view and not any(map(_is_followed, op.results)):
            return None
        return self._decode_step(op)

    def _decode_arithmetic(self, op: Op, semantics: IntegerSemantics) -> Action | None:
        """What follows from constants alone is computed here, once for all runs."""
        operands, result, constants = op.operands, op.result, self.shared.constants
        source = operands[0] if operands else result
        fold = self._folders[op] = semantics.folder(source.type, result.type)
        numbers = list(map(constants.get, operands))
        number = None if None in numbers else fold(*numbers)
        if number is not None or not operands:
            constants[result] = number
            return None
        return lambda run: run.calculate(fold, operands, result)

    def _decode_step(self, op: Op) -> Action:
        spec, operands = op.spec, list(op.operands)
        source = viewed_by(op.result) if op.results else None
        only_describes = (spec.view and not spec.sync) or spec.has_fact(TakesAddress)
        effects = []
        for role, value, effect in () if only_describes else touched_operands(op, self.arch):
            if space_of(value.type):
                operands += [] if value in operands else [value]
                effects.append(Declared(role, value, effect, operands.index(value)))
        if fills_register(op) and (masks := way_from(op).masks):
            self.shared.constants.update((mask, constant_lanes(mask)) for mask in masks)
            operands += masks
        if isinstance(view := spec.view, Rebinds):
            return lambda run: run.rebind(op, operands, effects, view)
        if not self._is_fixed(op, operands):
            return lambda run: run.perform(op, operands, effects, source)
        self._fixed.update(op.results)
        return lambda run: run.repeat(op, operands, effects, source)

    def _is_fixed(self, op: Op, operands: Sequence[Value]) -> bool:
        """Whether the op is given the same each time it runs, and makes at most a tile of that."""
        if op.results and not (op.spec.view and isinstance(op.result.type, TileType)):
            return False
        constants = self.shared.constants
        is_given_the_same = all(value in constants or value in self._fixed for value in operands)
        return is_given_the_same and len(op.results) < 2 and not self._rebinds_tiles

    @cached_property
    def _rebinds_tiles(self) -> bool:
        return any(isinstance(op.spec.view, Rebinds) for op in chain(*self.calls.ops.values()))

    def evaluate(self, op: Op, numbers: Sequence[int | None]) -> int | None:
        """The result of an op that computes or selects an integer."""
        if isinstance(op.spec.flow, Select):
            return None if numbers[0] is None else numbers[1 if numbers[0] else 2]
        fold = self._folders.get(op)
        return fold(*numbers) if fold and None not in numbers else None

    def first_trips(self, loop: Op) -> int:
        if loop not in self._first_trips:
            picks = (op.get(name) for op in loop.nested() for name in _picking_operands(op.spec))
            has_turns = loop.results or any(v and self.integers.constant(v) is None for v in picks)
            self._first_trips[loop] = _FIRST_TRIPS_WITH_TURNS if has_turns else _FIRST_TRIPS
        return self._first_trips[loop]

    def rebinders(self, op: Op) -> list[tuple[Value, Rebinds]]:
        """The tiles that the ops inside `op` change, and how."""
        if not self._rebinds_tiles:
            return []
        if op not in self._rebinders:
            views = ((inner, inner.spec.view) for inner in op.nested())
            self._rebinders[op] = [
                (i[view.source], view) for i, view in views if isinstance(view, Rebinds)
            ]
        return self._rebinders[op]


class SlicingExecutor(Executor):
    """Runs only what it takes to know when the wanted ops run, and what they are given.

    Of a window on global memory it knows the shape and the strides, but not the place.
    """

    def __init__(self, calls: CallGraph, arch: Arch, is_wanted: OpTest) -> None:
        super().__init__(calls, arch)
        self._slice = SliceWithoutWindows(
            calls, lambda op: is_wanted(op) or _acts_without_results(op)
        )

    def _decode(self, op: Op) -> Action | None:
        return super()._decode(op) if op in self._slice.ops else None

    def first_trips(self, loop: Op) -> int:
        """One trip stands for all, where the slice cannot tell them apart."""
        varying = *loop.body.args, *loop.results
        differ = not self._slice.values.isdisjoint(varying) or self.rebinders(loop)
        return super().first_trips(loop) if differ else 0


def _acts_without_results(op: Op) -> bool:
    """Whether it changes what later ops are given, though they use no result of it."""
    return isinstance(op.spec.view, Rebinds) or isinstance(op.spec.flow, Jump)


@cache
def _picking_operands(spec: OpSpec) -> list[str]:
    """The operands by which an op picks one of several tiles, slots or ids."""
    return [name for name in ("addr", "event_id", "buf_id", "slot") if name in spec.operands]


def _arithmetic_of(op: Op) -> IntegerSemantics | None:
    """What the op computes, if it makes one integer of nothing but other integers."""
    if len(op.results) != 1 or not is_integer(op.result.type) or not (semantics := op.integer()):
        return None
    takes_integers = all(map(is_integer, types_of(op.operands)))
    return semantics if takes_integers and not is_input(op.result) else None


def _is_followed(value: Value) -> bool:
    return is_input(value) or space_of(value.type) is not None


class Run(State):
    """Takes one core along one path."""

    def __init__(self, executor: Executor, core: Core, choice: Choice, guide: Guide) -> None:
        super().__init__(executor.shared, core, choice)
        self._executor, self._guide = executor, guide
        self._repeats = 0
        self._is_skimming = False

    def run(self, repeats: int, parameters: Sequence[Value]) -> Trace:
        """`repeats` is how often it may run one op, in the loops that it samples."""
        self._repeats = repeats
        self._take_arguments(parameters)
        with suppress(OutOfStepsError):
            self._region(self._core.function.regions[0])
            self.trace.is_finished = True
        return self.trace

    def call(self, op: Op) -> None:
        callee, outer = self._executor.calls.callee.get(op), self._point
        given = self._all(op.operands)
        if not callee or op in outer.calls or len(outer.calls) >= _DEEPEST_CALLS:
            self.trace.events.append(Step(Instance(op, given), outer))
            self._put(op.results)
            return
        self._put(callee.body.args, given)
        self._point = outer._replace(calls=(*outer.calls, op))
        self._put(op.results, self._region(callee.regions[0]))
        self._point = outer

    def skip(self, op: Op, trips: int | None = None, is_skimmed: bool = False) -> None:
        if not (is_skimmed and self._is_skimming):  # else the loop around it has said so
            self.trace.events.append(Skipped(op, self._point, trips, is_skimmed))
        self._put(op.results)
        for value, view in self._executor.rebinders(op):
            if isinstance(tile := self.get(value), Buffer):
                is_moved = view.address or view.queue
                lost = replace(tile, start=None) if is_moved else replace(tile, shape=(None, None))
                self._rebound[tile.value] = lost

    def once(self, op: Op) -> None:
        flow = op.spec.flow
        assert isinstance(flow, Once)
        if flow.core in (None, self._core.kind) and op.regions[0].first_block:
            self._put(op.body.args, self._all(op.operands))
            if flow.is_sealed:
                self.trace.events.append(Step(Instance(op, ()), self._point))
            self._put(op.results, self._region(op.regions[0]))

    def branch(self, op: Op) -> None:
        flow, outer = op.spec.flow, self._point
        assert isinstance(flow, Branch)
        if not (numbers := self._decide(op, op.operands[:1])):
            self.skip(op)
            return
        taken, is_chosen = flow.taken(op, numbers[0]), isinstance(numbers[0], Chosen)
        self._point = outer.assuming(op.operands[0]) if is_chosen else outer
        self._put(op.results, marked(self._region(taken), numbers))
        self._point = outer
        if is_chosen:
            self.trace.events.append(Untaken([r for r in op.regions if r is not taken]))

    def counted_loop(self, op: Op) -> None:
        outer, repeats = self._point, self._repeats
        bounds = self._decide(op, CountedLoop.bounds(op))
        if not bounds or bounds[2] <= 0:
            self.skip(op)
            return
        total, is_chosen = trip_count(*map(int, bounds)), Chosen in map(type, bounds)
        inside = outer.assuming(*CountedLoop.bounds(op)) if is_chosen else outer
        trips, carried = self._sampled_trips(op, total), self._all(CountedLoop.inits(op))
        self._repeats = max(repeats // max(len(trips), 1), 1)
        done, before = 0, carried
        for number in (*trips, total):
            if number > done:
                self._point = inside
                carried = self._leave_out(op, range(done, number), bounds, before, carried)
            if number == total:
                break
            if is_chosen and number == 1:  # other launches may make only one trip
                inside = inside.assuming(CountedLoop.counter(op))
            self._point = inside
            before, carried, done = carried, self._iterate(op, number, bounds, carried), number + 1
        self._point, self._repeats = outer, repeats
        self._put(op.results, marked(carried, bounds))
        if is_chosen:
            self.trace.events.append(Untaken(op.regions))

    def _iterate(
        self, loop: Op, number: int, bounds: Sequence[int], carried: Sequence[Known]
    ) -> list[Known]:
        (lower, _, step), outer = bounds, self._point
        total = None if Chosen in map(type, bounds) else trip_count(*bounds)
        iteration = Iteration(loop, number, total, lower + number * step)
        self._point = outer.inside(iteration)
        self._put(loop.body.args, [iteration.counter, *carried])
        following, self._point = self._region(loop.regions[0]), outer
        return following

    def _leave_out(
        self,
        loop: Op,
        trips: range,
        bounds: Sequence[int],
        before: Sequence[Known],
        carried: Sequence[Known],
    ) -> list[Known]:
        """Gives what the loop carries after those trips. `before` is what it carried a trip ago."""
        skeleton, total = self._executor.skeleton, trips.stop - trips.start
        advanced = list(self._advanced(loop, before, carried, total))
        cost = total * (len(self._executor.actions(loop.body, True)) + 1)
        is_skimmed = loop in skeleton.holders and self._guide.may_skim(cost)
        self.skip(loop, total, is_skimmed)
        if not is_skimmed:
            return advanced
        was_skimming, self._is_skimming = self._is_skimming, True
        for number in trips:
            carried = self._iterate(loop, number, bounds, carried)
        self._is_skimming = was_skimming
        self.skip(loop, total, is_skimmed)
        choices = zip(CountedLoop.carried(loop), carried, advanced, strict=True)
        return [exact if value in skeleton.values else other for value, exact, other in choices]

    def _sampled_trips(self, loop: Op, total: int) -> Sequence[int]:
        """Extents go wrong at the ends of a loop, and what one trip leaves is seen on the next."""
        if self._is_skimming and loop in self._executor.skeleton.holders:
            return []
        first = min(self._executor.first_trips(loop), self._repeats - 1)
        if total <= first + 1:
            return range(total)
        return [*range(first), total - 1] if first else [0]

    def _advanced(
        self, loop: Op, before: Sequence[Known], now: Sequence[Known], trips: int
    ) -> Iterator[Known]:
        """The carried values so many trips later, where each trip adds the same amount or none."""
        values = zip(CountedLoop.carried(loop), yielded(loop.body), before, now, strict=True)
        for argument, following, earlier, later in values:
            integers, maker = self._executor.integers, producer(following)
            increment = integers.affine(self._before_updates(following, loop)) - Affine.atom(
                argument
            )
            is_steady = not any(_is_inside(atom, loop) for atom in increment.terms)
            if following is argument:
                yield later
            elif maker and maker.spec.fact(MarksPrefix) and list(maker.operands) == [argument]:
                yield _counted_down(earlier, later, trips)
            elif is_steady and isinstance(earlier, int) and isinstance(later, int):
                total = _extrapolated(earlier, later, trips)
                yield total if wrapped(int(total), scalar_type(argument)) == total else None
            elif is_steady and isinstance(earlier, Buffer) and isinstance(later, Buffer):
                if earlier.start is None or later.start is None:
                    yield replace(later, start=None)
                else:
                    yield replace(later, start=_extrapolated(earlier.start, later.start, trips))
            else:
                yield None

    def _before_updates(self, value: Value, loop: Op) -> Value:
        """A pointer before the loads and stores that move it on by the same step on each trip."""
        while (op := producer(value)) and (address := op.spec.fact(Addressing)):
            step = op.get(address.offset or "")
            if not step or not space_of(value.type) or not loop.is_ancestor(op):
                break
            if _is_inside(step, loop) and self._executor.integers.constant(step) is None:
                break
            value = op[address.base]
        return value

    def while_loop(self, op: Op) -> None:
        (test, body), outer = op.regions, self._point
        carried = self._all(op.operands)
        decisions: list[int] = []
        for _ in range(self._while_trips()):
            self._put(arguments_of(test.block), carried)
            _, *carried = self._region(test)
            if not (numbers := self._decide(op, yielded(test.block)[:1])):
                break
            if isinstance(numbers[0], Chosen) and not decisions:
                decisions, self._point = numbers, outer.assuming(yielded(test.block)[0])
            if not numbers[0]:
                self._point = outer
                self._put(op.results, marked(carried, decisions))
                self.trace.events += [Untaken(op.regions)] if decisions else []
                return
            self._put(arguments_of(body.block), carried)
            carried = self._region(body)
        self._point = outer
        self.skip(op)

    def _while_trips(self) -> int:
        return min(_FIRST_TRIPS_WITH_TURNS, self._repeats)

    def _region(self, region: Region) -> list[Known]:
        """Gives what the last terminator yields."""
        block, outer = region.first_block, self._point
        while block:
            actions = self._executor.actions(block, self._is_skimming)
            self._guide.spend(0 if self._is_skimming else len(actions) + 1)
            for action in actions:
                action(self)
            end = block.last_op
            if type(end) is not Op or not end.spec.is_terminator:
                break
            if not isinstance(jump := end.spec.flow, Jump):
                self._point = outer
                return self._all(end.operands)
            block = self._jump(end, jump)
        return []

    def _jump(self, op: Op, jump: Jump) -> Block:
        selector = [0]
        if len(op.successors) > 1:
            if not (selector := self._decide(op, op.operands[:1]) or []):
                raise OutOfStepsError  # there is no telling where it goes on
            if isinstance(selector[0], Chosen) and (region := op.parent_region()):
                self._point = self._point.assuming(op.operands[0])
                self.trace.events.append(Untaken([region]))
        target = jump.target(op, selector[0])
        sources, targets = list(jump.edges(op))[target]
        self._put(targets, marked(self._all(sources), selector))
        return op.successors[target]

    def _decide(self, op: Op, deciders: Sequence[Value]) -> list[int] | None:
        numbers = [n for n in self._all(deciders) if isinstance(n, int)]
        if len(numbers) < len(deciders):
            return None
        self._guide.decided(op, deciders, self)
        if not (inputs := inputs_behind(numbers)):
            return numbers
        if op in self._executor.skeleton.holders:
            self.trace.deciders.setdefault(op, set()).update(input.key for input in inputs)
        steering = self._point.steering
        if new := [v for input in inputs if (v := self._names[input.key]) not in steering]:
            steering.update((v, int(self.number(v) or 0)) for v in sorted(new, key=spelled))
        return numbers


def _extrapolated(earlier: int, later: int, trips: int) -> int:
    return later + (later + earlier * -1) * trips  # a chosen number only adds and multiplies


def _counted_down(earlier: Known, later: Known, trips: int) -> int | None:
    """What is left of a count from which each trip takes the lanes of one mask."""
    if not isinstance(earlier, int) or not isinstance(later, int):
        return None
    return depending_on(max(int(_extrapolated(earlier, later, trips)), 0), [later])


def _is_inside(value: Value, loop: Op) -> bool:
    block = block_of(value)
    return block is not None and loop.is_ancestor(block)


_BY_FLOW: list[tuple[type, Callable[..., None]]] = [
    (Once, Run.once),
    (Branch, Run.branch),
    (CountedLoop, Run.counted_loop),
    (WhileLoop, Run.while_loop),
    (Select, Run.select),
    (Call, Run.call),
]
