"""Changes that would make a kernel faster. Each saving is found by profiling the changed kernel.

Each kind is a module with a function `advise(bench)`. `bench.py` tries the changes out.
"""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from compiler.diagnostics import Fix, Span
from compiler.wording import counted

if TYPE_CHECKING:
    from pto_ls.analysis.profile.advice.bench import Bench

_KINDS = "shared_address", "double_buffering", "needless_sync", "repeated_load", "slow_ops"


class Saving(NamedTuple):
    cycles: int
    share: float  # of the launch as it is now
    is_guess: bool  # it rests on guessed costs
    is_bound: bool = False  # no change can save more, and a real one may save less

    def __str__(self) -> str:
        from pto_ls.analysis.profile.report import roughly

        if self.cycles <= 0:
            return "saves no time in this launch"
        cycles = f"{roughly(self.cycles)} cycles" if self.cycles > 1 else counted(1, "cycle")
        guess = ", a guess" * self.is_guess
        return f"saves {'at most' if self.is_bound else 'about'} {cycles} ({self.share:.0%}{guess})"


class Advice(NamedTuple):
    kind: str
    span: Span  # of the statement, up to its first region
    title: str  # what to do
    reason: str
    saving: Saving
    fix: Fix | None = None


def advice_from(bench: "Bench") -> list[Advice]:
    """The largest saving first. Each is that of one change alone, so they do not add up."""
    kinds = (import_module(f"{__name__}.{kind}") for kind in _KINDS)
    found: list[Advice] = [advice for kind in kinds for advice in kind.advise(bench)]
    return sorted(found, key=lambda advice: (-advice.saving.cycles, advice.span))
