"""What a launch does with one plan for its integers: what runs, and which bytes it reaches."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import prod
from typing import NamedTuple

from xdsl.ir import SSAValue

from compiler.analysis.buffers import Buffer
from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.execution.executor import Executor, OutOfStepsError, Run
from compiler.analysis.execution.inputs import Chosen, inputs_behind
from compiler.analysis.execution.paths import outcome_of, variations
from compiler.analysis.execution.traces import Instance, Skipped, Step, Use
from compiler.analysis.launches import Kernel
from compiler.chip import Space
from compiler.dialect.interfaces.reaches import Bursts, Computed, Element
from compiler.dialect.interfaces.views import Shapes
from compiler.dialect.ir import Op, Value
from compiler.dialect.kinds import Effect
from compiler.dialect.tile.runtime import LaunchQuery
from compiler.dialect.types import element_of
from compiler.integers.machine import trip_count
from compiler.rounding import ceil_div

# A knob is a parameter, the number of blocks, or the integers that are read from tiles. A plan
# gives a scalar one number, and a table of indices the numbers that it counts through.
Knob = Hashable
Plan = Mapping[Knob, range]
Move = tuple[tuple[Knob, ...], int]  # gives all these knobs one number
BLOCKS, IN_TILES = LaunchQuery.BLOCK_COUNT, "integers in tiles"

MOST_BLOCKS = 8  # that are chosen, and that are looked at
_REPEATS, _MOST_STEPS = 81, 40_000
_CHEAP = 3_000  # ops that touch memory, in a whole launch
_MOST_COMPARED = 200  # accesses of one block to one buffer
_LARGE = (128, 1024, 8192)  # what is tried where no single small change helps
_CURES = (128, 16, 2, 1, 0)  # what is tried for a number that leads out of bounds


def only(number: int) -> range:
    return range(number, number + 1)


@dataclass(frozen=True)
class Problem:
    """A kernel, and what its caller has decided."""

    executor: Executor
    kernel: Kernel
    fixed: Plan
    contents: Mapping[Value, Callable[[int], int]]  # of given buffers: the element at an index
    shapes: Mapping[Value, tuple[int, ...]]  # of given buffers

    def knob(self, key: Hashable) -> Knob | None:
        """What decides one of the executor's inputs."""
        if not isinstance(key, tuple):
            return None if isinstance(key, LaunchQuery) and key is not BLOCKS else key
        return key[0] if isinstance(key[0], SSAValue) else IN_TILES

    def is_free(self, knob: Knob | None) -> bool:
        return knob is not None and knob not in self.fixed and knob not in self.contents


class _Inputs(Mapping[Hashable, int]):
    """A plan as the executor asks for it. It lists no keys, since a table has too many."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self._problem, self._plan = problem, plan

    def __getitem__(self, key: Hashable) -> int:
        knob = self._problem.knob(key)
        if not (isinstance(key, tuple) and isinstance(knob, SSAValue)):
            return self._plan[knob][-1]
        index = key[1] // max(element_of(knob.type).bytes, 1)
        if read := self._problem.contents.get(knob):
            return read(index)
        return int(self._plan[knob][index % len(self._plan[knob])])

    def __iter__(self) -> Iterator[Hashable]:
        return iter(())

    def __len__(self) -> int:
        return 0


class Score(NamedTuple):
    """Higher is better, and earlier fields weigh more."""

    writes: bool
    known_addresses: int
    safety: int
    ops: int
    cheapness: int
    goals: int


@dataclass
class Footprint:
    """What a launch does to one buffer."""

    end: int = 0  # the byte after the last that is known to be reached
    view: Buffer[int] | None = None  # the largest
    effect: Effect = Effect.NONE
    is_open: bool = False  # it is also reached in places that are not known
    accesses: dict[int, list[tuple[ByteRegion, bool]]] = field(default_factory=dict)  # by block


class Survey:
    """Guides the executor through the blocks of a launch, and gathers what it finds."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.plan, self.steps = plan, 0
        self.footprints: dict[Hashable, Footprint] = defaultdict(Footprint)
        self.breaches: set[Hashable] = set()  # where the plan leaves a tensor or a tile
        self.growth: dict[Knob, int] = {}  # the sizes that would cure breaches
        self.addressing: set[Knob] = set()  # the knobs from which addresses follow
        self.deciding: set[Knob] = set()  # those from which branches and loops follow
        self.tables: set[Knob] = set()  # the buffers from which single integers are loaded
        self.is_complete = True
        self._problem = problem
        self._moves: dict[Hashable, list[Move]] = defaultdict(list)  # by breach or by goal
        self._lost: set[Op] = set()  # their addresses cannot be computed
        self._goals: set[Hashable] = set()
        self._trips: dict[Op, int] = {}
        self._bounds: dict[Op, Sequence[int]] = {}  # of each loop
        self._runs: dict[Op, int] = {}  # about how often each op touches memory, in one block
        self._unavoidable: set[Op] = set()  # they leave their tensor whatever is chosen
        self._block, self._is_actual = 0, True
        self._run(plan)
        if any(len(numbers) > 1 for numbers in plan.values()):
            # Loops are sampled, and may miss the largest index in a table.
            self._is_actual = False
            self._run({knob: numbers[-1:] for knob, numbers in plan.items()})
        self._check_buffers()

    @property
    def score(self) -> Score:
        writes = any(each.effect.writes for each in self.footprints.values())
        cost = sum(self._runs.values()) * self.plan[BLOCKS][0]
        cheapness = -(cost // _CHEAP).bit_length()
        return Score(
            writes,
            -len(self._lost),
            -len(self.breaches),
            len(self._runs),
            cheapness,
            len(self._goals),
        )

    @property
    def sizing(self) -> list[Knob]:
        """The knobs that decide the sizes of tensors, and neither a path nor an address."""
        views = (each.view for each in self.footprints.values() if each.view)
        found = self._knobs(extent for view in views for extent in view.shape)
        return [knob for knob in found if knob not in self.deciding | self.addressing]

    def moves(self) -> list[Move]:
        """Changes that may cure a breach, and then those that may make more of the kernel run."""
        aims = sorted(
            self._moves, key=lambda aim: (aim not in self._lost, aim not in self.breaches)
        )
        found = (move for aim in aims if aim not in self._goals for move in self._moves[aim])
        return list(dict.fromkeys(found))

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > _MOST_STEPS:
            raise OutOfStepsError

    def may_skim(self, steps: int) -> bool:
        return False

    def decided(self, op: Op, deciders: Sequence[Value], run: Run) -> None:
        numbers = [number for number in map(run.number, deciders) if number is not None]
        self.deciding.update(self._knobs(numbers))
        if not self._is_actual:
            return
        if is_loop := len(numbers) > 1:
            self._bounds[op] = numbers
            self._trips[op] = max(self._trips.get(op, 0), trip_count(*map(int, numbers)))
        self._goals.update(_goals_of(op, numbers))
        if op in self._moves:
            return
        self._moves[op] = []
        tried: set[tuple[Hashable, Hashable]] = set()
        for change, results in variations(self._problem.executor, self, deciders, run):
            ((key, number),) = change.items()
            move = self._move(key, number)
            for goal in _goals_of(op, results)[-1:]:
                if move and goal not in self._goals and (goal, move[0]) not in tried:
                    tried.add((goal, move[0]))
                    self._moves[goal].append(move)
        together = tuple(knob for knob in self._knobs(numbers) if knob not in (BLOCKS, IN_TILES))
        if together and not outcome_of(numbers):  # as where the least of several decides
            goal = _goals_of(op, [0, 1, 1] if is_loop else [1])[0]
            self._moves[goal] += [(together, number) for number in _LARGE]

    def _move(self, key: Hashable, number: int) -> Move | None:
        if key is LaunchQuery.BLOCK_INDEX:
            key, number = BLOCKS, number + 1
        knob = self._problem.knob(key)
        return ((knob,), number) if self._problem.is_free(knob) and knob is not IN_TILES else None

    def _run(self, plan: Plan) -> None:
        problem, last = self._problem, plan[BLOCKS][0] - 1
        for self._block in [*range(min(last, MOST_BLOCKS - 1)), last]:
            for core in problem.kernel.cores:
                inputs = _Inputs(problem, plan)
                run = Run(problem.executor, replace(core, block=self._block), inputs, self)
                trace = run.run(_REPEATS, problem.kernel.parameters)
                self.tables.update(map(problem.knob, run.keys.values()))
                self.is_complete &= trace.is_finished
                seen: set[Instance] = set()
                for event in trace.events:
                    if isinstance(event, Skipped):
                        self.is_complete &= event.trips is not None
                    elif isinstance(event, Step) and event.instance not in seen:
                        seen.add(event.instance)
                        self._visit(event)

    def _visit(self, step: Step) -> None:
        op, instance = step.op, step.instance
        if isinstance(made := instance.result, Buffer):
            if made.frame:
                self._check_valid_shape(step, made)
            elif isinstance(op.spec.view, Shapes) and made.space is Space.GM:
                self._note_view(step, made)
        if not op.spec.view:  # a queue or a function with no body is handed the whole buffer
            used = [use.buffer for use in instance.uses]
            for each in instance.operands:
                if isinstance(each, Buffer) and each.space is Space.GM and each not in used:
                    self.footprints[each.root].is_open = True
        buffers = [(use, use.buffer) for use in instance.uses if use.buffer]
        if not buffers or any(n is not None and n <= 0 for _, b in buffers for n in b.shape):
            return
        if self._is_actual:
            runs = prod(self._trips.get(each.loop, 1) for each in step.point.iterations)
            self._runs[op] = max(self._runs.get(op, 0), runs)
        for use, buffer in buffers:
            if buffer.space is Space.GM:
                self._note_access(step, use, buffer)
            elif buffer.frame and isinstance(reach := op.reaches().get(use.role), Element):
                index = instance.number(reach.offset)
                if index is not None and not 0 <= index < prod(buffer.frame.shape):
                    self._breach(step, [index])

    def _check_valid_shape(self, step: Step, tile: Buffer[int]) -> None:
        op = step.op
        for axis, (extent, limit) in enumerate(zip(tile.shape, tile.tile.shape, strict=True)):
            if not isinstance(extent, Chosen):
                continue
            if not 0 <= extent <= limit:
                self._breach(step, [extent])
            elif extent == limit:
                self._goals.add((op, "full", axis))
            elif (op, "full", axis) not in self._moves:
                self._moves[op, "full", axis] = [
                    ((knob,), number)
                    for knob in self._knobs([extent])
                    for number in (limit, self._scaled(knob, limit, extent))
                ]

    def _note_view(self, step: Step, view: Buffer[int]) -> None:
        footprint = self.footprints[view.root]
        if footprint.view is None or view_end(view) > view_end(footprint.view):
            footprint.view = view
        axes = [(n or 0, stride or 0) for n, stride in zip(view.shape, view.strides, strict=False)]
        for axis, (extent, stride) in enumerate(axes):
            inner = [n * s for n, s in axes[axis + 1 :] if s < int(extent) * int(stride)]
            if isinstance(stride, Chosen) and extent > 1 and stride < max(inner, default=0):
                self.breaches.add(step.op)  # its rows overlap
                self._grow([stride], max(inner), stride)

    def _note_access(self, step: Step, use: Use, buffer: Buffer[int]) -> None:
        op, footprint = step.op, self.footprints[buffer.root]
        footprint.effect |= use.effect
        reach = op.reaches().get(use.role)
        bursts = _bursts(step.instance, use, buffer)
        if isinstance(reach, Computed) and not reach.is_complete:
            footprint.is_open = True
        if bursts is None or buffer.start is None:
            footprint.is_open = True
            if buffer.start is None or isinstance(reach, Element):  # as after a division by zero
                self._lost.add(op)
                knobs = [
                    k for k in self.plan if isinstance(k, SSAValue) and self._problem.is_free(k)
                ]
                self._moves[op] += [((knob,), n) for n in _LARGE[:2] for knob in knobs]
            return
        start = buffer.start + bursts.offset
        numbers = [start, bursts.run, *(n for repeat in bursts.repeats for n in repeat)]
        repeats = [(int(count), int(pitch)) for count, pitch in bursts.repeats]
        region = ByteRegion.strided(Space.GM, buffer.root, int(start), int(bursts.run), repeats)
        footprint.end = max(footprint.end, region.end)
        self.addressing.update(self._knobs([start]))
        accesses = footprint.accesses.setdefault(self._block, [])
        if self._is_actual and len(accesses) < _MOST_COMPARED:
            accesses.append((region, use.effect is Effect.WRITE))
        if region.start < 0 or region.end > self._given_bytes(buffer.root, region.end):
            self._breach(step, numbers)
        if buffer.offsets:
            self._check_window(step, buffer)
        elif (view := footprint.view) and region.end > view_end(view):
            self._breach(step, numbers, view.shape)
            self._grow(view.shape, region.end, view_end(view), numbers)

    def _check_window(self, step: Step, window: Buffer[int]) -> None:
        while (whole := window.parent) and window.offsets:
            for offset, size, limit in zip(window.offsets, window.shape, whole.shape, strict=False):
                if offset is None or size is None or limit is None:
                    continue
                if offset < 0 or (needed := int(offset) + int(size)) > limit:
                    self._breach(step, [offset, size], [limit])
                    if offset >= 0:
                        self._grow([limit], needed, limit, [offset])
            window = whole

    def _check_buffers(self) -> None:
        for root, footprint in self.footprints.items():
            if any(_collide(*pair) for pair in combinations(footprint.accesses.values(), 2)):
                self.breaches.add((root, "collision"))
            view = footprint.view
            if view and self._knobs(view.shape) and isinstance(root, SSAValue):
                self._fit_to_array(view, self._problem.shapes.get(root))

    def _fit_to_array(self, view: Buffer[int], shape: tuple[int, ...] | None) -> None:
        """The sizes of a view are those of the array that it is given."""
        if shape is None or (size := prod(shape) * view.element_bytes) == view_end(view):
            return
        self.breaches.add((view.root, "size"))
        if len(shape) != len(view.shape):
            self._grow(view.shape, size, view_end(view))
            return
        for extent, wanted in zip(view.shape, shape, strict=True):
            if extent is not None and extent != wanted:
                self._grow([extent], wanted, extent)

    def _given_bytes(self, root: Hashable, default: int) -> int:
        if not isinstance(root, SSAValue) or root not in self._problem.shapes:
            return default
        return prod(self._problem.shapes[root]) * max(element_of(root.type).bytes, 1)

    def _breach(
        self, step: Step, culprits: Sequence[int | None], limits: Sequence[int | None] = ()
    ) -> None:
        """`culprits` lead out of bounds, which `limits` set. So may the bounds of any loop."""
        op, loops = step.op, (each.loop for each in step.point.iterations)
        culprits = [*culprits, *(n for loop in loops for n in self._bounds.get(loop, ()))]
        if not inputs_behind([*culprits, *limits]):
            if self._block == 0:
                self._unavoidable.add(op)
            if op in self._unavoidable:
                return
        self.breaches.add(op)
        self._moves[op] += [((knob,), n) for n in _CURES for knob in self._knobs(culprits)]

    def _grow(
        self, sizes: Sequence[int | None], needed: int, size: int, others: Sequence[int] = ()
    ) -> None:
        """Scales one knob behind `sizes`; if possible one that leaves the `others` as they are."""
        shared = self._knobs(others)
        for knob in sorted(self._knobs(sizes), key=shared.__contains__)[:1]:
            self.growth[knob] = max(self.growth.get(knob, 0), self._scaled(knob, needed, size))

    def _scaled(self, knob: Knob, needed: int, size: int) -> int:
        now = self.plan[knob][-1]
        if size > 0 and now > 0:
            return ceil_div(now * int(needed), int(size))
        return max(2 * now, int(needed))

    def _knobs(self, numbers: Iterable[int | None]) -> list[Knob]:
        """The free knobs from which these numbers follow, in the order of the plan."""
        found = {self._problem.knob(input.key) for input in inputs_behind(numbers)}
        return [knob for knob in self.plan if knob in found and self._problem.is_free(knob)]


def _goals_of(op: Op, numbers: Sequence[int]) -> list[Hashable]:
    """A branch should go each way that has ops, and a loop should make a second trip."""
    outcome = outcome_of(numbers)
    if len(numbers) > 1:
        return [(op, trips) for trips in (1, 2) if trips <= outcome]
    is_empty = not outcome and len(op.regions) > 1 and not op.regions[1].first_block
    return [] if is_empty else [(op, outcome)]


def view_end(view: Buffer[int]) -> int:
    """The byte after a view's last, counted from the start of its buffer."""
    shape = [int(extent or 0) for extent in view.shape]
    if min(shape, default=0) <= 0:
        return 0
    last = sum((n - 1) * max(int(s or 0), 0) for n, s in zip(shape, view.strides, strict=False))
    return int(view.start or 0) + (last + 1) * view.element_bytes


def _bursts(instance: Instance, use: Use, buffer: Buffer[int]) -> Bursts | None:
    """All that an op reaches with these numbers. `use.region` has only what every launch does."""
    size = buffer.element_bytes
    match instance.op.reaches().get(use.role):
        case Element(offset) if (index := instance.number(offset)) is not None:
            return Bursts(index * size, size)
        case Computed(bursts):
            return bursts(instance.op, instance.number)
        case None if buffer.strides and None not in (*buffer.shape, *buffer.strides):
            axes = zip(buffer.shape, buffer.strides, strict=False)
            return Bursts(0, size, tuple((n or 0, (stride or 0) * size) for n, stride in axes))
    return None


def _collide(
    first: Sequence[tuple[ByteRegion, bool]], second: Sequence[tuple[ByteRegion, bool]]
) -> bool:
    """Whether one of two blocks writes what the other touches."""
    return any(
        region.overlaps(other)
        for mine, theirs in ((first, second), (second, first))
        for region, is_write in mine
        if is_write
        for other, _ in theirs
    )
