"""Finds the ends of each queue: the set-up ops, one on each core, that share its slots."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property

from compiler.analysis.dominance import post_order
from compiler.dialect.ir import Op, function_around, functions, module_around, producer
from compiler.dialect.tile.queues.links import (
    HANDLE_MAKERS,
    IMPORT,
    LOWERED_ID,
    PEER,
    RESERVE,
    Direction,
)


def function_of(op: Op) -> Op:
    function = function_around(op)
    if function is None:
        raise op.error("misplaced-op", f"`{op.name}` belongs in a function")
    return function


class Reservations:
    """Answers which `pto.reserve_buffer` an import stands for."""

    def __init__(self, module: Op) -> None:
        self._module = module

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[Op]]:
        found = defaultdict(list)
        for function in functions(self._module):
            names = {function.string("sym_name"), function.attr("pto.ptodsl.logical_name")}
            for op in function.nested(RESERVE):
                for name in names:
                    found[name, op.attr("name")].append(op)
        return found

    def behind(self, op: Op) -> Op:
        """`op` reserves or imports. A function of its own module hides those of others."""
        if op.name == RESERVE:
            return op
        peer, name, home = op.attr("peer_func"), op.attr("name"), module_around(op)
        if not (candidates := self._by_name.get((peer, name))):
            raise op.error("invalid-queue", f"`@{peer}` reserves no buffer named `{name}`")
        return min(candidates, key=lambda found: module_around(found) is not home)


def meeting_points(end: Op, reservations: Reservations) -> Iterator[Hashable]:
    """What the other end has too: a reserved buffer, or for slots in global memory the id.

    In IR that has been through `resolve`, it is the pair of functions and the flags.
    """
    direction = end.attr("dir_mask")
    if end.has(PEER):
        yield frozenset([end.attr(PEER), function_of(end).attr("sym_name")]), end.attr("flag_base")
    if not end.has("local_addr"):
        yield (end.attr(LOWERED_ID) if end.has(LOWERED_ID) else end), direction
    first = Direction.C2V if direction == Direction.BOTH else direction
    for name, way in (("local_addr", first), ("peer_local_addr", Direction.V2C)):
        if end.has(name) and (source := producer(end[name], RESERVE, IMPORT)):
            yield reservations.behind(source), way


def queues_of(module: Op, reservations: Reservations) -> list[list[Op]]:
    """The ends of each queue, in written order."""
    ends = module.nested(*HANDLE_MAKERS)
    links: dict[Hashable, list[Hashable]] = defaultdict(list)
    for end in ends:
        for point in meeting_points(end, reservations):
            links[end].append(point)
            links[point].append(end)
    first_end: dict[Hashable, Op] = {}
    queues: dict[Op, list[Op]] = defaultdict(list)
    for end in ends:
        if end not in first_end:
            start: Hashable = end
            first_end |= dict.fromkeys(post_order(start, links.__getitem__), end)
        queues[first_end[end]].append(end)
    return list(queues.values())
