"""How control and values pass through an op, after MLIR's `RegionBranchOpInterface`.

An op with regions declares one of the classes below as its `flow`. So does an op that picks one of
its operands, or that jumps. A region with no declared flow may run any number of times, and nothing
is known of the values that it gives.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, cast

from compiler.chip import CoreKind

if TYPE_CHECKING:
    from xdsl.ir import Block, Region

    from compiler.dialect.ir import Op, Value


class Edge(NamedTuple):
    """Each of `targets` may take the value of the matching one of `sources`."""

    sources: Sequence["Value"]
    targets: Sequence["Value"]


class Flow:
    repeats: ClassVar[bool] = False  # a region may run more than once

    def edges(self, op: "Op") -> Iterator[Edge]:
        """By default, what any of its regions yields becomes the op's results."""
        for region in op.regions:
            for block in region.blocks:
                if (end := block.last_op) and not end.successors and op.results:
                    yield Edge(end.operands, op.results)


def yielded(block: "Block") -> Sequence["Value"]:
    """The operands of a block's terminator."""
    assert block.last_op
    return cast("Op", block.last_op).operands


def _arguments(block: "Block") -> Sequence["Value"]:
    return cast("Sequence[Value]", block.args)


@dataclass(frozen=True)
class Once(Flow):
    """The body runs once. The op's operands become its arguments."""

    core: CoreKind | None = None  # only cores of this kind run it
    is_sealed: bool = False  # the vector unit runs it as one piece, so no flag may stand inside

    def edges(self, op: "Op") -> Iterator[Edge]:
        if op.operands:
            yield Edge(op.operands, op.body.args)
        yield from super().edges(op)


class InThreads(Flow):
    """The body runs once in each SIMT thread, as one piece of work of the vector unit."""


class Branch(Flow):
    """The first operand selects the one region that runs. A region with no block does nothing."""

    def taken(self, op: "Op", selector: int) -> "Region":
        raise NotImplementedError


class IfElse(Branch):
    def taken(self, op: "Op", selector: int) -> "Region":
        return op.regions[0 if selector else 1]


@dataclass(frozen=True)
class Switch(Branch):
    """The default region comes first, and then one for each case."""

    cases: str  # the attribute that lists them

    def taken(self, op: "Op", selector: int) -> "Region":
        cases = op.attr(self.cases)
        return op.regions[cases.index(selector) + 1 if selector in cases else 0]


class CountedLoop(Flow):
    """The operands are the bounds, the step, and what is carried; the counter comes first."""

    repeats = True

    @staticmethod
    def bounds(op: "Op") -> Sequence["Value"]:
        """The lower bound, the upper bound and the step."""
        return [op["lower"], op["upper"], op["step"]]

    @staticmethod
    def counter(op: "Op") -> "Value":
        return op.body.args[0]

    @staticmethod
    def inits(op: "Op") -> Sequence["Value"]:
        return op.all("inits")

    @staticmethod
    def carried(op: "Op") -> Sequence["Value"]:
        return op.body.args[1:]

    def edges(self, op: "Op") -> Iterator[Edge]:
        for sources in (self.inits(op), yielded(op.body)):
            yield Edge(sources, self.carried(op))
            yield Edge(sources, op.results)


class WhileLoop(Flow):
    """The first region yields a condition, and values for the second region or for the results."""

    repeats = True

    def edges(self, op: "Op") -> Iterator[Edge]:
        test, body = (region.block for region in op.regions)
        _, *passed = yielded(test)
        yield Edge(op.operands, _arguments(test))
        yield Edge(yielded(body), _arguments(test))
        yield Edge(passed, _arguments(body))
        yield Edge(passed, op.results)


class Select(Flow):
    """The result is the second operand if the first is true, and else the third."""

    def edges(self, op: "Op") -> Iterator[Edge]:
        for choice in op.operands[1:]:
            yield Edge([choice], op.results)


@dataclass(frozen=True)
class Jump(Flow):
    """A terminator that goes to one of its successors, with a share of its operands for each.

    With several successors, the first operand selects: as a condition, or by `cases`, where the
    default comes first.
    """

    cases: str | None = None  # the attribute that lists them

    def target(self, op: "Op", selector: int) -> int:
        """The index of the successor."""
        if self.cases is None:
            return 0 if selector or len(op.successors) == 1 else 1
        cases = op.attr(self.cases) or ()
        return cases.index(selector) + 1 if selector in cases else 0

    def edges(self, op: "Op") -> Iterator[Edge]:
        """There is one edge for each successor, in their order."""
        start = len(op.operands) - sum(len(block.args) for block in op.successors)
        for block in op.successors:
            yield Edge(op.operands[start : start + len(block.args)], _arguments(block))
            start += len(block.args)


class Call(Flow):
    """The function that the attribute `callee` names runs once, on the op's operands."""
