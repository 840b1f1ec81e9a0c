"""A function as one core sees it: a tree of steps, with only what matters to the pipes."""

from collections.abc import Set
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from xdsl.ir import Block

from compiler.analysis.calls import CallGraph
from compiler.analysis.cores import SECTIONS
from compiler.analysis.footprints import Access, Footprints
from compiler.chip import Flag, Pipe
from compiler.dialect.ir import Op, ops_in, terminator
from compiler.pipeline.sync.own_signals import Signal, flags_within, signal_of

# No flag may stand inside these.
SEALED = ("pto.vecscope", "pto.strict_vecscope", "pto.section.simt")
_BRANCHES = ("scf.if", "scf.index_switch", "scf.execute_region", "pto.fusion_region")


class Shape(Enum):
    PLAIN = auto()  # an op, or a sealed region
    DRAINED = auto()  # a call whose callee ends with a full barrier
    BARRIER = auto()
    SIGNAL = auto()  # a flag or lock of the function's own
    BRANCH = auto()  # runs one of its arms
    LOOP = auto()  # runs its only arm several times
    TANGLE = auto()  # control flow with no place for a pair of flags


@dataclass(eq=False, slots=True)
class Step:
    op: Op
    shape: Shape
    accesses: range = range(0)  # of a step with no arms, by their numbers in the outline
    arms: list[list["Step"]] = field(default_factory=list)
    may_skip: bool = False  # it may run none of its arms
    stride: int | None = None  # what a trip adds to a loop's counter
    signal: Signal | None = None
    flags: Set[Flag] = frozenset()  # of the function's own, which it may set or wait for
    # Places in program order. Flags are waited for at `start` and set at `end`; the places next
    # to those are for the flags that go round a loop.
    start: int = 0
    end: int = 0


class Outline:
    def __init__(
        self, function: Op, footprints: Footprints, calls: CallGraph, section: str | None
    ) -> None:
        """`section` names the sections that this core runs."""
        self.accesses: list[Access] = []  # in program order
        self.leaves: list[Step] = []  # the steps with no arms, but for barriers
        self._footprints = footprints
        self._calls = calls
        self._section = section
        self.own_flags = flags_within(function, footprints.regions.integers)
        self.signal_pipes: set[Pipe] = set()
        self.places = 0
        self.steps = self._steps(function.body)

    def _steps(self, block: Block) -> list[Step]:
        steps = []
        for op in ops_in(block):
            if op.name == self._section:
                steps += self._steps(op.body)
            elif not op.spec.is_pure and op.name not in SECTIONS:
                leaves, start = len(self.leaves), self.places
                self.places += 2
                step = self._step(op)
                if self.own_flags:
                    is_unknown = _has_call(op)  # a callee may have the other half of any flag
                    ranges = self._footprints.regions.integers
                    step.flags = self.own_flags if is_unknown else flags_within(op, ranges)
                orders = step.shape in (Shape.BARRIER, Shape.SIGNAL) or step.flags
                if orders or len(self.leaves) > leaves:
                    step.start, step.end = start, self.places + 1
                    self.places += 2
                    steps.append(step)
                else:
                    self.places = start
        return steps

    def _step(self, op: Op) -> Step:
        if op.name == "pto.barrier" and op.attr("pipe") in tuple(Pipe):
            return Step(op, Shape.BARRIER)
        if signal := signal_of(op):
            self.signal_pipes.add(signal.pipe)
            return Step(op, Shape.SIGNAL, signal=signal)
        if op.name == "scf.for":
            lower, upper, stride = map(self._footprints.regions.integers.range, op.operands[:3])
            shape = Shape.BRANCH if upper.high - lower.low <= stride.low else Shape.LOOP
            arms, may_skip = [self._steps(op.body)], lower.high >= upper.low
            return Step(op, shape, arms=arms, may_skip=may_skip, stride=stride.constant)
        if op.name == "scf.while" and not any(map(self._matters, ops_in(op.body))):
            return Step(op, Shape.LOOP, arms=[self._steps(op.regions[1].block)], may_skip=True)
        if op.name in _BRANCHES and all(len(region.blocks) <= 1 for region in op.regions):
            arms = [self._steps(block) for region in op.regions for block in region.blocks]
            return Step(op, Shape.BRANCH, arms=arms, may_skip=len(arms) < len(op.regions))
        first = len(self.accesses)
        self.accesses += self._footprints.within(op)
        step = Step(op, self._leaf_shape(op), range(first, len(self.accesses)))
        if step.accesses or _has_call(op):
            self.leaves.append(step)
        return step

    def _leaf_shape(self, op: Op) -> Shape:
        if (callee := self._calls.callee.get(op)) and _ends_drained(callee):
            return Shape.DRAINED
        return Shape.TANGLE if op.regions and op.name not in SEALED else Shape.PLAIN

    def _matters(self, op: Op) -> bool:
        return bool(self._footprints.within(op)) or _has_call(op)


def is_full_barrier(op: Any) -> bool:
    return op is not None and op.name == "pto.barrier" and op.attr("pipe") == Pipe.ALL


def _ends_drained(function: Op) -> bool:
    ends = map(terminator, function.regions[0].blocks)
    return all(is_full_barrier(end.prev_op) for end in ends if end.name == "func.return")


def _has_call(op: Op) -> bool:
    """A callee may use event ids, even if it touches nothing that its caller sees."""
    return op.name == "func.call" or bool(op.regions and op.nested("func.call"))
