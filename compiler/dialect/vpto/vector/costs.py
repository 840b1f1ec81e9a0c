"""The costs that instructions on registers share, as VfSimulator publishes them for A5."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from compiler.dialect.interfaces.costs import Issue, Unit

if TYPE_CHECKING:
    from compiler.dialect.fields import OpLike

UNPUBLISHED = Issue(Unit.ARITHMETIC, 8, is_guess=True)
ABSOLUTE = Issue(Unit.ARITHMETIC, 5)
SIMPLE = Issue(Unit.ARITHMETIC, 6)  # bit operations, comparisons, selections and fills
ADD = Issue(Unit.ARITHMETIC, 7)
MULTIPLY = Issue(Unit.ARITHMETIC, 8)
CONVERT = Issue(Unit.ARITHMETIC, 7)
REDUCE_BLOCKS = Issue(Unit.ARITHMETIC, 13)
# Only one of the two ports reduces a whole register.
SEARCH = Issue(Unit.SPECIAL, 16, interval=2)
SUM = Issue(Unit.SPECIAL, 22, interval=2)
MASK_LOGIC = Issue(Unit.MASKS, 4)
RENAME = Issue(Unit.NONE, 0)
LOAD_REGISTER = Issue(Unit.LOAD, 9)
STORE_REGISTER = Issue(Unit.STORE, 9)
GATHER_LANES = Issue(Unit.LOAD, 30, interval=16, is_guess=True)
SCATTER_LANES = Issue(Unit.STORE, 30, interval=16, is_guess=True)


def special(latency: int) -> Callable[["OpLike"], Issue]:
    """For lanes of 32 bits. Twice as many lanes of 16 bits go through in two passes."""
    wide, narrow = Issue(Unit.SPECIAL, latency, 4), Issue(Unit.SPECIAL, latency + 5, 8)
    return lambda op: wide if op.element("result").bytes >= 4 else narrow
