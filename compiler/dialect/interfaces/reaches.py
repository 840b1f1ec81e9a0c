"""Which bytes behind an operand an op touches, where that is not simply the operand's valid part.

An op lists these in `reaches`, by the operand's name. A pointer with no entry is touched somewhere
that no analysis knows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from compiler.dialect.fields import OpLike


@dataclass(frozen=True)
class Element:
    """The one element that the operand `offset` counts to."""

    offset: str


@dataclass(frozen=True)
class Window:
    """The rectangle of a tile that starts at two operands, and has the valid shape of `like`."""

    corner: tuple[str, str]
    like: str


class Bursts(NamedTuple):
    """`run` bytes from `offset` on, repeated `count` times at each `pitch`, innermost first."""

    offset: int
    run: int
    repeats: tuple[tuple[int, int], ...] = ()  # each is a count and a pitch


class OperandNumbers(Protocol):
    def __call__(self, name: str, position: int = 0, /) -> int | None:
        """The number that an operand holds, where that is known. See `MarksPrefix` for masks."""


BurstsOf = Callable[["OpLike", OperandNumbers], Bursts | None]


@dataclass(frozen=True)
class Computed:
    """Bytes that follow from the op's scalar operands. None where these do not tell."""

    bursts: BurstsOf
    alignment: int = 1  # of the first burst, in an on-chip memory
    fills_register: bool = False  # it loads every lane, of which only those that are used count
    is_complete: bool = True  # with all its operands known, the op touches nothing else
    payload: BurstsOf | None = None  # the part that gets data, where the rest is filled with junk


class MarksPrefix(NamedTuple):
    """For `facts`: the op makes a mask of leading lanes, which is known by their number.

    `results` gives that number, and any further results, from the op's operands.
    """

    results: Callable[["OpLike", Sequence[int]], Sequence[int] | None]


def repeated(run: int | None, *repeats: tuple[int | None, int | None], offset: int = 0) -> Bursts:
    """The bursts that are sure: an unknown length or count is 1, and an unknown pitch 0."""
    known = ((1 if count is None else count, pitch or 0) for count, pitch in repeats)
    return Bursts(offset, 1 if run is None else run, tuple(known))


def times(number: int | None, factor: int) -> int | None:
    return None if number is None else number * factor


def first_byte(alignment: int) -> Computed:
    """For an instruction whose sizes are packed into words, or stand in control registers."""
    return Computed(lambda *_: Bursts(0, 1), alignment, is_complete=False)


Reach = Element | Window | Computed
ANYWHERE = Computed(lambda *_: None)
