"""Looks for accesses of one vector scope that meet with no `pto.mem_bar` between them."""

from collections.abc import Callable, Hashable
from typing import Generic

from compiler.analysis.memory_barriers import Bytes, ScopeOrder
from compiler.analysis.ordering.faults import Occurrence
from compiler.analysis.value_flow import vector_scope_around
from compiler.diagnostics import Diagnostic
from compiler.dialect.vpto.barriers import access_class, ordered_by
from compiler.simulator.machine.cores import Core
from compiler.simulator.machine.memory import Memory


class ScopeWatch(Generic[Bytes]):
    def __init__(self, first_shared: Callable[[Bytes, Bytes], str | None]) -> None:
        self._first_shared = first_shared
        self._orders: dict[Hashable, ScopeOrder[tuple[Memory, Bytes]]] = {}

    def start_scope(self, core: Core) -> None:
        self._order(core).start_scope()

    def fence(self, core: Core) -> None:
        self._order(core).fence(ordered_by(core.op))

    def access(self, core: Core, at: Occurrence, memory: Memory, touched: Bytes) -> None:
        own = access_class(core.op)
        # Outside a written scope, a scalar access ends the one that the compiler would infer.
        if own and (own.unit == "V" or vector_scope_around(core.op)):
            self._order(core).access(at, own, (memory, touched))

    def findings(self) -> list[Diagnostic]:
        orders = self._orders.values()
        return [hazard.finding() for order in orders for hazard in order.hazards.values()]

    def news(self, core: Core) -> list[Diagnostic]:
        """The core's hazards, if its current op can have added one."""
        hazards = self._order(core).hazards.values() if access_class(core.op) else ()
        return [hazard.finding() for hazard in hazards]

    def _shared(self, first: tuple[Memory, Bytes], second: tuple[Memory, Bytes]) -> str | None:
        return self._first_shared(first[1], second[1]) if first[0] is second[0] else None

    def _order(self, core: Core) -> ScopeOrder[tuple[Memory, Bytes]]:
        key = core.identity
        if key not in self._orders:
            self._orders[key] = ScopeOrder(self._shared)
        return self._orders[key]
