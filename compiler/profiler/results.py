"""What the profiler finds. Times are in cycles, from the start of the block that was timed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from compiler.analysis.launches import Core
from compiler.chip import Arch, CoreKind, Pipe
from compiler.diagnostics import Span
from compiler.dialect.ir import Op


class Price(NamedTuple):
    """What one execution of an op costs."""

    pipe: Pipe
    busy: float  # for so long the pipe can start nothing else
    latency: float = 0  # after that, until its results are there
    least: float = 0  # `busy` at the pipe's peak rate, with full registers and long bursts
    bytes: int = 0  # that it transfers
    bursts: int = 0  # in which those come from or go to global memory
    is_guess: bool = False
    is_scalar_path: bool = False  # the library has the scalar unit go through elements or rows
    parts: Mapping[Op, float] | None = None  # of a vector scope: the share of each instruction

    @property
    def cycles(self) -> float:
        return self.busy + self.latency


class Lane(NamedTuple):
    """One pipe of one core."""

    core: Core
    pipe: Pipe

    @property
    def pipe_name(self) -> str:
        return self.pipe.name

    @property
    def core_name(self) -> str:
        core = self.core
        is_one_of_two = core.is_paired and core.kind is CoreKind.VECTOR
        return f"{core.kind} {core.subblock}" if is_one_of_two else str(core.kind)

    def __str__(self) -> str:
        return f"{self.core_name} {self.pipe_name}" if self.core.is_paired else self.pipe_name


@dataclass(eq=False, slots=True)
class TimedSpan:
    """One execution of an op on a pipe."""

    op: Op
    lane: Lane
    start: float
    price: Price
    weight: float  # the executions that it stands for: more than 1 in a loop that was shortened
    calls: Sequence[Op]  # that led to its function
    after: "TimedSpan | None"  # what kept it from starting sooner
    stall: "Stall | None" = None  # if its pipe stood idle meanwhile

    @property
    def end(self) -> float:
        """When the pipe is free again."""
        return self.start + self.price.busy

    @property
    def done(self) -> float:
        """When its results are there."""
        return self.start + self.price.busy + self.price.latency


@dataclass(eq=False, slots=True)
class Stall:
    """A pipe stands idle, though it has an op to run."""

    start: float
    delayed: TimedSpan
    awaited: TimedSpan
    wait: Op  # the flag, lock, barrier or queue op; or an op that holds up the scalar unit
    signal: Op | None  # that set the flag, released the lock, or signalled from the other core

    @property
    def end(self) -> float:
        return self.delayed.start

    @property
    def cycles(self) -> float:
        return self.end - self.start


@dataclass(eq=False)
class PipeUse:
    """All that one pipe does. The totals count the trips that were left out; the lists do not."""

    lane: Lane
    spans: Sequence[TimedSpan]
    stalls: Sequence[Stall]
    busy: float
    least: float
    bytes: int
    bursts: int


@dataclass(eq=False)
class StatementCost:
    """Of all executions of a statement, on the core that spends most on it.

    A statement with a region, or a call, counts all that runs inside it.
    """

    op: Op
    executions: float = 0  # 0 for one that only holds others, or only waits
    cycles: float = 0
    critical: float = 0  # the cycles that it adds to the critical path
    stalled: float = 0  # the cycles for which it keeps a pipe idle
    bytes: float = 0
    bursts: float = 0
    pipe: Pipe | None = None  # None for one that only holds others, or only waits
    is_guess: bool = False
    is_scalar_path: bool = False


class CriticalStep(NamedTuple):
    span: TimedSpan
    cycles: float  # until the next step starts, times the span's weight


class Caveat(NamedTuple):
    """Something that the estimate assumes or leaves out."""

    message: str
    op: Op | None = None


@dataclass(eq=False)
class Profile:
    arch: Arch
    blocks: int
    waves: int  # how often each core is given a block
    block_cycles: float
    timeline_cycles: float  # where the spans end: before `block_cycles` if loops were shortened
    pipes: Sequence[PipeUse]
    critical_path: Sequence[CriticalStep]  # in order of time
    statements: Mapping[Span, StatementCost]  # by their place in the text, in order
    caveats: Sequence[Caveat]
    is_extrapolated: bool

    @property
    def cycles(self) -> int:
        """Of the whole launch."""
        return round(self.block_cycles * self.waves)

    @property
    def seconds(self) -> float:
        return self.cycles / self.arch.timing.hertz

    @property
    def bottleneck(self) -> PipeUse | None:
        """The busiest pipe; None if the kernel gives no pipe any work."""
        return max(self.pipes, key=lambda use: use.busy, default=None)

    @property
    def roof(self) -> PipeUse | None:
        """The pipe that would take longest if each worked at its peak rate and never waited."""
        return max(self.pipes, key=lambda use: use.least, default=None)

    @property
    def roofline_cycles(self) -> int:
        return round(self.roof.least * self.waves) if self.roof else 0

    @cached_property
    def guessed_share(self) -> float:
        """The part of the critical path whose cost is a guess."""
        return self.share(sum(s.cycles for s in self.critical_path if s.span.price.is_guess))

    def share(self, cycles: float) -> float:
        """So many cycles as a part of the block's."""
        return cycles / self.block_cycles if self.block_cycles else 0

    def cost_of(self, op: Op) -> StatementCost | None:
        return self.statements.get(op.origin.span)
