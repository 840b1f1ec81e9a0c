"""A pipe waits only because two tiles, which hand no data to each other, lie in the same bytes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from compiler.diagnostics import Fix
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import space_of
from compiler.frontend.tree import Node
from pto_ls.analysis.profile.advice import Advice
from pto_ls.analysis.profile.advice.bench import Bench, weighted_cycles
from pto_ls.analysis.refactorings import RefactoringError
from pto_ls.analysis.refactorings.place_tiles import place_tiles
from pto_ls.analysis.refactorings.tile_flow import TileFlow, is_tile, roots_of


class _Clash(NamedTuple):
    awaited: Op
    delayed: Op
    first: Value
    second: Value


def advise(bench: Bench) -> Iterator[Advice]:
    # Below level3 the planner lets tiles share bytes only where there is no room.
    for function in bench.functions if bench.options.level == "level3" and bench.stalls else ():
        with suppress(RefactoringError):
            yield from _in_function(bench, function)


def _in_function(bench: Bench, function: Node) -> Iterator[Advice]:
    draft, flow = bench.draft(function)
    ops = {op.origin.span: op for op in draft.function.nested()}
    waits: dict[tuple[Op, Op], float] = defaultdict(float)
    for stall in bench.stalls:
        awaited, delayed = (ops.get(s.op.origin.span) for s in (stall.awaited, stall.delayed))
        if awaited and delayed:
            waits[awaited, delayed] += weighted_cycles(stall)
    clashes = {c: cycles for pair, cycles in waits.items() if (c := _clash(flow, *pair))}
    if not bench.matters(sum(clashes.values())):
        return
    # Moving one tile alone seldom helps, as the wait passes to the next that has its address.
    place_tiles(draft, flow, [clash.second for clash in clashes])
    if change := bench.with_tiles_moved(function, draft.edits()):
        awaited, delayed, first, second = max(clashes, key=clashes.__getitem__)
        title = "Give the tiles addresses of their own"
        reason = (
            f"{delayed.name} waits for {awaited.name} on line {bench.line_of(awaited)} only "
            f"because {draft.name(second)} and {draft.name(first)} share an address"
        )
        fix = Fix(title, change.edits)
        yield Advice("shared-address", delayed.origin.span, title, reason, change.saving, fix)


def _clash(flow: TileFlow, awaited: Op, delayed: Op) -> _Clash | None:
    """Two tiles that overlap by chance, provided that nothing else ties the two ops together."""
    found = None
    for (first, writes), (second, overwrites) in product(_tiles_of(awaited), _tiles_of(delayed)):
        if not (writes or overwrites) or space_of(first.type) is not space_of(second.type):
            continue
        if first is second or second in flow.aliases.get(first, ()):
            return None
        one, other = flow.bytes.get(first), flow.bytes.get(second)
        if one and other and one.start < other.stop and other.start < one.stop:
            found = _Clash(awaited, delayed, first, second)
    return found


def _tiles_of(op: Op) -> list[tuple[Value, bool]]:
    touched = ((value, effect) for _, value, effect in op.effects() if is_tile(value))
    return [(root, effect.writes) for value, effect in touched for root in roots_of(value)]
