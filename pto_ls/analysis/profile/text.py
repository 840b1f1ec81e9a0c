"""A profile, and the change from one profile to another, as text for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from compiler.profiler.results import PipeUse
from compiler.wording import counted
from pto_ls.analysis.profile.report import Report, remarks, roughly

_ROWS_SHOWN, _STALLS_SHOWN = 10, 3
_ESTIMATE = "These are estimates from a model, not measurements."
Row = Sequence[str]


def summary(report: Report) -> str:
    parts = (_totals, _pipes, _critical_path, _stalls, _source_lines, _advice, _caveats)
    return "\n\n".join(filter(None, ("\n".join(part(report)) for part in parts)))


def change(before: Report, after: Report) -> str:
    """Lines move from one file to the other, so costs are compared by pipe and by kind of op."""
    ratio = f" ({after.cycles / before.cycles - 1:+.1%})" if before.cycles else ""
    head = [
        f"before: {before.headline}",
        f"after:  {after.headline}",
        f"change: {after.cycles - before.cycles:+,} cycles{ratio}",
    ]
    guessed = {c.op.name for report in (before, after) for c in report.own_costs if c.is_guess}
    pipes = _changes("pipe, busy", _busy_by_pipe(before), _busy_by_pipe(after), set())
    ops = _changes("op, on the critical path", _by_op(before), _by_op(after), guessed)
    said = [
        f"{which}: {note}"
        for which, report in (("before", before), ("after", after))
        for note in notes(report)
    ]
    return "\n\n".join("\n".join(part) for part in (head, pipes, ops, [*said, _ESTIMATE]) if part)


def _busy_by_pipe(report: Report) -> dict[str, int]:
    return {str(use.lane): round(use.busy) for use in report.profile.pipes}


def _by_op(report: Report) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for cost in report.own_costs:
        totals[cost.op.name] += round(cost.critical)
    return +totals


def _changes(
    title: str, before: dict[str, int], after: dict[str, int], guessed: set[str]
) -> list[str]:
    pairs = {name: (before.get(name, 0), after.get(name, 0)) for name in before | after}
    largest = sorted(pairs.items(), key=lambda entry: -abs(entry[1][1] - entry[1][0]))
    rows = [
        (name, f"{old:,}", f"{new:,}", f"{new - old:+,}", remarks(name in guessed))
        for name, (old, new) in largest[:_ROWS_SHOWN]
    ]
    return _table((title, "before", "after", "change", ""), rows)


def _totals(report: Report) -> Iterator[str]:
    profile = report.profile
    yield report.headline
    if not profile.roof:
        return
    launch = counted(profile.blocks, "block")
    if profile.waves > 1:
        launch += f" in {profile.waves:,} waves; the figures below are those of one block"
    clock = f"{profile.arch.timing.hertz / 1e9:g} GHz"
    yield f"time      {report.seconds * 1e6:,.2f} us on {profile.arch.label} at {clock}, {launch}"
    if least := profile.roofline_cycles:
        yield (
            f"roofline  {roughly(least)} cycles with {profile.roof.lane} at its peak rate; "
            f"this takes {profile.cycles / least:.2f} times as long"
        )


def _pipes(report: Report) -> list[str]:
    def row(use: PipeUse) -> Row:
        moved = f"{use.bytes:,}" if use.bytes else "", f"{use.bursts:,}" if use.bursts else ""
        guess = "with guesses" if any(span.price.is_guess for span in use.spans) else ""
        share = report.profile.share(use.busy)
        return str(use.lane), f"{share:.0%}", f"{use.busy:,.0f}", *moved, guess

    heads = "pipe", "busy", "cycles", "bytes", "bursts", ""
    return _table(heads, list(map(row, report.profile.pipes)))


def _critical_path(report: Report) -> list[str]:
    costs = sorted((c for c in report.own_costs if c.critical), key=lambda c: -c.critical)
    rows = [
        (
            f"line {report.line_of(cost.op)}: {cost.op.name}",
            f"{report.profile.share(cost.critical):.0%}",
            f"{cost.critical:,.0f}",
            f"{cost.executions:,.0f}",
            remarks(cost.is_guess, cost.is_scalar_path),
        )
        for cost in costs[:_ROWS_SHOWN]
    ]
    if rest := costs[_ROWS_SHOWN:]:
        cycles = sum(cost.critical for cost in rest)
        share = f"{report.profile.share(cycles):.0%}"
        rows.append((f"{len(rest)} more", share, f"{cycles:,.0f}", "", ""))
    return _table(("critical path", "share", "cycles", "runs", ""), rows)


def _stalls(report: Report) -> Iterator[str]:
    """Only the waits of the busiest pipe are sure to cost time."""
    if not (use := report.profile.bottleneck) or not use.stalls:
        return
    totals: Counter[str] = Counter()
    for stall in use.stalls:
        totals[report.explain(stall)] += round(stall.cycles * stall.delayed.weight)
    yield f"why {use.lane} stands idle"
    for reason, cycles in totals.most_common(_STALLS_SHOWN):
        yield f"  {counted(cycles, 'cycle')}: {reason}"


def _source_lines(report: Report) -> list[str]:
    largest = sorted(report.source_lines, key=lambda each: (-each.critical, -each.cycles))
    rows = [
        (f"{e.file}:{e.line}", f"{e.critical:,.0f}", f"{e.cycles:,.0f}", remarks(e.is_guess))
        for e in largest[:_ROWS_SHOWN]
    ]
    return _table(("source line", "critical", "cycles", ""), rows)


def _advice(report: Report) -> Iterator[str]:
    if report.advice:
        yield "advice"
    for advice in report.advice:
        yield f"  line {report.line_at(advice.span)}: {advice.title}: {advice.saving}"
        yield f"    {advice.reason}"


def _caveats(report: Report) -> list[str]:
    return [*notes(report), _ESTIMATE]


def notes(report: Report) -> Iterator[str]:
    profile = report.profile
    for message, op in profile.caveats:
        yield f"note: line {report.line_of(op)}: {message}" if op else f"note: {message}"
    if profile.is_extrapolated:
        yield "note: long loops are extrapolated from some of their trips"
    if round(profile.guessed_share, 2):
        yield f"note: {profile.guessed_share:.0%} of the critical path rests on guessed costs"


def _table(heads: Row, rows: Sequence[Row]) -> list[str]:
    """The first and last columns hold words, and the others numbers."""
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    return [
        "  ".join([first.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), last]).rstrip()
        for first, *numbers, last in ([heads, *rows] if rows else [])
    ]
