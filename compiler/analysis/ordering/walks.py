"""Walks through a function with numbers for its inputs, so that every path taken is a real one.

The inputs are varied until each branch has gone both ways, and each loop has made 0, 1, 2 and more
trips, where they can. Of a long loop, only the first trips and the last are walked.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from xdsl.ir import Block

from compiler.analysis.cores import SECTIONS
from compiler.analysis.integers import result_of, trip_count
from compiler.analysis.ordering.faults import Moment, spelled
from compiler.analysis.ordering.inputs import Choice, Inputs, Values, is_computed, is_input
from compiler.analysis.ranges import constant_of
from compiler.dialect.ir import Op, Value, ops_in, terminator

_MOST_WALKS = 12
_STEPS_PER_OP, _LEAST_STEPS = 30, 10_000
_FIRST_TRIPS, _FIRST_TRIPS_WITH_TURNS = 2, 5
_MANY = 3  # trips
_INPUTS_SHOWN = 4
_RUN_ONCE = ("pto.vecscope", "pto.strict_vecscope", "pto.fusion_region", "scf.execute_region")


class Visitor(Protocol):
    def visit(self, op: Op, walk: "Walk") -> None:
        """The walk has come to an op that is neither arithmetic nor control flow."""

    def skip(self, op: Op) -> None:
        """Any of the ops inside may have run, any number of times."""


class Witness(NamedTuple):
    inputs: dict[Value, int]  # those that steer the walk, up to its end
    counters: tuple[tuple[Value, int], ...]

    def __str__(self) -> str:
        shown = [*list(self.inputs.items())[:_INPUTS_SHOWN], *self.counters]
        parts = ", ".join(f"{spelled(value)} = {number}" for value, number in shown)
        return f" (when {parts})" if parts else ""


class OutOfStepsError(Exception):
    """What was seen until now is real, but the walk did not reach the function's end."""


class Walks:
    """The walks of one core through a function. Their cost is linear in its size."""

    def __init__(self, function: Op, ops: list[Op], section: str | None, busy: set[Op]) -> None:
        """Of the function's `ops`, `busy` holds those that matter to the visitor."""
        self.function, self.section, self.busy = function, section, busy
        self.inputs = Inputs()
        self._steps = _LEAST_STEPS + _STEPS_PER_OP * len(ops)
        self._programs: dict[Block, list[tuple[Callable[..., None], Op]]] = {}
        self._with_turns = {around for op in ops if _takes_turns(op) for around in op.ancestors()}
        self._seen: set[tuple[Op, int]] = set()
        self._searched: set[Op] = set()
        self._plans: dict[tuple[Op, int], Choice] = {}

    def __iter__(self) -> Iterator["Walk"]:
        yield Walk(self, {})
        for _ in range(_MOST_WALKS):
            goals = [goal for goal in self._plans if goal not in self._seen]
            if not goals or self._steps < 0:
                return
            # Of equally promising paths, the deepest comes first.
            yield Walk(self, self._plans.pop(max(reversed(goals), key=_promise)))

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise OutOfStepsError

    def program(self, block: Block) -> list[tuple[Callable[..., None], Op]]:
        if block not in self._programs:
            self._programs[block] = [(run, op) for op in ops_in(block) if (run := self._runner(op))]
        return self._programs[block]

    def _runner(self, op: Op) -> Callable[..., None] | None:
        if op.name in SECTIONS:
            return Walk.enter if op.name == self.section else None
        if op.name == "scf.if":
            return Walk.branch
        if not op.regions:
            if is_computed(op):
                return Walk.calculate
            return Walk.load if any(map(is_input, op.results)) else Walk.visit
        if op not in self.busy:
            return None
        if op.name in _RUN_ONCE and len(op.regions[0].blocks) == 1:
            return Walk.enter
        return {"scf.for": Walk.count, "scf.while": Walk.repeat}.get(op.name, Walk.skip)

    def first_trips(self, loop: Op) -> int:
        """More where tiles or event ids may take turns."""
        has_turns = loop.results or loop in self._with_turns
        return _FIRST_TRIPS_WITH_TURNS if has_turns else _FIRST_TRIPS

    def note(self, op: Op, deciders: list[Value], walk: "Walk") -> None:
        """Records which way an op went, and looks for inputs that send it the other ways."""
        outcome = _outcome([walk.values[value] for value in deciders])
        self._seen.add((op, outcome))
        if op in self._searched:
            return
        self._searched.add(op)
        missing = ({0, _MANY} if len(deciders) == 1 else set(range(_MANY + 1))) - {outcome}
        for choice, numbers in self.inputs.variations(
            deciders, walk.values, walk.choice, self.spend
        ):
            if None not in numbers and (found := _outcome(numbers)) in missing:
                self._plans[op, found] = choice
                missing.remove(found)
                if not missing:
                    return


def _takes_turns(op: Op) -> bool:
    picks = (op.get(name) for name in ("addr", "event_id", "buf_id") if name in op.layout)
    return any(pick and constant_of(pick) is None for pick in picks)


def _outcome(numbers: Sequence[int]) -> int:
    """Of a condition, or of a loop's bounds."""
    return _MANY * bool(numbers[0]) if len(numbers) == 1 else min(trip_count(*numbers), _MANY)


def _promise(goal: tuple[Op, int]) -> int:
    """A path that runs the most is the likeliest to show a fault, then one that runs nothing."""
    _, outcome = goal
    return {_MANY: 2, 0: 1}.get(outcome, 0)


class Walk:
    def __init__(self, walks: Walks, choice: Choice) -> None:
        self.walks, self.choice = walks, choice
        self.values: Values = {}
        self._witness = Witness({}, ())

    def run(self, visitor: Visitor) -> None:
        self._visitor = visitor
        body = self.walks.function.body
        self._take_inputs(body.args)
        self._block(body)

    def moment(self, op: Op) -> Moment:
        return Moment(op, self._witness)

    def calculate(self, op: Op) -> None:
        self.values[op.result] = result_of(op, self._get(op.operands))

    def load(self, op: Op) -> None:
        self._visitor.visit(op, self)
        self._take_inputs(op.results)

    def visit(self, op: Op) -> None:
        self._visitor.visit(op, self)

    def skip(self, op: Op) -> None:
        self._visitor.skip(op)
        self._put(op.results, ())

    def enter(self, op: Op) -> None:
        self._put(op.body.args, self._get(op.operands))
        self._put(op.results, self._block(op.body))

    def branch(self, op: Op) -> None:
        if not (numbers := self._decide(op, [op.operands[0]])):
            self.skip(op)
            return
        arm = op.regions[0 if numbers[0] else 1].first_block
        self._put(op.results, self._block(arm) if arm else ())

    def count(self, op: Op) -> None:
        bounds = self._decide(op, list(op.operands[:3]))
        if not bounds or bounds[2] <= 0:
            self.skip(op)
            return
        trips, first = trip_count(*bounds), self.walks.first_trips(op)
        outside, carried = self._witness, self._get(op.operands[3:])
        for trip in range(trips) if trips <= first + 1 else [*range(first), trips - 1]:
            if trip > first:
                self._visitor.skip(op)
                carried = []
            counter = bounds[0] + trip * bounds[2]
            self._witness = Witness(outside.inputs, (*outside.counters, (op.body.args[0], counter)))
            self._put(op.body.args, [counter, *carried])
            carried = self._block(op.body)
        self._witness = outside
        self._put(op.results, carried)

    def repeat(self, op: Op) -> None:
        carried, after = self._get(op.operands), op.regions[1].block
        for _ in range(_FIRST_TRIPS_WITH_TURNS):
            self._put(op.body.args, carried)
            _, *carried = self._block(op.body)
            if not (goes_on := self._decide(op, [terminator(op.body).operands[0]])):
                break
            if not goes_on[0]:
                self._put(op.results, carried)
                return
            self._put(after.args, carried)
            carried = self._block(after)
        self.skip(op)

    def _block(self, block: Block) -> list[Any]:
        program = self.walks.program(block)
        self.walks.spend(len(program) + 1)
        for run, op in program:
            run(self, op)
        end = terminator(block)
        return self._get(end.operands) if end and end.spec.is_terminator else []

    def _decide(self, op: Op, deciders: list[Value]) -> list[int] | None:
        numbers = self._get(deciders)
        if None in numbers:
            return None
        if op in self.walks.busy:
            self.walks.note(op, deciders, self)
            inputs, shown = self.walks.inputs, self._witness.inputs
            for decider in deciders if len(shown) < _INPUTS_SHOWN else ():
                for input in sorted(inputs.behind(decider) or (), key=spelled):
                    shown[input] = inputs.value(input, self.choice)
        return numbers

    def _take_inputs(self, values: Sequence[Value]) -> None:
        for value in filter(is_input, values):
            self.values[value] = self.walks.inputs.value(value, self.choice)

    def _get(self, values: Sequence[Value]) -> list[Any]:
        return list(map(self.values.get, values))

    def _put(self, values: Sequence[Value], contents: Sequence[Any]) -> None:
        for index, value in enumerate(values):
            self.values[value] = contents[index] if index < len(contents) else None
