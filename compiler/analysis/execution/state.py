"""What the values of a running core hold, and the ops with no regions, which change that."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, repeat

from compiler.analysis.buffers import Buffer, buffer_of, own_buffer, rebound
from compiler.analysis.execution.inputs import (
    USUAL_VALUE,
    Choice,
    Chosen,
    Input,
    chosen,
    depending_on,
    drift,
    identity_of,
    inputs_behind,
    is_input,
    twin_distance,
)
from compiler.analysis.execution.traces import (
    Declared,
    Instance,
    Known,
    ProgramPoint,
    Skimmed,
    Step,
    Trace,
    Undefined,
)
from compiler.analysis.launches import Core, given_parameters
from compiler.analysis.value_flow import viewed_by
from compiler.chip import Arch, CoreKind, Space
from compiler.dialect.interfaces.reaches import MarksPrefix
from compiler.dialect.interfaces.views import Measures, Rebinds
from compiler.dialect.ir import Op, Value, owner
from compiler.dialect.tile.runtime import QUERIES_BY_PARAMETER, LaunchQuery
from compiler.dialect.types import Dim, space_of

NEIGHBOURS = 2  # the blocks that stand for all of a launch


@dataclass
class Shared:
    """What all cores and paths of one module have in common."""

    arch: Arch
    constants: dict[Value, Known] = field(default_factory=dict)
    instances: dict[Hashable, Instance] = field(default_factory=dict)  # by op and operands
    twin_distances: dict[Input, int] = field(default_factory=dict)
    _arguments: dict[tuple[Value, Value], Buffer[int]] = field(default_factory=dict)

    def argument(self, value: Value, root: Value) -> Buffer[int]:
        """The same buffer on every path, so that the paths share the instances that use it."""
        if not (buffer := self._arguments.get((value, root))):
            buffer = self._arguments[value, root] = own_buffer(value)
            buffer.root = root
        return buffer


class State:
    def __init__(self, shared: Shared, core: Core, choice: Choice) -> None:
        self.choice = choice
        self.trace = Trace(core)
        self.keys: dict[Value, Hashable] = {}  # of the inputs, as they were last asked for
        self._shared, self._core = shared, core
        self._values: dict[Value, Known] = {}
        self._rebound: dict[Value, Buffer[int]] = {}
        self._names: dict[Hashable, Value] = {}
        self._serials = count(1)
        is_second_block = core.block and LaunchQuery.BLOCK_INDEX not in choice
        names = [core.label] * bool(core.subblock) + [f"block {core.block}"] * bool(is_second_block)
        self._point = ProgramPoint(self.trace.steering, core=" of ".join(names))

    def _take_arguments(self, parameters: Sequence[Value]) -> None:
        """`parameters` are those of the launch, which name the memory that all its cores share."""
        function = self._core.function
        for parameter in function.body.args:
            if query := QUERIES_BY_PARAMETER.get(parameter.name_hint or ""):
                self._values[parameter] = self._answer(parameter, query)
        for argument, shared in zip(given_parameters(function), parameters, strict=False):
            if is_input(argument):
                self._values[argument] = self._input(argument, Input(shared))
            elif space := space_of(argument.type):
                root = shared if space is Space.GM else argument
                self._values[argument] = self._shared.argument(argument, root)

    @property
    def point(self) -> ProgramPoint:
        return self._point

    def get(self, value: Value) -> Known:
        found = self._values.get(value, self._shared.constants.get(value))
        return self._rebound.get(found.value, found) if type(found) is Buffer else found

    def _all(self, values: Sequence[Value]) -> list[Known]:
        return list(map(self.get, values)) if self._rebound else self._as_made(values)

    def _as_made(self, values: Sequence[Value]) -> list[Known]:
        """What they held before any was rebound. Every op asks, so this calls no Python."""
        return list(map(self._values.get, values, map(self._shared.constants.get, values)))

    def number(self, value: Value, most: Dim = None) -> int | None:
        found = self._values.get(value, self._shared.constants.get(value))
        return found if isinstance(found, int) else None

    offset = extent = stride = number  # as `buffers.Operands` asks

    def _put(self, values: Sequence[Value], contents: Sequence[Known] = ()) -> None:
        self._values.update(zip(values, chain(contents, repeat(None)), strict=False))

    def _input(self, value: Value, input: Input, usual: int = USUAL_VALUE) -> int:
        self.keys[value], self._names[input.key] = input.key, value
        distances, number = self._shared.twin_distances, self.choice.get(input.key, usual)
        if input not in distances:
            distances[input] = twin_distance(len(distances))
        return chosen(number, number + distances[input], frozenset([input]))

    def calculate(
        self, fold: Callable[..., int | None], operands: Sequence[Value], result: Value
    ) -> None:
        numbers = self._as_made(operands)
        if None in numbers:
            number = None
        elif (number := fold(*numbers)) is None:
            self.trace.events.append(Undefined(Instance(owner(result), numbers), self._point))
        elif inputs := inputs_behind(numbers):
            twin = fold(*[n.twin if type(n) is Chosen else n for n in numbers])
            number = depending_on(number, numbers) if twin is None else chosen(number, twin, inputs)
        self._values[result] = number

    def perform(
        self, op: Op, operands: Sequence[Value], effects: Sequence[Declared], source: Value | None
    ) -> None:
        given = self._all(operands)
        key = op, *(map(identity_of, given) if Chosen in map(type, given) else given)
        if not (instance := self._shared.instances.get(key)):
            made = self._made(op.result, source) if op.results else None
            instance = self._shared.instances[key] = Instance(op, given, effects, made)
        for result in op.results:
            self._values[result] = self._result(result, instance)
            if self._rebound:
                self._rebound.pop(result, None)  # it is a new tile
        if op.spec.view or not op.spec.is_pure:
            self.trace.events.append(Step(instance, self._point))

    def repeat(
        self, op: Op, operands: Sequence[Value], effects: Sequence[Declared], source: Value | None
    ) -> None:
        """As `perform`, for an op that is given the same each time, as most tile ops are."""
        if not (instance := self._shared.instances.get(op)):
            made = self._made(op.result, source) if op.results else None
            instance = self._shared.instances[op] = Instance(op, self._all(operands), effects, made)
        for result in op.results:
            self._values[result] = instance.result
        self.trace.events.append(Step(instance, self._point))

    def rebind(
        self, op: Op, operands: Sequence[Value], effects: Sequence[Declared], view: Rebinds
    ) -> None:
        instance = Instance(op, self._all(operands), effects)
        if buffer := instance.buffer(view.source):
            changed = rebound(op, buffer, self)
            if view.queue:  # each entry has a slot of its own, which the queue guards
                changed.root = changed.root, next(self._serials)
            self._rebound[buffer.value] = changed
            given = [changed if known is buffer else known for known in instance.operands]
            instance = Instance(op, given, effects, changed)
        for result in op.results:
            self._values[result] = self._result(result, instance)
        self.trace.events.append(Step(instance, self._point))

    def _made(self, value: Value, source: Value | None) -> Buffer[int] | None:
        viewed = self.get(source) if source else None
        if not space_of(value.type) or (source and not isinstance(viewed, Buffer)):
            return None
        assert not isinstance(viewed, int)
        return buffer_of(value, viewed, self, self._shared.arch)

    def _result(self, value: Value, instance: Instance) -> Known:
        op = instance.op
        if space_of(value.type):
            is_first = value is op.results[0]
            return instance.result if is_first else self._made(value, viewed_by(value))
        if isinstance(view := op.spec.view, Measures):
            buffer = instance.buffer(view.source)
            axes = [instance.number(view.axes)] if isinstance(view.axes, str) else view.axes
            axis = axes[op.results.index(value)]
            shape = buffer.shape if buffer else ()
            return shape[axis] if axis is not None and 0 <= axis < len(shape) else None
        if query := op.spec.fact(LaunchQuery):
            return self._answer(value, query)
        is_given = value in self.keys or is_input(value)
        return self._input(value, self._source_of(instance)) if is_given else None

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
                start = use.region.start
                return Input((use.region.root, int(start)), serial=drift(start))
        op = instance.op
        serial = next(self._serials) if self._point.iterations or self._point.calls else 0
        return Input((op.name, *op.operands, *op.attributes.values()), serial, self._core)

    def skim(self, op: Op) -> None:
        """Of an op that signals to other cores, only that is recorded."""
        instance = Instance(op, self._all(op.operands))
        self.trace.events.append(Skimmed(instance, self._point))

    def count_lanes(self, op: Op, prefix: MarksPrefix) -> None:
        given = [number for number in map(self.number, op.operands) if number is not None]
        is_known = len(given) == len(op.operands)
        results = prefix.results(op, list(map(int, given))) if is_known else None
        self._put(op.results, marked(results or (), given))

    def select(self, op: Op) -> None:
        condition, *choices = self._all(op.operands)
        picked = None if condition is None else choices[0 if condition else 1]
        self._put(op.results, marked([picked], [condition]))


def marked(results: Sequence[Known], deciders: Sequence[Known]) -> Sequence[Known]:
    """Numbers that control flow gives follow from the inputs that steered it."""
    if Chosen not in map(type, deciders):
        return results
    return [depending_on(known, deciders) if isinstance(known, int) else known for known in results]
