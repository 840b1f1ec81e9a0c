"""The pipes of a loop take turns, because each trip needs the tiles of the one before."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from compiler.diagnostics import Fix, Span
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.frontend.tree import Node
from compiler.wording import one_of
from pto_ls.analysis.profile.advice import Advice
from pto_ls.analysis.profile.advice.bench import MOST_TRIALS, Bench, weighted_cycles
from pto_ls.analysis.refactorings import RefactoringError
from pto_ls.analysis.refactorings.double_buffer import double_buffer, handed_between_pipes

_MOST_NAMED = 4


def advise(bench: Bench) -> Iterator[Advice]:
    use = bench.profile.bottleneck
    if not use or not bench.matters(bench.profile.block_cycles - use.busy):
        return
    stalled: dict[Node, float] = defaultdict(float)
    for stall in bench.stalls:
        for outer in stall.delayed.op.ancestors():
            is_loop = isinstance(outer.spec.flow, CountedLoop)
            if is_loop and outer.is_ancestor(stall.awaited.op) and (node := bench.node_of(outer)):
                stalled[node] += weighted_cycles(stall)
    for loop in sorted(stalled, key=lambda node: -stalled[node])[:MOST_TRIALS]:
        if bench.matters(stalled[loop]):
            # Where there is no room to double all tiles, there may be for those that are loaded.
            tried: set[tuple[str, ...]] = {()}
            for only_loaded in (False, True):
                if advice := _tried(bench, loop.function, loop.head_span, only_loaded, tried):
                    yield advice
                    break


def _tried(
    bench: Bench, function: Node, place: Span, only_loaded: bool, tried: set[tuple[str, ...]]
) -> Advice | None:
    with suppress(RefactoringError):
        draft, flow = bench.draft(function)
        loop = next(op for op in draft.function.nested() if op.origin.span == place)
        tiles = handed_between_pipes(draft, flow, loop, only_loaded)
        if (names := tuple(map(draft.name, tiles))) in tried:
            return None
        tried.add(names)
        if change := bench.with_tiles_moved(function, double_buffer(draft, flow, loop, tiles)):
            rest = len(names) - _MOST_NAMED
            listed = one_of([*names[:_MOST_NAMED], *[f"{rest} more"] * (rest > 0)], "and")
            title = "Double-buffer this loop"
            reason = f"each trip waits until the one before is done with {listed}"
            fix = Fix(title, change.edits)
            return Advice("double-buffering", place, title, reason, change.saving, fix)
    return None
