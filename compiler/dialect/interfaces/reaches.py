"""Which bytes behind an operand an op touches, where that is not simply the operand's valid part.

An op lists these in `reaches`, by the operand's name. A pointer with no entry is touched somewhere
that no analysis knows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from compiler.dialect.fields import Fields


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


# Gives the number that an operand holds, by name and position; None where it is not known.
OperandNumbers = Callable[..., int | None]


@dataclass(frozen=True)
class Computed:
    """Bytes that follow from the op's scalar operands. None where these do not tell."""

    bursts: Callable[["Fields[Any]", OperandNumbers], Bursts | None]


Reach = Element | Window | Computed
ANYWHERE = Computed(lambda *_: None)
