"""The two ends of a queue disagree on what an entry is: its split, elements, pitch or parts."""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.analysis.contents.entries import Entry, PushOrPop, entries_of
from compiler.analysis.contents.sweeps import library_type
from compiler.diagnostics import Diagnostic
from compiler.dialect.interfaces.indexing import line_axis
from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.tile.queues.epilogue import EPILOGUE
from compiler.dialect.tile.queues.slots import assumed_shape, split_axis
from compiler.dialect.types import NONE_BOX, element_of, spell_shape
from compiler.rounding import ceil_div
from compiler.wording import in_bytes
from pto_ls.analysis.lints.context import LintContext
from pto_ls.analysis.lints.memory.misread_tile import misreads
from pto_ls.analysis.lints.reporting import once_per_statement, warning

_LINES = "row", "column"


class Disagreement(NamedTuple):
    wrong: PushOrPop
    other: PushOrPop
    fault: str
    cure: str


@once_per_statement
def check(context: LintContext) -> Iterator[Diagnostic]:
    if not any(isinstance(op.spec.sync, QueueUse) for op in context.ops):
        return
    shared = context.shared
    paths = [
        (path, entries_of(path.traces, shared.queue_ends, context.arch))
        for path in shared.paths_of(context.function)
    ]
    firsts = (next(_disagreements(entry), None) for _, entries in paths for entry in entries)
    if not (found := list(filter(None, firsts))):
        yield from misreads(context, paths)
    for wrong, other, fault, cure in found:
        when = wrong.step.point.witness(*wrong.tile.sizing)
        if wrong.core.function is context.function and when is not None:
            verb = "pushed" if other.op.spec.sync is QueueUse.PUSH else "popped"
            note = other.op, f"the entry is {verb} here"
            yield warning(wrong.op, "queue-mismatch", f"{fault}{when}; {cure}", note)


def _disagreements(entry: Entry) -> Iterator[Disagreement]:
    pairs = [(push, pop) for push in entry.pushes for pop in entry.pops]
    for compare in (_splits, _elements, _pitches if entry.through_gm else _tile_shapes):
        for push, pop in pairs:
            yield from compare(entry, push, pop)
    yield from _halves(entry)
    yield from _room(entry)


def _splits(entry: Entry, push: PushOrPop, pop: PushOrPop) -> Iterator[Disagreement]:
    """The end that is right cuts the axis along which the two tiles differ."""
    pushed, popped = split_axis(push.split), split_axis(pop.split)
    if pushed is None or popped is None or pushed == popped:
        return
    differs = [a != b for a, b in zip(push.tile.tile.shape, pop.tile.tile.shape, strict=True)]
    wrong, other = (push, pop) if differs[popped] and not differs[pushed] else (pop, push)
    mine, theirs = (
        _LINES[axis] for axis in ((pushed, popped) if wrong is push else (popped, pushed))
    )
    fault = f"this end splits the entry by {mine}s, but the other splits it by {theirs}s"
    cure = f"use split = {other.split}"
    yield Disagreement(wrong, other, fault, cure)


def _elements(entry: Entry, push: PushOrPop, pop: PushOrPop) -> Iterator[Disagreement]:
    sent, taken = element_of(push.tile.tile), element_of(pop.tile.tile)
    are_integers = sent.is_integer and taken.is_integer and sent.bytes == taken.bytes
    if sent != taken and not are_integers and not entry.setup.has(EPILOGUE):
        fault = f"this pops {taken}, but {sent} was pushed, and the queue does not convert it"
        cure = f"pop {sent}, and convert it with `pto.tcvt`"
        yield Disagreement(pop, push, fault, cure)


def _pitches(entry: Entry, push: PushOrPop, pop: PushOrPop) -> Iterator[Disagreement]:
    given, wanted = push.part_in_this_launch, pop.part_in_this_launch
    if not given or not wanted or given.pitch == wanted.pitch or not (push.valid or pop.valid):
        return
    if entry.is_to_cube and not push.split and push.core.subblock:
        return  # of an entry that is not split, the first core's counts
    if all(part.corner[0] + part.shape[0] > 1 for part in (given, wanted)):
        fault = (
            f"this pop takes the rows of the entry to be {wanted.pitch} elements apart, but the "
            f"push puts them {given.pitch} apart"
        )
        cure = "each end goes by its own valid columns, so make those agree, and narrow it later"
        yield Disagreement(pop, push, fault, cure)


def _tile_shapes(entry: Entry, push: PushOrPop, pop: PushOrPop) -> Iterator[Disagreement]:
    """The producer writes into the consumer's tile, whose shape it works out from its own."""
    sent, taken = library_type(push.tile), pop.tile.tile
    if entry.setup.has(EPILOGUE) or not push.part or not pop.part:
        return
    layout = sent.layout if entry.is_to_cube else "ND"
    shape, axis = assumed_shape(sent, push.split), line_axis(taken)
    has_lines = pop.part.shape[1 - axis] > taken.box[1 - axis]
    is_plain = taken.slayout == NONE_BOX
    if (layout == "ND") != is_plain or (is_plain and taken.layout != layout):
        is_same = 1 in taken.shape or (taken.layout == "NZ" and not has_lines)
    else:
        is_same = taken.layout != layout or not has_lines or shape[axis] == taken.shape[axis]
    if not is_same:
        fault = (
            f"this pops a {spell_shape(taken.shape)} tile in layout {taken.layout}, but the push "
            f"writes its slot as a {spell_shape(shape)} tile in layout {layout}"
        )
        cure = "give both ends tiles that match"
        yield Disagreement(pop, push, fault, cure)


def _halves(entry: Entry) -> Iterator[Disagreement]:
    """The second vector core finds its place by its own extent, not by that of the first."""
    halves, (whole,) = (
        (entry.pushes, entry.pops) if entry.is_to_cube else (entry.pops, entry.pushes)
    )
    by_core = {end.subblock: end for end in halves}
    first, second = by_core.get(0), by_core.get(1)
    if not first or not second or not (entry.through_gm or entry.is_to_cube):
        return
    if (axis := split_axis(second.split)) is None or not first.part or not second.part:
        return
    start, boundary = second.part.corner[axis], first.part.shape[axis]
    wholes = whole.tile.tile.shape, whole.valid or whole.tile.tile.shape
    if start != boundary and (
        start < boundary or all(start != ceil_div(each[axis], 2) for each in wholes)
    ):
        line = _LINES[axis]
        fault = (
            f"the second vector core finds its part by its own {second.part.shape[axis]} valid "
            f"{line}s, so it starts at {line} {start} of the entry, and not at {boundary}"
        )
        cure = f"give both cores {boundary} valid {line}s here, and narrow the tile elsewhere"
        yield Disagreement(second, whole, fault, cure)


def _room(entry: Entry) -> Iterator[Disagreement]:
    slot_size, pop = entry.setup.attr("slot_size"), entry.pops[0]
    for push in entry.pushes:
        if not (part := push.part):
            continue
        elements = part.end
        if not entry.through_gm and not entry.is_to_cube and push.split:
            elements //= 2  # each vector core has slots of its own
        size = elements * element_of((pop if entry.setup.has(EPILOGUE) else push).tile.tile).bytes
        if size > slot_size:
            fault = f"this entry takes {in_bytes(size)}, but a slot has {in_bytes(slot_size)}"
            cure = "it runs into the next slot, so raise `slot_size` at both ends"
            yield Disagreement(push, pop, fault, cure)
