"""A loop loads the same bytes of global memory on every trip."""

from collections.abc import Hashable, Iterator
from functools import cache, partial
from itertools import islice, takewhile

from compiler.analysis.footprints import Access, Footprints
from compiler.analysis.launches import given_parameters
from compiler.analysis.value_flow import enclosing_loops
from compiler.chip import Pipe, Space
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.signals import Barrier, Half, Polls
from compiler.dialect.ir import Op, Value, constant_of, function_around, owner, producer
from compiler.profiler.results import Price, StatementCost
from pto_ls.analysis.profile.advice import Advice
from pto_ls.analysis.profile.advice.bench import LEAST_SHARE, MOST_TRIALS, Bench


def advise(bench: Bench) -> Iterator[Advice]:
    @cache
    def footprints(function: Op) -> Footprints:
        return Footprints(function, bench.launch.arch, bench.context.calls, {})

    def is_read_only(load: Op, function: Op) -> bool:
        """Whether no core of the launch writes to the argument that a load reads."""
        read = _arguments(footprints(function).within(load), function, writes=False)
        written = (
            _arguments(footprints(part).within(part), part, writes=True) for part in bench.parts
        )
        return None not in read and not any(each & {None, *read} for each in written)

    loads = [
        cost
        for cost in bench.profile.statements.values()
        if cost.pipe is Pipe.MTE2 and cost.executions > 1 and bench.matters(cost.critical)
    ]
    loads.sort(key=lambda cost: -cost.critical)
    repeated = (
        (cost, function, loops)
        for cost in loads
        if (function := function_around(cost.op))
        and (loops := _repeating(cost.op, footprints(function), is_read_only(cost.op, function)))
    )
    for cost, function, loops in islice(repeated, MOST_TRIALS):
        load, trips = cost.op, _trips(cost, loops)
        saving = bench.with_prices(load.origin.span, partial(_spread, trips))
        if saving.share >= LEAST_SHARE:
            title = "Load this once, before the loop"
            reason = f"every trip of the loop on line {bench.line_of(loops[-1])} loads these bytes"
            if _is_overwritten(load, loops[-1], footprints(function)):
                reason += "; keep them in a tile that the loop does not overwrite"
            saving = saving._replace(is_bound=trips is None)
            yield Advice("repeated-load", load.origin.span, title, reason, saving)


def _arguments(accesses: list[Access], function: Op, writes: bool) -> set[int | None]:
    """The positions of those that are read, or written; None stands for any of them."""
    positions: dict[Hashable, int] = {p: at for at, p in enumerate(given_parameters(function))}
    own = (access for access in accesses if access.writes == writes and not access.is_release)
    return {positions.get(r.root) for access in own for r in access.regions if r.space is Space.GM}


def _repeating(load: Op, footprints: Footprints, is_read_only: bool) -> list[Op]:
    """The loops right around a load, from the innermost, in which it always reads the same."""
    sources = [region for a in footprints.within(load) if not a.writes for region in a.regions]
    if load.spec.sync or not sources or any(region.space is not Space.GM for region in sources):
        return []

    def repeats(loop: Op) -> bool:
        if not isinstance(loop.spec.flow, CountedLoop) or not _is_invariant(load, loop):
            return False
        if is_read_only and not any(isinstance(op.spec.sync, Polls) for op in loop.nested()):
            return True
        # After a signal from another core, the same bytes may hold new data.
        if any(not isinstance(op.spec.sync, Half | Barrier | None) for op in loop.nested()):
            return False
        written = (region for a in footprints.within(loop) if a.writes for region in a.regions)
        return not any(region.overlaps(source) for region in written for source in sources)

    return list(takewhile(repeats, load.ancestors()))


def _is_invariant(op: Op, loop: Op) -> bool:
    waiting: list[Value] = list(op.operands)
    seen = set(waiting)
    while waiting:
        if loop.is_ancestor(owner(value := waiting.pop())):
            maker = producer(value)
            if not maker or maker.regions or not (maker.spec.is_pure or maker.spec.allocates_tile):
                return False
            waiting += set(maker.operands) - seen
            seen.update(maker.operands)
    return True


def _is_overwritten(load: Op, loop: Op, footprints: Footprints) -> bool:
    own = [region for a in footprints.within(load) if a.writes for region in a.regions]
    others = (a for a in footprints.within(loop) if a.writes and a.op is not load)
    return any(region.overlaps(mine) for a in others for region in a.regions for mine in own)


def _trips(cost: StatementCost, loops: list[Op]) -> float | None:
    """How many executions one load before the loops would replace; None if that is not known."""
    if not any(enclosing_loops(loops[-1])):
        return cost.executions
    trips = 1
    for loop in loops:
        lower, upper, step = map(constant_of, CountedLoop.bounds(loop))
        if lower is None or upper is None or not step:
            return None
        trips *= len(range(lower, upper, step))
    return trips


def _spread(trips: float | None, price: Price) -> Price:
    """Each trip pays its share of the one load that is left."""
    share = 1 / trips if trips else 0
    return price._replace(busy=price.busy * share, latency=price.latency * share)
