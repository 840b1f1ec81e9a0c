"""A profile as the editor shows it beside the text: in code lenses, inlay hints and hovers."""

from collections.abc import Iterator

from compiler.diagnostics import Span
from compiler.profiler.results import StatementCost
from compiler.wording import counted
from pto_ls.analysis.profile.advice import Advice
from pto_ls.analysis.profile.report import Report, SourceLineCost, remarks, roughly
from pto_ls.analysis.text.markdown import code, facts, plain
from pto_ls.analysis.views.insights import CostLens, CostShare, Fact, Insight


def annotations(report: Report, function: Span, launch: str) -> Iterator[Insight[Fact]]:
    """`launch` names the arguments that were chosen."""
    guessed = round(report.profile.guessed_share, 2)
    summary = _joined(report.headline, f"{guessed:.0%} guessed" if guessed else "", launch)
    yield Insight(function, CostLens(summary))
    totals = {(each.file, each.line): each for each in report.source_lines}
    for place, cost in report.profile.statements.items():
        source = cost.op.origin.source
        total = totals.get((source.file or "", source.line)) if source and cost.pipe else None
        yield Insight(place, CostShare(_label(report, cost), _description(report, cost, total)))


def advice_lens(advice: Advice) -> Insight[Fact]:
    return Insight(advice.span, CostLens(f"{advice.title}: {advice.saving}"))


def advice_hover(advice: Advice) -> Insight[Fact]:
    reason = plain(f"{advice.title}: {advice.reason.replace('`', '')}")
    return Insight(advice.span, CostShare("", facts([("Advice", reason)])))


def source_line_total(report: Report, total: SourceLineCost) -> str:
    critical = f"{report.profile.share(total.critical):.0%} of the critical path"
    return _joined(f"about {roughly(total.cycles)} cycles", critical, remarks(total.is_guess))


def _label(report: Report, cost: StatementCost) -> str:
    share = round(report.profile.share(cost.critical), 2)
    is_shown = share and not cost.op.spec.is_isolated
    return _joined(f"{share:.0%}", remarks(cost.is_guess, cost.is_scalar_path)) if is_shown else ""


def _description(report: Report, cost: StatementCost, total: SourceLineCost | None) -> str:
    rows = []
    if cost.cycles:
        runs = (
            f" on {cost.pipe.name}, in {counted(round(cost.executions), 'run')}"
            if cost.pipe
            else ""
        )
        marks = remarks(cost.is_guess, cost.is_scalar_path)
        rows.append(("Cost", _joined(f"about {roughly(cost.cycles)} cycles{runs}", marks)))
        rows.append(("Critical path", f"{report.profile.share(cost.critical):.0%} of it"))
    if cost.pipe and cost.bytes:
        bursts = counted(round(cost.bursts), "burst") if cost.bursts else ""
        rows.append(("Moves", _joined(f"{cost.bytes:,.0f} bytes", bursts)))
    if cost.stalled and not cost.op.regions:
        guess = remarks(bool(round(report.profile.guessed_share, 2)))
        rows.append(("Waits", _joined(f"about {roughly(cost.stalled)} cycles", guess)))
    if total:
        place = code(f"{total.file}:{total.line}")
        rows.append(("Source line", f"{place} takes {plain(source_line_total(report, total))}"))
    return facts(rows)


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))
