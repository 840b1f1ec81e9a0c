"""Adds the spans of a schedule up: by pipe, along the critical path, and by statement."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from compiler.analysis.launches import Core
from compiler.diagnostics import Span
from compiler.dialect.ir import Op
from compiler.profiler.results import CriticalStep, Lane, PipeUse, StatementCost, TimedSpan


def pipe_use(lane: Lane, spans: Sequence[TimedSpan]) -> PipeUse:
    return PipeUse(
        lane,
        spans,
        stalls=[span.stall for span in spans if span.stall],
        busy=sum(span.price.busy * span.weight for span in spans),
        least=sum(span.price.least * span.weight for span in spans),
        bytes=round(sum(span.price.bytes * span.weight for span in spans)),
        bursts=round(sum(span.price.bursts * span.weight for span in spans)),
    )


def critical_path(spans: Iterable[TimedSpan]) -> list[CriticalStep]:
    """The chain of spans, each held up by the one before, that ends last.

    In a shortened loop the path crosses the sampled trips once, so their weights extrapolate it.
    """
    span = max(spans, key=lambda each: each.done, default=None)
    path, until = [], span.done if span else 0
    while span:
        path.append(CriticalStep(span, (until - span.start) * span.weight))
        until, span = span.start, span.after
    return path[::-1]


def statement_costs(
    pipes: Sequence[PipeUse], path: Sequence[CriticalStep], untimed: Iterable[Op]
) -> dict[Span, StatementCost]:
    by_core: dict[Core, dict[Span, StatementCost]] = defaultdict(dict)
    for use in pipes:
        for (op, calls), own in _own_costs(use.spans).items():
            for cost in _costs_around(op, calls, by_core[use.lane.core]):
                _add(cost, own, is_own=cost.op.origin.span == op.origin.span)
    found: dict[Span, StatementCost] = {}
    for costs in by_core.values():
        for place, cost in costs.items():
            found[place] = max(found.get(place, cost), cost, key=lambda c: (c.cycles, c.stalled))
    critical: dict[tuple[Op, Sequence[Op]], float] = defaultdict(float)
    for span, cycles in path:
        for op, share in _parts(span):
            critical[op, span.calls] += cycles * share
    for (op, calls), cycles in critical.items():
        for cost in _costs_around(op, calls, found):
            cost.critical += cycles
    for op in untimed:
        for cost in _costs_around(op, (), found):
            cost.is_guess = True
    return dict(sorted(found.items(), key=lambda entry: (entry[0].start, -entry[0].end)))


def _parts(span: TimedSpan) -> Iterable[tuple[Op, float]]:
    return span.price.parts.items() if span.price.parts else [(span.op, 1)]


def _own_costs(spans: Iterable[TimedSpan]) -> dict[tuple[Op, Sequence[Op]], StatementCost]:
    """Of each op on one pipe, by the calls that led to it."""
    found: dict[tuple[Op, Sequence[Op]], StatementCost] = {}

    def cost_of(op: Op, calls: Sequence[Op]) -> StatementCost:
        return found.get((op, calls)) or found.setdefault((op, calls), StatementCost(op))

    for span in spans:
        price, weight = span.price, span.weight
        for op, share in _parts(span):
            cost = cost_of(op, span.calls)
            cost.pipe = price.pipe
            cost.executions += weight
            cost.cycles += price.cycles * weight * share
            cost.bytes += price.bytes * weight
            cost.bursts += price.bursts * weight
            cost.is_guess |= price.is_guess
            cost.is_scalar_path |= price.is_scalar_path
        if span.stall:
            cost_of(span.stall.wait, span.calls).stalled += span.stall.cycles * weight
    return found


def _costs_around(
    op: Op, calls: Sequence[Op], costs: dict[Span, StatementCost]
) -> list[StatementCost]:
    """The entries of the op's statement and of all that enclose or call it, each of them once."""
    ops = (outer for inner in (op, *calls) for outer in (inner, *inner.ancestors()))
    by_place = {each.origin.span: each for each in ops if not each.spec.is_module}
    for place, each in by_place.items():
        cost = costs.setdefault(place, StatementCost(each))
        if each.regions:  # a flag that the compiler put beside it has the same place
            cost.op = each
    return [costs[place] for place in by_place]


def _add(total: StatementCost, part: StatementCost, is_own: bool) -> None:
    total.cycles += part.cycles
    total.stalled += part.stalled
    total.bytes += part.bytes
    total.bursts += part.bursts
    total.is_guess |= part.is_guess
    if is_own and part.pipe:
        total.op, total.pipe = part.op, part.pipe
        total.executions = max(total.executions, part.executions)
        total.is_scalar_path |= part.is_scalar_path
