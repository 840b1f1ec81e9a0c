"""What an op asks of the vector unit, for the profiler. An op declares one of these as its `cost`.

A transfer or a matrix product declares none: its cost follows from its operands and from the
chip's `Timing`. Any other op that declares none is timed by a guess, and marked as such.
"""

from dataclasses import dataclass
from enum import Enum, auto


class Walk(Enum):
    """How instructions that work in memory go through the largest tile of an op."""

    ELEMENTS = auto()  # one repeat for each 256 bytes, across rows where these follow each other
    ROWS = auto()  # the same, but a short row takes a repeat of its own
    ROW_BY_ROW = auto()  # one instruction for each row, which counts its elements
    ONE_PER_ROW = auto()
    ONE_PER_EIGHT_ROWS = auto()
    FOLDING_ROWS = auto()  # one instruction after another, until each row fits one repeat
    FOLDING_COLUMNS = auto()  # one instruction after another, until one row is left


@dataclass(frozen=True)
class Repeats:
    """An instruction that works in memory. An op may run several, each after the one before."""

    cycles: float  # for each repeat
    latency: int  # to start and to drain, which the next instruction hides unless it must wait
    walk: Walk = Walk.ELEMENTS
    is_guess: bool = False


class Unit(Enum):
    """A part of a vector unit that has registers. The parts work side by side."""

    ARITHMETIC = auto()
    SPECIAL = auto()  # exponentials, roots, division, and reductions across a register
    MASKS = auto()
    LOAD = auto()
    STORE = auto()
    NONE = auto()  # the op only renames a register


@dataclass(frozen=True)
class Issue:
    """An instruction on registers."""

    unit: Unit
    latency: int
    interval: int = 1  # the cycles for which it takes one of the unit's ports
    is_guess: bool = False


@dataclass(frozen=True)
class Fence:
    """The instructions on registers that follow it wait for all that came before."""


@dataclass(frozen=True)
class LibraryLoop:
    """The library's loop over registers, where that is much slower than the op's template."""

    cycles: float  # for each register of its largest tile
    nested_cycles: float | None = None  # the same where rows have gaps, if that differs
    row_cycles: float = 0  # for each such row


Cost = tuple[Repeats, ...] | Issue | Fence | LibraryLoop
