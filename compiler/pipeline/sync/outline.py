"""A function as one core sees it: a tree of steps, with only what matters to the pipes."""

from collections.abc import Set
from dataclasses import dataclass, field
from enum import Enum, auto

from xdsl.ir import Block, Operation

from compiler.analysis.calls import CallGraph
from compiler.analysis.cores import section_core
from compiler.analysis.footprints import Access, Footprints
from compiler.analysis.value_flow import has_jumps
from compiler.chip import CoreKind, Flag, Pipe
from compiler.dialect.interfaces.flow import Branch, CountedLoop, Once, WhileLoop
from compiler.dialect.interfaces.signals import Barrier
from compiler.dialect.ir import Op, calls_in, ops_in, returns_in
from compiler.pipeline.sync.own_signals import Signal, flags_within, signal_of


class StepKind(Enum):
    PLAIN = auto()  # an op, or a sealed region
    DRAINED = auto()  # a call whose callee ends with a full barrier
    BARRIER = auto()
    SIGNAL = auto()  # a flag or lock of the function's own
    BRANCH = auto()  # runs one of its arms
    LOOP = auto()  # runs its only arm several times
    UNSTRUCTURED = auto()  # control flow with no place for a pair of flags


@dataclass(eq=False, slots=True)
class OutlineStep:
    op: Op
    kind: StepKind
    accesses: range = range(0)  # of a step with no arms, by their numbers in the outline
    arms: list[list["OutlineStep"]] = field(default_factory=list)
    may_skip: bool = False  # it may run none of its arms
    stride: int | None = None  # what an iteration adds to a loop's counter
    signal: Signal | None = None
    flags: Set[Flag] = frozenset()  # of the function's own, which it may set or wait for
    # Places in program order. Flags are waited for at `start` and set at `end`; the places next
    # to those are for the flags that go round a loop.
    start: int = 0
    end: int = 0


class Outline:
    def __init__(
        self, function: Op, footprints: Footprints, calls: CallGraph, core: CoreKind | None
    ) -> None:
        """`core` is the kind whose sections count; it is None in a function with no section."""
        self.accesses: list[Access] = []  # in program order
        self.leaves: list[OutlineStep] = []  # the steps with no arms, but for barriers
        self._footprints = footprints
        self._calls = calls
        self._core = core
        self.own_flags = flags_within(function, footprints.regions.integers)
        self.signal_pipes: set[Pipe] = set()
        self.places = 0
        self.steps = self._steps(function.body)

    def _steps(self, block: Block) -> list[OutlineStep]:
        steps = []
        for op in ops_in(block):
            if core := section_core(op):
                steps += self._steps(op.body) if core is self._core else []
            elif not op.spec.is_pure:
                leaves, start = len(self.leaves), self.places
                self.places += 2
                step = self._step(op)
                if self.own_flags:
                    is_unknown = _has_call(op)  # a callee may have the other half of any flag
                    ranges = self._footprints.regions.integers
                    step.flags = self.own_flags if is_unknown else flags_within(op, ranges)
                orders = step.kind in (StepKind.BARRIER, StepKind.SIGNAL) or step.flags
                if orders or len(self.leaves) > leaves:
                    step.start, step.end = start, self.places + 1
                    self.places += 2
                    steps.append(step)
                else:
                    self.places = start
        return steps

    def _step(self, op: Op) -> OutlineStep:
        flow = op.spec.flow
        if (pipe := _barrier_pipe(op)) and pipe in tuple(Pipe):
            return OutlineStep(op, StepKind.BARRIER)
        if signal := signal_of(op):
            self.signal_pipes.add(signal.pipe)
            return OutlineStep(op, StepKind.SIGNAL, signal=signal)
        if isinstance(flow, CountedLoop):
            lower, upper, stride = map(self._footprints.regions.integers.range, flow.bounds(op))
            kind = StepKind.BRANCH if upper.high - lower.low <= stride.low else StepKind.LOOP
            arms, may_skip = [self._steps(op.body)], lower.high >= upper.low
            return OutlineStep(op, kind, arms=arms, may_skip=may_skip, stride=stride.constant)
        if isinstance(flow, WhileLoop) and not any(map(self._matters, ops_in(op.body))):
            return OutlineStep(
                op, StepKind.LOOP, arms=[self._steps(op.regions[1].block)], may_skip=True
            )
        if isinstance(flow, Branch | Once) and not op.spec.is_sealed and not has_jumps(op):
            arms = [self._steps(block) for region in op.regions for block in region.blocks]
            return OutlineStep(op, StepKind.BRANCH, arms=arms, may_skip=len(arms) < len(op.regions))
        first = len(self.accesses)
        self.accesses += self._footprints.within(op)
        step = OutlineStep(op, self._leaf_kind(op), range(first, len(self.accesses)))
        if step.accesses or _has_call(op):
            self.leaves.append(step)
        return step

    def _leaf_kind(self, op: Op) -> StepKind:
        if (callee := self._calls.callee.get(op)) and _ends_drained(callee):
            return StepKind.DRAINED
        return StepKind.UNSTRUCTURED if op.regions and not op.spec.is_sealed else StepKind.PLAIN

    def _matters(self, op: Op) -> bool:
        return bool(self._footprints.within(op)) or _has_call(op)


def _barrier_pipe(op: Op) -> str | None:
    barrier = op.spec.sync
    return op.attr(barrier.pipe) if isinstance(barrier, Barrier) and barrier.pipe else None


def is_full_barrier(op: Operation | None) -> bool:
    return isinstance(op, Op) and _barrier_pipe(op) == Pipe.ALL


def _ends_drained(function: Op) -> bool:
    return all(is_full_barrier(end.prev_op) for end in returns_in(function))


def _has_call(op: Op) -> bool:
    """A callee may use event ids, even if it touches nothing that its caller sees."""
    return op.spec.is_call or bool(op.regions and calls_in(op))
