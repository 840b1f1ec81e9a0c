"""The flags and buffer locks that a function has of its own, which the planner builds on.

Only a wait whose signal stands earlier in the same block, or in that block's last iteration,
counts. Anything else is left as it is, and what it was meant to order is ordered again.
"""

from collections.abc import Hashable
from typing import NamedTuple

from compiler.analysis.integers import Integers
from compiler.analysis.ordering.signals import is_first_half, is_half, keys_of
from compiler.chip import Flag, Pipe
from compiler.dialect.ir import Op, Value, constant_of


class Signal(NamedTuple):
    """One half of a pair: a pipe sends, or receives, under a key."""

    key: Hashable  # a `Flag`, or the id of a lock: a number, or the value that holds it
    pipe: Pipe
    sends: bool


def signal_of(op: Op) -> Signal | None:
    """The signal that an op sends or receives; None if it has none, or its id is not known."""
    if not is_half(op) or op.attr("mode"):
        return None
    number = constant_of(op.operands[0]) if op.operands else None
    keys, is_up = keys_of(op, number), is_first_half(op)
    if not keys:
        return None
    if isinstance(key := keys[0], Flag):
        return Signal(key, key.source if is_up else key.target, is_up) if len(keys) == 1 else None
    return Signal(key.buffer if len(keys) == 1 else op.operands[0], key.pipe, not is_up)


def flags_within(op: Op, integers: Integers[Value]) -> set[Flag]:
    """Every flag that the op, or one inside it, may set or wait for."""
    found: set[Flag] = set()
    for inner in (op, *op.nested()) if op.regions else (op,):
        if is_half(inner):
            flags = [key for key in keys_of(inner) if isinstance(key, Flag)]
            if inner.operands:
                low, high = integers.range(inner.operands[0])
                flags = [flag for flag in flags if low <= flag.event <= high]
            found.update(flags)
    return found
