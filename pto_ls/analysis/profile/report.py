"""A profile with the lines of the text that it is about, and its JSON form."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from compiler.analysis.ordering.signals import keys_of
from compiler.diagnostics import Span, apply_edits
from compiler.dialect.interfaces.signals import Barrier, BufferLock, PipeFlag, QueueUse
from compiler.dialect.ir import Op
from compiler.pipeline.sync.reasons import Ordering
from compiler.profiler.results import PipeUse, Profile, Stall, StatementCost
from pto_ls.analysis.profile.advice import Advice
from pto_ls.analysis.text.lines import Lines


@dataclass
class SourceLineCost:
    """Of the statements whose `loc` names one line of the program that generated them."""

    file: str
    line: int
    cycles: float = 0
    critical: float = 0
    is_guess: bool = False


class Report:
    """An estimate of where the cycles of one launch go. `str()` gives it as the command does."""

    def __init__(
        self, profile: Profile, text: str, advise: Callable[[], list[Advice]] = list
    ) -> None:
        self.profile, self._lines, self._advise = profile, Lines(text), advise

    @cached_property
    def advice(self) -> list[Advice]:
        """This profiles several changed kernels, so it takes longer than the report did."""
        return self._advise()

    def without_advice(self) -> "Report":
        return Report(self.profile, self._lines.text)

    @property
    def cycles(self) -> int:
        return self.profile.cycles

    @property
    def seconds(self) -> float:
        return self.profile.seconds

    def line_of(self, op: Op) -> int:
        """From 1."""
        return self.line_at(op.origin.span)

    def line_at(self, span: Span) -> int:
        return bisect_right(self._lines.starts, span.start)

    @property
    def headline(self) -> str:
        """As in "about 21,600 cycles, bound by V, 98% busy"."""
        if not (use := self.profile.bottleneck):
            return "no pipe has work to do"
        busy = self.profile.share(use.busy)
        return f"about {roughly(self.cycles)} cycles, bound by {use.lane}, {busy:.0%} busy"

    @cached_property
    def own_costs(self) -> list[StatementCost]:
        """Of the statements that give a pipe work themselves, so that none is counted twice."""
        return [cost for cost in self.profile.statements.values() if cost.pipe]

    @cached_property
    def source_lines(self) -> list[SourceLineCost]:
        found: dict[tuple[str, int], SourceLineCost] = {}
        for cost in self.own_costs:
            if (place := cost.op.origin.source) and place.file is not None:
                key = place.file, place.line
                total = found.setdefault(key, SourceLineCost(*key))
                total.cycles += cost.cycles
                total.critical += cost.critical
                total.is_guess |= cost.is_guess
        return [found[key] for key in sorted(found)]

    def mention(self, op: Op) -> str:
        return f"{op.name} on line {self.line_of(op)}"

    def explain(self, stall: Stall) -> str:
        """Names the two accesses behind a stall, and what ties them together."""
        awaited, delayed, wait = stall.awaited, stall.delayed, stall.wait
        match wait.spec.sync:
            case PipeFlag() if len(keys := keys_of(wait)) == 1:
                cause = str(keys[0])
            case PipeFlag():
                cause = "a flag"
            case BufferLock():
                cause = "a lock"
            case Barrier():
                cause = "a barrier"
            case QueueUse():
                cause = "a queue"
            case None:
                cause = "the scalar unit or the library's own flags"
            case _:
                cause = "a signal between cores"
        return (
            f"{self.mention(delayed.op)} waits for {self.mention(awaited.op)} ({awaited.lane}), "
            f"through {cause} at line {self.line_of(wait)}{_hazard_behind(wait)}"
        )

    def as_json(self) -> dict[str, object]:
        profile, roof = self.profile, self.profile.roof
        return {
            "cycles": profile.cycles,
            "seconds": profile.seconds,
            "blocks": profile.blocks,
            "waves": profile.waves,
            "block_cycles": round(profile.block_cycles),
            "extrapolated": profile.is_extrapolated,
            "guessed_share": round(profile.guessed_share, 4),
            "roofline": roof and {"cycles": profile.roofline_cycles, "pipe": roof.lane.pipe},
            "pipes": list(map(self._pipe_record, profile.pipes)),
            "lines": list(map(self._statement_record, profile.statements.values())),
            "source_lines": [
                {
                    "file": each.file,
                    "line": each.line,
                    "cycles": round(each.cycles),
                    "critical": round(each.critical),
                    "guess": each.is_guess,
                }
                for each in self.source_lines
            ],
            "advice": list(map(self._advice_record, self.advice)),
            "caveats": [
                {"line": each.op and self.line_of(each.op), "message": each.message}
                for each in profile.caveats
            ],
        }

    def _advice_record(self, advice: Advice) -> dict[str, object]:
        return {
            "kind": advice.kind,
            "line": self.line_at(advice.span),
            "title": advice.title,
            "reason": advice.reason,
            "saving": advice.saving.cycles,
            "at_most": advice.saving.is_bound,
            "guess": advice.saving.is_guess,
            "has_fix": advice.fix is not None,
        }

    def following(self, advice: Advice) -> str:
        """The text with the advice taken. Only one that has a `fix` can be."""
        if not advice.fix:
            raise ValueError(f"advice of the kind `{advice.kind}` has no fix")
        return apply_edits(self._lines.text, advice.fix.edits)

    def _pipe_record(self, use: PipeUse) -> dict[str, object]:
        return {
            "core": use.lane.core_name,
            "pipe": use.lane.pipe,
            "busy": round(use.busy),
            "bytes": use.bytes,
            "bursts": use.bursts,
        }

    def _statement_record(self, cost: StatementCost) -> dict[str, object]:
        return {
            "line": self.line_of(cost.op),
            "op": cost.op.name,
            "cycles": round(cost.cycles),
            "critical": round(cost.critical),
            "stalled": round(cost.stalled),
            "executions": round(cost.executions),
            "bytes": round(cost.bytes),
            "bursts": round(cost.bursts),
            "guess": cost.is_guess,
            "scalar_path": cost.is_scalar_path,
        }

    def __str__(self) -> str:
        from pto_ls.analysis.profile.text import summary

        return summary(self)

    def trace(self) -> str:
        """The timeline as JSON that Perfetto opens."""
        from pto_ls.analysis.profile.perfetto import trace

        return trace(self)

    def picture(self, zoom: int = 1) -> str:
        """The timeline as SVG. `zoom` stretches the axis of time."""
        from pto_ls.analysis.profile.timeline import picture

        return picture(self, zoom)


def _hazard_behind(wait: Op) -> str:
    """Why the compiler inserted a flag or barrier; empty for one that was written by hand."""
    if not isinstance(order := wait.origin, Ordering):
        return ""
    values = (access.value for access in (order.earlier, order.later))
    names = dict.fromkeys(f"%{value.name_hint}" for value in values if value and value.name_hint)
    where = f" of {' and '.join(names)}" if names else ""
    return f", for a {order.hazard}{where}{' on an earlier trip' * order.is_carried}"


def roughly(number: float) -> str:
    """To three digits, which is more than an estimate can promise."""
    return f"{round(float(f'{number:.3g}')):,}"


def remarks(is_guess: bool, is_scalar_path: bool = False) -> str:
    """What must be said wherever a cost shows."""
    return ", ".join(["a guess"] * is_guess + ["scalar path"] * is_scalar_path)
