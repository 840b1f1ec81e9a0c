"""The most that ops can do for the order of the pipes, where a walk does not follow them."""

from collections import Counter
from typing import NamedTuple

from xdsl.ir import Block

from compiler.analysis.calls import CallGraph
from compiler.analysis.ordering.faults import Lock
from compiler.analysis.ordering.signals import FLAGS_AND_LOCKS, ORDERING, UPS, keys_of, pipe_named
from compiler.chip import Arch, Flag, Pipe
from compiler.dialect.ir import Op, ops_in


class Gap(NamedTuple):
    orders: set[tuple[Pipe, Pipe]]  # the second pipe may have waited for the first
    ups: set[Flag | Lock]  # may be left set or taken
    downs: set[Flag | Lock]  # may be left lowered or released

    def include(self, other: "Gap") -> None:
        self.orders.update(other.orders)
        self.ups.update(other.ups)
        self.downs.update(other.downs)


class Gaps:
    """Of the ops in one module. Answers are remembered."""

    def __init__(self, calls: CallGraph, arch: Arch) -> None:
        self._calls, self.arch = calls, arch
        self._known: dict[Op, Gap] = {}
        for function in calls.callees_first():
            if function in calls.called:
                self.of(function)

    def of(self, op: Op) -> Gap:
        if op not in self._known:
            gap = Gap(set(self._orders(op)), set(), set())
            if op.name in FLAGS_AND_LOCKS:
                (gap.ups if op.name in UPS else gap.downs).update(keys_of(op))
            elif (callee := self._calls.callee.get(op)) in self._known:
                gap = self._known[callee]
            for region in op.regions:
                for block in region.blocks:
                    self._include_block(block, gap)
            self._known[op] = gap
        return self._known[op]

    def _include_block(self, block: Block, gap: Gap) -> None:
        """Halves that pair up within one block leave their flag or lock as it was."""
        surplus: Counter[Flag | Lock] = Counter()
        for op in ops_in(block):
            if op.name in FLAGS_AND_LOCKS and len(keys := keys_of(op)) == 1:
                surplus[keys[0]] += 1 if op.name in UPS else -1
            elif op.regions or op.name in ORDERING or op.routine(self.arch).flags:
                gap.include(self.of(op))
        for key, count in surplus.items():
            gap.orders.add(_order_of(key))
            if count:
                (gap.ups if count > 0 else gap.downs).add(key)

    def _orders(self, op: Op) -> list[tuple[Pipe, Pipe]]:
        if op.name in FLAGS_AND_LOCKS:
            return [_order_of(key) for key in keys_of(op)]
        if op.name == "pto.barrier":
            return [(pipe, pipe)] if (pipe := pipe_named(op, "pipe")) else []
        if flags := op.routine(self.arch).flags:
            return list(map(_order_of, flags))
        return [(Pipe.ALL, Pipe.ALL)] if op.name in ORDERING else []


def _order_of(key: Flag | Lock) -> tuple[Pipe, Pipe]:
    return (key.source, key.target) if isinstance(key, Flag) else (key.pipe, Pipe.ALL)
