"""Arithmetic as the machine does it, where Python's differs."""

from compiler.rounding import ceil_div


def as_signed(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def as_unsigned(value: int, bits: int) -> int:
    return value % (1 << bits)


def truncated(a: int, b: int) -> int:
    """Division that rounds towards zero."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def trip_count(lower: int, upper: int, step: int) -> int:
    """How often a counted loop runs its body; 0 where its step is not positive."""
    return max(ceil_div(upper - lower, step), 0) if step > 0 else 0
