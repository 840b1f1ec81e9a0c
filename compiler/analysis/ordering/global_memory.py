"""Accesses of different cores to the same global memory, which only their signals order."""

from collections.abc import Iterable
from typing import NamedTuple

from compiler.analysis.launches import Core
from compiler.analysis.ordering.faults import Touch
from compiler.analysis.ordering.order import Stamp
from compiler.chip import CACHE_LINE_BYTES
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.interfaces.flow import WhileLoop
from compiler.dialect.interfaces.signals import Polls
from compiler.dialect.ir import Op


class GlobalAccess(NamedTuple):
    core: Core
    touch: Touch
    stamp: Stamp

    @property
    def op(self) -> Op:
        return self.touch.at.op

    @property
    def is_cached(self) -> bool:
        """Whether it is a store that waits in the core's cache, and leaves with its whole line."""
        return self.touch.writes and self.op.is_scalar_access

    def may_clash(self, other: "GlobalAccess") -> bool:
        """Whether it matters if the two touch the same byte."""
        if self.core == other.core or not (self.touch.writes or other.touch.writes):
            return False
        is_ordered = self.stamp.precedes(other.stamp) or other.stamp.precedes(self.stamp)
        return not is_ordered and not (self.op.is_atomic and other.op.is_atomic)


def cache_lines(start: int, end: int) -> range:
    """The bytes of the lines that these lie in. The runtime starts each buffer at a line."""
    return range(start - start % CACHE_LINE_BYTES, end + -end % CACHE_LINE_BYTES)


def may_poll(ops: Iterable[Op]) -> bool:
    """Whether cores may wait for each other by watching memory, which we do not follow."""
    return any(isinstance(op.spec.sync, Polls) or isinstance(op.spec.flow, WhileLoop) for op in ops)


class Clash(NamedTuple):
    first: GlobalAccess
    second: GlobalAccess
    place: str  # a byte that both touch, or in the line that both do
    shares_only_a_line: bool = False

    def finding(self) -> Diagnostic:
        # A reader is at fault for not waiting, and a scalar store for its line.
        other, blamed = sorted(
            (self.first, self.second),
            key=lambda each: each.is_cached if self.shares_only_a_line else not each.touch.writes,
        )
        is_between_blocks = other.core.block != blamed.core.block
        other_name = f"block {other.core.block}" if is_between_blocks else other.core.label
        verb, other_verb = ("writes" if each.touch.writes else "reads" for each in (blamed, other))
        when = blamed.touch.at.witness
        if self.shares_only_a_line:
            code = "shared-cache-line"
            message = (
                f"this writes back the whole {CACHE_LINE_BYTES}-byte line of {self.place}{when}, "
                f"and so undoes what {other_name} writes there; give each a line of its "
                "own, or store a tile"
            )
        elif is_between_blocks:
            code = "block-race"
            message = (
                f"this {verb} {self.place}{when}, and {other_name} {other_verb} it at the "
                "same time; give each block its own part, or put `pto.syncall` between the two"
            )
        else:
            code = "core-race"
            message = (
                f"this {verb} {self.place}{when} while {other_name} may still be "
                f"{'writing' if other.touch.writes else 'reading'} it; give each its own part, "
                f"or signal on {other.touch.pipe} after the one and wait before the other"
            )
        note = other.op, f"{other_name} {other_verb} here{other.touch.at.witness}"
        return blamed.op.finding(code, message, note, severity=Severity.WARNING)
