"""A function as one core sees it: a tree of steps, with only what matters to the pipes.

Accesses are numbered in program order, so that a set of them is the bits of an integer.
"""

from dataclasses import dataclass, field
from enum import Enum, auto

from xdsl.ir import Block

from compiler.analysis.footprints import Access, Footprints
from compiler.analysis.ranges import ir_ranges
from compiler.chip import Pipe
from compiler.dialect.ir import Op, ops_in

SECTIONS = ("pto.section.cube", "pto.section.vector")
# No flag may stand inside these.
SEALED = ("pto.vecscope", "pto.strict_vecscope", "pto.section.simt", "pto.fusion_region")
_BRANCHES = ("scf.if", "scf.index_switch", "scf.execute_region")


class Shape(Enum):
    PLAIN = auto()
    BARRIER = auto()
    BRANCH = auto()  # runs one of its arms
    LOOP = auto()  # runs its only arm several times
    TANGLE = auto()  # control flow with no place for a pair of flags


@dataclass(eq=False, slots=True)
class Step:
    op: Op
    shape: Shape
    accesses: range = range(0)  # with those of the steps inside
    arms: list[list["Step"]] = field(default_factory=list)
    may_skip: bool = False  # it may run none of its arms
    stride: int | None = None  # what a trip adds to a loop's counter
    # Places in program order. Flags are waited for at `start` and set at `end`; the places next
    # to those are for the flags that go round a loop.
    start: int = 0
    end: int = 0


class Outline:
    def __init__(self, function: Op, footprints: Footprints, section: str | None) -> None:
        """`section` names the sections that this core runs."""
        self.accesses: list[Access] = []
        self.plain_steps: list[Step] = []
        self._footprints = footprints
        self._section = section
        self._ranges = ir_ranges()
        self._place = 0
        self.steps = self._steps(function.body)

    def _steps(self, block: Block) -> list[Step]:
        steps = []
        for op in ops_in(block):
            if op.name == self._section:
                steps += self._steps(op.body)
            elif not op.spec.is_pure and op.name not in SECTIONS:
                first, start = len(self.accesses), self._place
                self._place += 2
                step = self._step(op)
                if step.shape is Shape.BARRIER or len(self.accesses) > first:
                    step.accesses = range(first, len(self.accesses))
                    step.start, step.end = start, self._place + 1
                    self._place += 2
                    steps.append(step)
                else:
                    self._place = start
        return steps

    def _step(self, op: Op) -> Step:
        if op.name == "pto.barrier" and op.attr("pipe") in tuple(Pipe):
            return Step(op, Shape.BARRIER)
        if op.name == "scf.for":
            lower, upper, stride = map(self._ranges.of, op.operands[:3])
            shape = Shape.BRANCH if upper.high - lower.low <= stride.low else Shape.LOOP
            arms, may_skip = [self._steps(op.body)], lower.high >= upper.low
            return Step(op, shape, arms=arms, may_skip=may_skip, stride=stride.constant)
        if op.name == "scf.while" and not any(map(self._footprints.within, ops_in(op.body))):
            return Step(op, Shape.LOOP, arms=[self._steps(op.regions[1].block)], may_skip=True)
        if op.name in _BRANCHES and all(len(region.blocks) <= 1 for region in op.regions):
            arms = [self._steps(block) for region in op.regions for block in region.blocks]
            return Step(op, Shape.BRANCH, arms=arms, may_skip=len(arms) < len(op.regions))
        step = Step(op, Shape.TANGLE if op.regions and op.name not in SEALED else Shape.PLAIN)
        if found := self._footprints.within(op):
            self.accesses += found
            self.plain_steps.append(step)
        return step
