"""The most that ops can do for the order of the pipes, where the executor does not follow them."""

from collections import Counter
from typing import NamedTuple

from xdsl.ir import Block

from compiler.analysis.calls import CallGraph
from compiler.analysis.ordering.faults import Lock
from compiler.analysis.ordering.signals import drained_by, is_first_half, is_half, keys_of
from compiler.chip import Arch, Flag, Pipe
from compiler.dialect.interfaces.flow import Call
from compiler.dialect.interfaces.signals import CoreFlag, Rendezvous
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
            if is_half(op):
                (gap.ups if is_first_half(op) else gap.downs).update(keys_of(op))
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
            if is_half(op) and len(keys := keys_of(op)) == 1:
                surplus[keys[0]] += 1 if is_first_half(op) else -1
            elif (
                op.regions
                or op.spec.sync
                or isinstance(op.spec.flow, Call)
                or op.routine(self.arch).flags
            ):
                gap.include(self.of(op))
        for key, count in surplus.items():
            gap.orders.add(_order_of(key))
            if count:
                (gap.ups if count > 0 else gap.downs).add(key)

    def _orders(self, op: Op) -> list[tuple[Pipe, Pipe]]:
        if is_half(op):
            return [_order_of(key) for key in keys_of(op)]
        if pipe := drained_by(op):
            return [(pipe, pipe)]
        if flags := op.routine(self.arch).flags:
            return list(map(_order_of, flags))
        is_unknown = isinstance(op.spec.flow, Call) or isinstance(
            op.spec.sync, CoreFlag | Rendezvous
        )
        return [(Pipe.ALL, Pipe.ALL)] if is_unknown else []


def _order_of(key: Flag | Lock) -> tuple[Pipe, Pipe]:
    return (key.source, key.target) if isinstance(key, Flag) else (key.pipe, Pipe.ALL)
