"""Ops that keep a pipe far below its peak rate: on the scalar path, or in short bursts."""

from collections.abc import Iterator

from compiler.profiler.results import Price, StatementCost
from compiler.wording import in_bytes
from pto_ls.analysis.profile.advice import Advice, Saving
from pto_ls.analysis.profile.advice.bench import LEAST_SHARE, MOST_TRIALS, Bench


def advise(bench: Bench) -> Iterator[Advice]:
    costs = [c for c in bench.profile.statements.values() if c.pipe and bench.matters(c.critical)]
    costs.sort(key=lambda cost: -cost.critical)
    for cost in [cost for cost in costs if cost.is_scalar_path][:MOST_TRIALS]:
        if saving := _at_peak_rate(bench, cost):
            title = "Avoid the scalar path"
            reason = f"for this {cost.op.name}, pto-isa has the scalar unit go through the tile"
            saving = saving._replace(is_bound=True)  # what would take its place is not known
            yield Advice("scalar-path", cost.op.origin.span, title, reason, saving)
    least = bench.launch.arch.timing.least_burst_bytes
    for cost in [cost for cost in costs if cost.bytes < cost.bursts * least][:MOST_TRIALS]:
        if not cost.is_scalar_path and (saving := _at_peak_rate(bench, cost)):
            title = "Transfer longer rows"
            reason = (
                f"this {cost.op.name} moves {in_bytes(round(cost.bytes / cost.bursts))} in each "
                f"burst, and a burst takes as long as one of {in_bytes(least)}"
            )
            yield Advice("short-bursts", cost.op.origin.span, title, reason, saving)


def _at_peak_rate(bench: Bench, cost: StatementCost) -> Saving | None:
    def fastest(price: Price) -> Price:
        return price._replace(busy=min(price.least, price.busy))

    saving = bench.with_prices(cost.op.origin.span, fastest)
    is_guess = saving.is_guess or cost.is_guess
    return saving._replace(is_guess=is_guess) if saving.share >= LEAST_SHARE else None
