"""The identities by which an arithmetic op is simplified. It lists its `Laws` among its `facts`."""

from collections.abc import Callable
from dataclasses import dataclass

from compiler.dialect.interfaces.integers import IntegerSemantics


@dataclass(frozen=True)
class Laws:
    """In these, `x` and `y` are any operands, and `a` and `b` are constants."""

    commutes: bool = False
    regroups: bool = False  # (x op a) op b is x op (a op b)
    neutral: int | None = None  # x op neutral is x
    absorbing: tuple[int, int] | None = None  # x op the first is the second
    is_idempotent: bool = False  # x op x is x
    cancels: bool = False  # x op x is the same for every x
    undoes: IntegerSemantics | None = None  # (x that y) op y is x
    divides: bool = False  # it may trap where its right operand is 0 or -1
    # For an op with a float result: that result from finite constants, or None if there is none.
    fold_float: Callable[..., float | None] | None = None
