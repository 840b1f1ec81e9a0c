"""A queue's entries are not pushed, popped and freed equally often."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import pairwise

from xdsl.ir import SSAValue

from compiler.analysis.cores import KERNEL_KIND, SECTIONS
from compiler.analysis.ordering.walks import name_of
from compiler.analysis.ranges import Ranges
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.ir import Op, Value, users
from compiler.dialect.tile.queue_links import HANDLE_MAKERS
from compiler.pipeline.shared.queue_ends import Reservations, queues_of
from compiler.wording import counted, one_of
from pto_ls.analysis.lints.subject import Subject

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


def check(subject: Subject) -> Iterator[Diagnostic]:
    own = [op for op in subject.ops if op.name in HANDLE_MAKERS]
    if not own:
        return
    *_, module = subject.function.ancestors()
    for ends in queues_of(module, Reservations(module)):
        for end in (end for end in ends if end in own):
            yield from _check_end(end, ends, subject.ranges)


def _check_end(end: Op, ends: list[Op], ranges: Ranges[Value]) -> Iterator[Diagnostic]:
    """Each direction is judged at its consumer."""
    traffic = [op for each in ends for op in users(each.result)]
    if not all(op.name in _TRAFFIC for op in traffic):
        return
    for core in dict.fromkeys(map(_core, users(end.result) or [end])):
        pops, frees = (
            [op for op in users(end.result) if op.name == name and _core(op) == core]
            for name in ("pto.tpop", "pto.tfree")
        )
        pushes = [op for op in traffic if op.name == "pto.tpush" and _core(op) != core]
        yield from _compare({"popped": pops, "freed": frees}, end, ranges)
        if len(ends) == 2:
            yield from _compare({"pushed": pushes, "popped": pops}, end, ranges)


def _core(op: Op) -> object:
    section = op.enclosing(*SECTIONS)
    return SECTIONS[section.name] if section else op.inherited(KERNEL_KIND)


def _compare(sides: dict[str, list[Op]], end: Op, ranges: Ranges[Value]) -> Iterator[Diagnostic]:
    for arm in (True, False):
        counts = {verb: _count(ops, ranges, arm) for verb, ops in sides.items()}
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
            f"when {name_of(factor)} is {str(arm).lower()}"
            if isinstance(factor, SSAValue)
            else "on each trip of a loop"
            for factor in term
        )
        amounts = f"{counted(high - low, 'time')} more than it is {fewer}, "
        amounts += one_of(dict.fromkeys(places), "and")
    message = f"the queue is {more} {amounts}: {_OUTCOMES[more, fewer]}"
    blamed = max(
        sides[more] or sides[fewer],
        key=lambda op: (term in _count([op], ranges, arm), op.origin.span),
    )
    notes = [(op, f"it is {fewer} here") for op in sides[fewer]] or [(end, "it is set up here")]
    yield blamed.finding("sync-queue-uneven", message, *notes, severity=Severity.WARNING)


def _count(ops: list[Op], ranges: Ranges[Value], arm: bool) -> Count:
    total: Count = Counter()
    for op in ops:
        count: Count = Counter({(): 1})
        for inner, outer in pairwise([op, *op.ancestors()]):
            product: Count = Counter()
            for factor, times in _runs(inner, outer, ranges, arm).items():
                product.update({factor + term: times * n for term, n in count.items()})
            count = product
        total.update(count)
    return total


def _runs(inner: Op, outer: Op, ranges: Ranges[Value], arm: bool) -> dict[Term, int]:
    """How often an op runs for each time that the one around it does.

    If this `arm` of a branch runs c times, the other runs 1 - c: what both do counts once.
    """
    if outer.name == "scf.for":
        lower, upper, step = map(ranges.constant, outer.operands[:3])
        if lower is None or upper is None or not step:
            return {(tuple(outer.operands[:3]),): 1}
        return {(): max(-((lower - upper) // step), 0)}
    if outer.name == "scf.if":
        condition, is_then = outer.operands[0], inner.parent is outer.body
        if (holds := ranges.constant(condition)) is not None:
            return {(): int(bool(holds) == is_then)}
        return {(condition,): 1} if is_then == arm else {(): 1, (condition,): -1}
    is_plain = len(outer.regions) == 1 and len(outer.regions[0].blocks) == 1
    return {(): 1} if is_plain else {(inner.parent,): 1}
