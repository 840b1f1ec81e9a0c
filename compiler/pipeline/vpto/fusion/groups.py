"""Decides whether sweeps can share a loop, which loads that saves, and which stores stay.

A fused loop needs no `pto.mem_bar`. No load in it reads what it stores, no two of its stores meet,
and a store that overwrites what was loaded waits for that load's data.
"""

from collections.abc import Sequence
from itertools import accumulate, combinations

from compiler.chip import VECTOR_REGISTERS
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import RegisterType
from compiler.dialect.vpto.instructions import lanes_of
from compiler.pipeline.vpto.fusion.memory import Blocks
from compiler.pipeline.vpto.fusion.sweeps import Access, Grid, Place, Stage, Sweep, UnfusableError
from compiler.rounding import ceil_div

_MOST_INSTRUCTIONS = 96  # in one loop, so that the analyses can still follow a load to its stores
_MOST_ADDED_TRIPS = 32  # by cutting a flat loop into short rows; more cost what a scope does


def on_one_grid(sweeps: Sequence[Sweep]) -> list[Sweep]:
    grid = next((sweep for sweep in sweeps if not sweep.is_flat), sweeps[0]).grid
    if any(sweep.grid.bits != grid.bits for sweep in sweeps):
        raise UnfusableError("their lanes differ in width")
    moved = [on_grid for sweep in sweeps if (on_grid := sweep.on(grid))]
    if len(moved) < len(sweeps):
        raise UnfusableError("their shapes differ")
    if any(sweep.is_flat for sweep in sweeps) and _added_trips(grid) > _MOST_ADDED_TRIPS:
        raise UnfusableError("the rows are so short that a flat loop of its own is faster")
    if sum(len(sweep.instructions) for sweep in sweeps) > _MOST_INSTRUCTIONS:
        raise UnfusableError("the loop is long enough")
    return moved


def _added_trips(grid: Grid) -> int:
    rows, length, lanes = grid.rows.constant or 1, grid.length.constant or 0, lanes_of(grid.bits)
    return rows * ceil_div(length, lanes) - ceil_div(rows * length, lanes)


class Group:
    """Raises `UnfusableError` unless one loop gives the results of the sweeps in turn."""

    def __init__(self, sweeps: Sequence[Sweep], live_after: Blocks) -> None:
        self.sweeps = on_one_grid(sweeps)
        self.grid = self.sweeps[0].grid
        self.forwarded: dict[Op, Access] = {}  # for a load, the earlier access that has its data
        self._awaited: dict[Op, set[Op]] = {}  # for an access, the loads that its data comes from
        self._forward()
        self.stored = self._live_stores(live_after)
        self.needed = self._needed()
        loads = (load for sweep in self.needed for load in sweep.loads.values())
        self.loads = [load for load in loads if load.op not in self.forwarded]
        self.overwrites_other_trips = False
        self._check_order()
        if self._registers() > VECTOR_REGISTERS:
            raise UnfusableError("their values would not fit in the registers")

    def _forward(self) -> None:
        earlier: list[Access] = []
        for sweep in self.sweeps:
            for op, load in sweep.loads.items():
                if source := self._source_of(load, earlier):
                    self.forwarded[op] = source
                    self._awaited[op] = self._awaited[source.op]
                else:
                    self._awaited[op] = {op}
                    earlier.append(load)
            self._awaited[sweep.store.op] = set().union(
                *map(self._awaited.__getitem__, sweep.loads)
            )
            earlier.append(sweep.store)

    def _source_of(self, load: Access, earlier: Sequence[Access]) -> Access | None:
        for access in reversed(earlier):
            is_store = not access.op.results
            if access.place == load.place:
                if is_store and load.place.is_single and not self.grid.has_short_rows:
                    raise UnfusableError("it needs the reduction of a whole row of registers")
                return access
            if is_store and access.touches & load.touches:
                raise UnfusableError("it reads elements that the loop writes on other trips")
        return None

    def _live_stores(self, live: Blocks) -> list[Sweep]:
        """The sweeps whose results are read from memory, after the group."""
        stored: list[Sweep] = []
        overwritten: set[Place] = set()
        for sweep in reversed(self.sweeps):
            store = sweep.store
            if store.touches & live and store.place not in overwritten:
                stored.append(sweep)
            live &= ~store.covers
            overwritten.add(store.place)
        return stored[::-1]

    def _needed(self) -> list[Sweep]:
        """The sweeps that store, and those from which these take a register."""
        wanted = {sweep.store.op for sweep in self.stored}
        needed = []
        for sweep in reversed(self.sweeps):
            if sweep.store.op in wanted or not wanted.isdisjoint(sweep.loads):
                needed.append(sweep)
                wanted.update(self.forwarded[op].op for op in sweep.loads if op in self.forwarded)
        return needed[::-1]

    def _check_order(self) -> None:
        stores = [sweep.store for sweep in self.stored]
        reason = "a tile of the loop lies where another of its tiles does"
        if any(first.touches & second.touches for first, second in combinations(stores, 2)):
            raise UnfusableError(reason)
        for store in stores:
            for load in (load for load in self.loads if load.touches & store.touches):
                if load.op not in self._awaited[store.op] or not self._trails(store, load):
                    raise UnfusableError(reason)
                self.overwrites_other_trips |= store.place != load.place

    def _trails(self, store: Access, load: Access) -> bool:
        """Whether the store only overwrites what this trip or an earlier one has loaded."""
        written, read = store.place, load.place
        return (
            written.start == read.start
            and written.pitch <= read.pitch
            and written.size <= read.size
            and written.is_single >= read.is_single
        )

    def _registers(self) -> int:
        """The most vector registers that hold a value at one time."""
        ops = [op for sweep in self.needed for op in (*sweep.instructions, sweep.store.op)]
        lasting = sum(len(sweep.accumulators) for sweep in self.needed)
        same: dict[Value, Value] = {}
        for op in (op for op in ops if op in self.forwarded):
            source = register_of_access(self.forwarded[op].op)
            same[op.result] = same.get(source, source)
        last_use = {same.get(v, v): time for time, op in enumerate(ops) for v in op.operands}
        stages = {op: stage for s in self.needed for op, stage in s.instructions.items()}
        changes = [0] * (len(ops) + 1)
        for time, op in enumerate(ops):
            for result in op.results:
                if not isinstance(result.type, RegisterType) or result in same:
                    continue
                if stages[op] is Stage.BEFORE:
                    lasting += 1
                else:
                    changes[time] += 1
                    changes[last_use.get(result, time) + 1] -= 1
        return lasting + max(accumulate(changes))


def register_of_access(access: Op) -> Value:
    """The register that a load gives, or that a store takes."""
    return access.result if access.results else access["value"]
