"""Runs one core through a function, with a chosen number for each input, and records a trace.

Of a long loop, only the first trips and the last are run. Calls are followed.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Protocol

from xdsl.ir import Block, Region

from compiler.analysis.buffers import Buffer, buffer_of, moved, own_buffer, rebound
from compiler.analysis.calls import CallGraph
from compiler.analysis.execution.inputs import (
    USUAL_VALUE,
    Choice,
    Chosen,
    Input,
    chosen,
    depending_on,
    inputs_behind,
    is_input,
)
from compiler.analysis.execution.traces import (
    Declared,
    Instance,
    Iteration,
    Known,
    ProgramPoint,
    Skipped,
    Step,
    Trace,
    Untaken,
    spelled,
)
from compiler.analysis.footprints import touched_operands
from compiler.analysis.integers import integers_of_ir
from compiler.analysis.launches import Core, given_parameters
from compiler.analysis.value_flow import viewed_by
from compiler.chip import Arch, CoreKind, Space
from compiler.dialect.attributes import wrapped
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
from compiler.dialect.interfaces.integers import is_integer
from compiler.dialect.interfaces.views import Measures, Rebinds
from compiler.dialect.ir import Op, Value, block_of, ops_in
from compiler.dialect.tile.runtime import QUERIES_BY_PARAMETER, LaunchQuery
from compiler.dialect.types import Dim, space_of
from compiler.integers.affine import Affine
from compiler.integers.machine import trip_count

# The trips that are run before the last: more where tiles or event ids may take turns.
_FIRST_TRIPS, _FIRST_TRIPS_WITH_TURNS = 2, 5
_DEEPEST_CALLS = 32
NEIGHBOURS = 2  # the blocks that stand for all of a launch
Action = Callable[["Run"], None]


class OutOfStepsError(Exception):
    pass


class Guide(Protocol):
    """Who wants the run: it pays for the steps, and learns of each decision."""

    whole_loops: Set[Op]  # of which no trip may be left out

    def spend(self, steps: int) -> None:
        """Raises `OutOfStepsError` once the budget is used up."""

    def decided(self, op: Op, deciders: Sequence[Value], run: "Run") -> None: ...


class Executor:
    """Holds what all runs in one module share. Each block is decoded once."""

    def __init__(self, calls: CallGraph, arch: Arch) -> None:
        self.calls, self.arch = calls, arch
        self.integers = integers_of_ir()
        self.constants: dict[Value, Known] = {}
        self.latest: dict[Op, Instance] = {}
        self._actions: dict[Block, list[Action]] = {}
        self._folders: dict[Op, Callable[..., int | None]] = {}
        self._first_trips: dict[Op, int] = {}
        self._rebinders: dict[Op, list[tuple[Value, Rebinds]]] = {}

    def actions(self, block: Block) -> list[Action]:
        if block not in self._actions:
            self._actions[block] = list(filter(None, map(self._decode, ops_in(block))))
        return self._actions[block]

    def _decode(self, op: Op) -> Action | None:
        if op.spec.is_terminator:
            return None
        if op.regions or op.spec.flow:
            method = next((m for kind, m in _BY_FLOW if isinstance(op.spec.flow, kind)), Run.skip)
            return partial(method, op=op)
        results, operands = op.results, tuple(op.operands)
        semantics = op.integer() if len(results) == 1 and not is_input(results[0]) else None
        if semantics and all(is_integer(value.type) for value in (*results, *operands)):
            fold = self._folders[op] = semantics.folder(
                (operands or results)[0].type, op.result.type
            )
            if operands:
                return partial(Run.calculate, fold=fold, operands=operands, result=op.result)
            self.constants[op.result] = fold()
            return None
        if op.spec.is_pure and not op.spec.view and not any(map(_is_followed, results)):
            return None
        source = viewed_by(results[0]) if results else None
        only_describes = op.spec.view and not op.spec.sync  # it touches no byte of its tile
        named = () if only_describes else touched_operands(op, self.arch)
        touched = [each for each in named if space_of(each[1].type)]
        operands += tuple(value for _, value, _ in touched if value not in operands)
        effects = [Declared(*each, operands.index(each[1])) for each in touched]
        return partial(Run.perform, op=op, operands=operands, effects=effects, source=source)

    def evaluate(self, op: Op, numbers: Sequence[int | None]) -> int | None:
        """The result of an op that computes or selects an integer."""
        if isinstance(op.spec.flow, Select):
            return None if numbers[0] is None else numbers[1 if numbers[0] else 2]
        fold = self._folders.get(op)
        return fold(*numbers) if fold and None not in numbers else None

    def first_trips(self, loop: Op) -> int:
        if loop not in self._first_trips:
            names = ("addr", "event_id", "buf_id", "slot")
            picks = (op.get(name) for op in loop.nested() for name in names if name in op.layout)
            has_turns = loop.results or any(v and self.integers.constant(v) is None for v in picks)
            self._first_trips[loop] = _FIRST_TRIPS_WITH_TURNS if has_turns else _FIRST_TRIPS
        return self._first_trips[loop]

    def rebinders(self, op: Op) -> list[tuple[Value, Rebinds]]:
        """The tiles that the ops inside `op` change, and how."""
        if op not in self._rebinders:
            views = ((inner, inner.spec.view) for inner in op.nested())
            self._rebinders[op] = [
                (i[view.source], view) for i, view in views if isinstance(view, Rebinds)
            ]
        return self._rebinders[op]


def _is_followed(value: Value) -> bool:
    return is_input(value) or space_of(value.type) is not None


class Run:
    """One core on one path."""

    def __init__(self, executor: Executor, core: Core, choice: Choice, guide: Guide) -> None:
        self.choice = choice
        self.trace = Trace(core)
        self.keys: dict[Value, Hashable] = {}  # of the inputs, as they were last asked for
        self._executor, self._core, self._guide = executor, core, guide
        self._values: dict[Value, Known] = {}
        self._rebound: dict[Value, Buffer[int]] = {}
        self._names: dict[Hashable, Value] = {}
        self._serials = count(1)
        self._point = ProgramPoint({}, core=core.label if core.subblock else "")
        self._repeats = 0

    def run(self, repeats: int, parameters: Sequence[Value]) -> Trace:
        """`repeats` is how often it may run one op, in the loops that it samples.

        `parameters` are those of the launch, which name the memory that all its cores share.
        """
        self._repeats = repeats
        function = self._core.function
        for parameter in function.body.args:
            if query := QUERIES_BY_PARAMETER.get(parameter.name_hint or ""):
                self._values[parameter] = self._answer(parameter, query)
        for argument, shared in zip(given_parameters(function), parameters, strict=False):
            if is_input(argument):
                self._values[argument] = self._input(argument, Input(shared))
            elif space := space_of(argument.type):
                root = shared if space is Space.GM else argument
                self._values[argument] = replace(own_buffer(argument), root=root)
        with suppress(OutOfStepsError):
            self._region(function.regions[0])
            self.trace.is_finished = True
        return self.trace

    # Values

    def get(self, value: Value) -> Known:
        found = self._values.get(value)
        if found is None:
            return self._executor.constants.get(value)
        return (
            self._rebound.get(found.value, found)
            if self._rebound and type(found) is Buffer
            else found
        )

    def number(self, value: Value, most: Dim = None) -> int | None:
        found = self.get(value)
        return found if isinstance(found, int) else None

    offset = extent = stride = number  # as `buffers.Operands` asks

    def _put(self, values: Sequence[Value], contents: Sequence[Known] = ()) -> None:
        for index, value in enumerate(values):
            self._values[value] = contents[index] if index < len(contents) else None

    def _input(self, value: Value, input: Input, usual: int = USUAL_VALUE) -> int:
        self.keys[value], self._names[input.key] = input.key, value
        return chosen(self.choice.get(input.key, usual), frozenset([input]))

    # Ops with no regions

    def calculate(
        self, fold: Callable[..., int | None], operands: Sequence[Value], result: Value
    ) -> None:
        numbers = list(map(self.get, operands))
        number = None if None in numbers else fold(*numbers)
        if number is not None and Chosen in map(type, numbers):
            number = depending_on(number, numbers)
        self._values[result] = number

    def perform(
        self, op: Op, operands: Sequence[Value], effects: Sequence[Declared], source: Value | None
    ) -> None:
        given, view = list(map(self.get, operands)), op.spec.view
        instance = self._executor.latest.get(op)
        if (
            not instance
            or instance.operands != given
            or Chosen in map(type, (*given, *instance.operands))
        ):
            instance = self._executor.latest[op] = Instance(op, given, effects)
            if op.results and not isinstance(view, Rebinds):
                instance.result = self._made(op.result, source)
        if isinstance(view, Rebinds):
            instance = self._rebind(instance, view)
        for result in op.results:
            self._values[result] = self._result(result, instance)
        if not op.spec.is_pure or view:
            self.trace.events.append(Step(instance, self._point))

    def _made(self, value: Value, source: Value | None) -> Buffer[int] | None:
        viewed = self.get(source) if source else None
        if not space_of(value.type) or (source and not isinstance(viewed, Buffer)):
            return None
        assert not isinstance(viewed, int)
        return buffer_of(value, viewed, self, self._executor.arch)

    def _rebind(self, instance: Instance, view: Rebinds) -> Instance:
        if not (buffer := instance.buffer(view.source)):
            return instance
        changed = rebound(instance.op, buffer, self)
        if view.queue:  # each entry has a slot of its own, which the queue guards
            changed.root = changed.root, next(self._serials)
        self._rebound[buffer.value] = changed
        operands = [changed if known is buffer else known for known in instance.operands]
        return Instance(instance.op, operands, instance.effects, changed)

    def _result(self, value: Value, instance: Instance) -> Known:
        op = instance.op
        if space_of(value.type):
            made = instance.result if value is op.result else self._made(value, viewed_by(value))
            if not isinstance(op.spec.view, Rebinds):
                self._rebound.pop(value, None)  # it is a new tile
            return made
        if isinstance(view := op.spec.view, Measures):
            buffer = instance.buffer(view.source)
            axes = [instance.number(view.axes)] if isinstance(view.axes, str) else view.axes
            axis = axes[op.results.index(value)]
            return buffer.shape[axis] if buffer and axis in range(len(buffer.shape)) else None
        if query := op.spec.fact(LaunchQuery):
            return self._answer(value, query)
        return self._input(value, self._source_of(instance)) if is_input(value) else None

    def _answer(self, value: Value, query: LaunchQuery) -> int:
        """Each launch has the core that this is, so its number is certain until it is varied."""
        core = self._core
        match query:
            case LaunchQuery.BLOCK_COUNT:
                first_block = self.choice.get(LaunchQuery.BLOCK_INDEX, 0)
                return self._input(value, Input(query), first_block + NEIGHBOURS)
            case LaunchQuery.SUBBLOCK_COUNT:
                has_two = core.is_paired and core.kind is CoreKind.VECTOR
                return 2 if has_two else self._input(value, Input(query))
            case LaunchQuery.SUBBLOCK_INDEX if core.is_paired:
                return core.subblock
        offset = core.block if query is LaunchQuery.BLOCK_INDEX else 0
        number = self._input(value, Input(query), 0) + offset
        return number if query in self.choice else int(number)

    def _source_of(self, instance: Instance) -> Input:
        """Two loads of one place in global memory give one number."""
        for use in instance.uses:
            if use.region and use.region.space is Space.GM:
                return Input((use.region.root, int(use.region.start)))
        op = instance.op
        serial = next(self._serials) if self._point.iterations or self._point.calls else 0
        return Input((self._core.function, op.name, *op.operands, *op.attributes.values()), serial)

    def select(self, op: Op) -> None:
        condition, *choices = map(self.get, op.operands)
        picked = None if condition is None else choices[0 if condition else 1]
        self._put(op.results, _marked([picked], [condition]))

    def call(self, op: Op) -> None:
        callee, outer = self._executor.calls.callee.get(op), self._point
        given = list(map(self.get, op.operands))
        if not callee or op in outer.calls or len(outer.calls) >= _DEEPEST_CALLS:
            self.trace.events.append(Step(Instance(op, given), outer))
            self._put(op.results)
            return
        self._put(callee.body.args, given)
        self._point = outer._replace(calls=(*outer.calls, op))
        self._put(op.results, self._region(callee.regions[0]))
        self._point = outer

    # Control flow

    def skip(self, op: Op, trips: int | None = None) -> None:
        self.trace.events.append(Skipped(op, self._point, trips))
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
            self._put(op.body.args, list(map(self.get, op.operands)))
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
        self._put(op.results, _marked(self._region(taken), numbers))
        self._point = outer
        if is_chosen:
            self.trace.events.append(Untaken([r for r in op.regions if r is not taken]))

    def counted_loop(self, op: Op) -> None:
        outer, repeats = self._point, self._repeats
        bounds = self._decide(op, CountedLoop.bounds(op))
        if not bounds or bounds[2] <= 0:
            self.skip(op)
            return
        (lower, _, step), total = bounds, int(trip_count(*map(int, bounds)))
        is_chosen = Chosen in map(type, bounds)
        inside = outer.assuming(*CountedLoop.bounds(op)) if is_chosen else outer
        trips, carried = self._sampled_trips(op, total), list(map(self.get, CountedLoop.inits(op)))
        self._repeats = max(
            repeats // max(len(trips), 1),
            min(repeats, _FIRST_TRIPS + 1) if op in self._guide.whole_loops else 1,
        )
        done, before = 0, carried
        for number in (*trips, total):
            if number > done:
                self._point = outer
                self.skip(op, number - done)
                carried = list(self._advanced(op, before, carried, number - done))
            if number == total:
                break
            if is_chosen and number == 1:  # other launches may make only one trip
                inside = inside.assuming(CountedLoop.counter(op))
            iteration = Iteration(op, number, None if is_chosen else total, lower + number * step)
            self._point = inside._replace(iterations=(*outer.iterations, iteration))
            self._put(op.body.args, [iteration.counter, *carried])
            before, carried, done = carried, self._region(op.regions[0]), number + 1
        self._point, self._repeats = outer, repeats
        self._put(op.results, _marked(carried, bounds))
        if is_chosen:
            self.trace.events.append(Untaken(op.regions))

    def _sampled_trips(self, loop: Op, total: int) -> Sequence[int]:
        """Extents go wrong at the ends of a loop, and what one trip leaves is seen on the next."""
        first = min(self._executor.first_trips(loop), self._repeats - 1)
        if loop in self._guide.whole_loops or total <= first + 1:
            return range(total)
        return [*range(first), total - 1] if first else [0]

    def _advanced(
        self, loop: Op, before: Sequence[Known], now: Sequence[Known], trips: int
    ) -> Iterator[Known]:
        """The carried values so many trips later, where each trip adds the same amount or none."""
        values = zip(CountedLoop.carried(loop), yielded(loop.body), before, now, strict=True)
        for argument, following, earlier, later in values:
            increment = self._executor.integers.affine(following) - Affine.atom(argument)
            is_steady = not any(_is_inside(atom, loop) for atom in increment.terms)
            if following is argument:
                yield later
            elif is_steady and isinstance(earlier, int) and isinstance(later, int):
                total = later + (int(later) - int(earlier)) * trips
                yield depending_on(wrapped(int(total), argument.type), [earlier, later])
            elif is_steady and isinstance(earlier, Buffer) and isinstance(later, Buffer):
                distance = (
                    None
                    if None in (earlier.start, later.start)
                    else int(later.start or 0) - int(earlier.start or 0)
                )
                yield replace(later, start=moved(later.start, [distance], [trips]))
            else:
                yield None

    def while_loop(self, op: Op) -> None:
        (test, body), outer = op.regions, self._point
        carried = list(map(self.get, op.operands))
        is_whole = op in self._guide.whole_loops
        decisions: list[int] = []
        for _ in count() if is_whole else range(min(_FIRST_TRIPS_WITH_TURNS, self._repeats)):
            self._put(test.block.args, carried)
            _, *carried = self._region(test)
            if not (numbers := self._decide(op, yielded(test.block)[:1])):
                break
            if isinstance(numbers[0], Chosen) and not decisions:
                decisions, self._point = numbers, outer.assuming(yielded(test.block)[0])
            if not numbers[0]:
                self._point = outer
                self._put(op.results, _marked(carried, decisions))
                self.trace.events += [Untaken(op.regions)] if decisions else []
                return
            self._put(body.block.args, carried)
            carried = self._region(body)
        self._point = outer
        self.skip(op)

    def _region(self, region: Region) -> list[Known]:
        """Gives what the last terminator yields."""
        block, outer = region.first_block, self._point
        while block:
            actions = self._executor.actions(block)
            self._guide.spend(len(actions) + 1)
            for action in actions:
                action(self)
            end = block.last_op
            if not isinstance(end, Op) or not end.spec.is_terminator:
                break
            if not isinstance(jump := end.spec.flow, Jump):
                self._point = outer
                return list(map(self.get, end.operands))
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
        self._put(targets, _marked(list(map(self.get, sources)), selector))
        return op.successors[target]

    def _decide(self, op: Op, deciders: Sequence[Value]) -> list[int] | None:
        numbers = [n for n in map(self.number, deciders) if n is not None]
        if len(numbers) < len(deciders):
            return None
        self._guide.decided(op, deciders, self)
        for input in sorted(
            inputs_behind(numbers), key=lambda each: spelled(self._names[each.key])
        ):
            value = self._names[input.key]
            self._point.steering.setdefault(value, int(self.number(value) or 0))
        return numbers


def _marked(results: Sequence[Known], deciders: Sequence[Known]) -> Sequence[Known]:
    """Numbers that control flow gives follow from the inputs that steered it."""
    if Chosen not in map(type, deciders):
        return results
    return [depending_on(known, deciders) if isinstance(known, int) else known for known in results]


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
