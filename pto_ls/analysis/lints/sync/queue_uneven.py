"""A queue's entries are not pushed, popped and freed equally often."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import cast

from xdsl.ir import Block, SSAValue

from compiler.analysis.cores import stated_core
from compiler.analysis.execution.traces import spelled
from compiler.analysis.integers import Integers
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.ir import Op, Value, users
from compiler.dialect.tile.queues.links import HANDLE_MAKERS
from compiler.integers.machine import trip_count
from compiler.wording import counted, one_of
from pto_ls.analysis.lints.context import LintContext

# How often something runs: a sum of terms, each a number times unknown trip counts and conditions.
Term = tuple[Hashable, ...]
Count = Counter[Term]
_OUTCOMES = {
    ("pushed", "popped"): "the rest stay in the queue, and the producer hangs once it is full",
    ("popped", "pushed"): "the consumer waits for ever",
    ("popped", "freed"): "the producer hangs once every slot is taken",
    ("freed", "popped"): "the producer can overwrite an entry that is still in use",
}
_TRAFFIC = ("pto.talloc", "pto.tpush", "pto.tpop", "pto.tfree")
_MOST_TERMS = 16  # each `else` around an op doubles them


def check(context: LintContext) -> Iterator[Diagnostic]:
    tallies = [_Tally(context.integers, arm) for arm in (True, False)]
    for end in context.ops:
        if end.name in HANDLE_MAKERS:
            yield from _check_end(end, context.shared.queue_ends[end], tallies)


def _check_end(end: Op, ends: list[Op], tallies: Sequence["_Tally"]) -> Iterator[Diagnostic]:
    """Each direction is judged at its consumer."""
    cores = {op: stated_core(op) for each in ends for op in users(each.result)}
    if not all(op.name in _TRAFFIC for op in cores):
        return
    own = users(end.result)
    for core in dict.fromkeys(map(cores.get, own)) or [stated_core(end)]:
        pops = [op for op in own if op.name == "pto.tpop" and cores[op] == core]
        frees = [op for op in own if op.name == "pto.tfree" and cores[op] == core]
        pushes = [op for op in cores if op.name == "pto.tpush" and cores[op] != core]
        yield from _compare({"popped": pops, "freed": frees}, end, tallies)
        if len(ends) == 2:
            yield from _compare({"pushed": pushes, "popped": pops}, end, tallies)


def _compare(
    sides: dict[str, list[Op]], end: Op, tallies: Sequence["_Tally"]
) -> Iterator[Diagnostic]:
    for tally in tallies:
        counts = {verb: tally.of(ops) for verb, ops in sides.items()}
        first, second = counts.values()
        terms = [term for term in {*first, *second} if first[term] != second[term]]
        if len(terms) == 1:  # two terms that differ may still cancel out
            break
    else:
        return
    (term,) = terms
    (low, fewer), (high, more) = sorted((count[term], verb) for verb, count in counts.items())
    amounts = f"{counted(high, 'time')}, but {fewer} {counted(low, 'time')}"
    if term:
        places = (
            f"when {spelled(factor)} is {str(tally.arm).lower()}"
            if isinstance(factor, SSAValue)
            else "on each trip of a loop"
            for factor in term
        )
        amounts = f"{counted(high - low, 'time')} more than it is {fewer}, "
        amounts += one_of(dict.fromkeys(places), "and")
    message = f"the queue is {more} {amounts}: {_OUTCOMES[more, fewer]}"
    blamed = max(
        sides[more] or sides[fewer],
        key=lambda op: (term in tally.of([op]), op.origin.span),
    )
    notes = [(op, f"it is {fewer} here") for op in sides[fewer]] or [(end, "it is set up here")]
    yield blamed.finding("sync-queue-uneven", message, *notes, severity=Severity.WARNING)


class _Tally:
    """Counts runs in terms of how often one `arm` of each branch runs.

    If that runs c times, the other arm runs 1 - c times: what both do counts once.
    """

    def __init__(self, ranges: Integers[Value], arm: bool) -> None:
        self._ranges, self.arm = ranges, arm
        self._known: dict[Block, Count] = {}

    def of(self, ops: list[Op]) -> Count:
        total: Count = Counter()
        for block, times in Counter(op.parent for op in ops).items():
            total.update({term: times * n for term, n in self._runs(block).items()})
        return total

    def _runs(self, block: Block | None) -> Count:
        if block is None:
            return Counter({(): 1})
        if block not in self._known:
            outer = cast(Op, block.parent_op())
            count: Count = Counter()
            visits = self._runs(outer.parent)
            for factor, times in self._runs_per_visit(block, outer).items():
                count.update({term + factor: times * n for term, n in visits.items()})
            self._known[block] = count if len(count) <= _MOST_TERMS else Counter({(block,): 1})
        return self._known[block]

    def _runs_per_visit(self, block: Block, outer: Op) -> dict[Term, int]:
        """How often a block runs for each time that the op around it does."""
        if outer.name == "scf.for":
            lower, upper, step = map(self._ranges.constant, outer.operands[:3])
            if lower is None or upper is None or step is None:
                return {(tuple(outer.operands[:3]),): 1}
            return {(): trip_count(lower, upper, step)}
        if outer.name == "scf.if":
            condition, is_then = outer.operands[0], block is outer.body
            if (holds := self._ranges.constant(condition)) is not None:
                return {(): int(bool(holds) == is_then)}
            return {(condition,): 1} if is_then == self.arm else {(): 1, (condition,): -1}
        is_plain = len(outer.regions) == 1 and len(outer.regions[0].blocks) == 1
        return {(): 1} if is_plain else {(block,): 1}
