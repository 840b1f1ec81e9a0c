"""Reads a template's vector scope as a sweep: instructions that run for each register of each row.

A sweep no longer says in which order the registers are visited, so that a flat loop, a loop over
rows and a loop over columns can all be written again as the same nest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.integers import Integers
from compiler.analysis.lanes import constant_lanes, lanes_in
from compiler.analysis.value_flow import counted_loops_in
from compiler.chip import BLOCK_BYTES, Space
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.reaches import MarksPrefix
from compiler.dialect.ir import (
    Op,
    Value,
    arguments_of,
    constant_of,
    owner,
    producer,
    terminator,
    users,
)
from compiler.dialect.types import MaskType, RegisterType, narrowed
from compiler.dialect.vpto.instructions import MASK_WIDTHS, PACKING, UNPACKING, LaneUse, lanes_of
from compiler.dialect.vpto.vector.addressing import Addressing
from compiler.integers.affine import Affine
from compiler.pipeline.vpto.fusion.memory import (
    Blocks,
    Memory,
    Traffic,
    address_of,
    covered_by,
    touched_by,
    union,
)

_BITS_BY_STEP = {lanes_of(bits): bits for bits in MASK_WIDTHS}
_ONE = Affine[Value](1)


class UnfusableError(Exception):
    """Its message says why ops do not share a loop."""


class Stage(IntEnum):
    """Where in the work on a row an instruction runs."""

    BEFORE = 0
    EACH_REGISTER = 1
    AFTER = 2


class Extent(NamedTuple):
    form: Affine[Value]
    value: Value | None = None  # that holds it when the kernel runs

    @property
    def constant(self) -> int | None:
        return None if self.form.terms else self.form.constant


class Grid(NamedTuple):
    """So many rows, each of `length` lanes of `bits` bits."""

    rows: Extent
    length: Extent
    bits: int

    @property
    def is_one_row(self) -> bool:
        return self.rows.form == _ONE

    @property
    def has_short_rows(self) -> bool:
        """Whether one register holds a row."""
        return self.length.constant is not None and self.length.constant <= lanes_of(self.bits)

    def equals(self, other: "Grid") -> bool:
        return (self.rows.form, self.length.form) == (other.rows.form, other.length.form)


class Place(NamedTuple):
    """Where the elements of an access lie. All of it counts bytes."""

    start: Affine[Value]
    pitch: int  # from one row to the next
    size: int  # of an element
    is_single: bool  # a row has one element, and not one for each lane


class Access(NamedTuple):
    op: Op
    place: Place
    offset: int  # the elements from the op's pointer to the start
    touches: Blocks
    covers: Blocks


class Accumulator(NamedTuple):
    """A register that the loop along a row carries."""

    first: Value
    current: Value
    next: Value
    last: Value


@dataclass(frozen=True, eq=False)
class Sweep:
    scope: Op
    grid: Grid
    instructions: dict[Op, Stage]  # in order, with the loads but without the store
    loads: dict[Op, Access]
    store: Access
    tail: Value | None  # the mask that ends with the row, unless rows are whole registers
    accumulators: Sequence[Accumulator]
    is_flat: bool  # it has one row whose lanes are all alike, which may be cut into several

    @property
    def traffic(self) -> Traffic:
        reads = union(load.touches for load in self.loads.values())
        return Traffic(reads, self.store.touches, self.store.covers)

    def on(self, grid: Grid) -> "Sweep | None":
        """The same work on another grid, if that has the same elements."""
        if self.grid.equals(grid):
            return self
        length = grid.length.constant
        if not self.is_flat or not length or grid.rows.form * length != self.grid.length.form:
            return None

        def cut(access: Access) -> Access:
            pitch = 0 if access.place.is_single else length * access.place.size
            return access._replace(place=access.place._replace(pitch=pitch))

        loads, store = {op: cut(load) for op, load in self.loads.items()}, cut(self.store)
        if any(access.place.pitch % BLOCK_BYTES for access in (store, *loads.values())):
            return None
        return replace(self, grid=grid, loads=loads, store=store)


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise UnfusableError(reason)


_IRREGULAR = "its template is not one pass over rows of aligned registers"
_MIXES_LANES = "its template moves elements between lanes, or asks where they stand"


class SweepReader:
    """Raises `UnfusableError` for a scope that is no sweep."""

    def __init__(self, scope: Op, integers: Integers[Value], memory: Memory) -> None:
        self._scope, self._integers, self._memory = scope, integers, memory
        self._ops = scope.nested()
        loops = counted_loops_in(scope)
        across = [loop for loop in loops if constant_of(loop["step"]) == 1]
        along = [loop for loop in loops if constant_of(loop["step"]) in _BITS_BY_STEP]
        _require(len(across) <= 1 and len(along) <= 1, _IRREGULAR)
        _require([op for op in self._ops if op.regions] == loops, _IRREGULAR)
        _require(len(loops) == len(across) + len(along), _IRREGULAR)
        _require(not any(loop.results for loop in across), "it combines its rows")
        _require(all(constant_of(loop["lower"]) == 0 for loop in loops), _IRREGULAR)
        self._row_loop, self._lane_loop = next(iter(across), None), next(iter(along), None)

    def read(self) -> Sweep:
        effects = [
            op for op in self._ops if not (op.spec.is_pure or op.regions or op.spec.is_terminator)
        ]
        _require(effects, _IRREGULAR)
        *loads, store = effects
        _require(store.name == "pto.vsts", _IRREGULAR)
        _require(all(load.name == "pto.vlds" for load in loads), _IRREGULAR)
        tail, accumulators = self._carried()
        needed = self._behind(store, tail, accumulators)
        grid, tail = self._grid(store, needed, tail)
        accesses = {op: self._access(op, grid) for op in loads if op in needed}
        written = self._access(store, grid)
        _require(written.place.pitch or grid.is_one_row, _IRREGULAR)
        stages = self._stages(needed, accesses, written, tail, accumulators)
        is_flat = grid.is_one_row and not written.place.is_single
        is_flat &= all(op in accesses or _treats_lanes_alike(op) for op in stages)
        return Sweep(self._scope, grid, stages, accesses, written, tail, accumulators, is_flat)

    def _carried(self) -> tuple[Value | None, list[Accumulator]]:
        """The mask that counts down the lanes that are left, and the registers that go round."""
        tail, accumulators = None, []
        if loop := self._lane_loop:
            currents, nexts = arguments_of(loop.body)[1:], terminator(loop.body).operands
            for parts in zip(loop.all("inits"), currents, nexts, loop.results, strict=True):
                carried = Accumulator(*parts)
                if isinstance(carried.first.type, RegisterType):
                    accumulators.append(carried)
                    continue
                maker = owner(carried.next)
                is_count = maker.spec.fact(MarksPrefix) and users(carried.current) == [maker]
                _require(is_count and not tail, _IRREGULAR)
                tail = maker.result
            is_outer = self._row_loop and loop in self._row_loop.ancestors()
            _require(not (accumulators and is_outer), _IRREGULAR)
        return tail, accumulators

    def _behind(
        self, store: Op, tail: Value | None, accumulators: Sequence[Accumulator]
    ) -> list[Op]:
        """The instructions that make what is stored, in order."""
        given = {
            tail,
            *(each for carried in accumulators for each in (carried.current, carried.last)),
        }
        waiting = [store["value"], store["mask"]]
        waiting += (each for carried in accumulators for each in (carried.first, carried.next))
        inside, found = set(self._ops), set[Op]()
        while waiting:
            op = owner(value := waiting.pop())
            if value in given or op not in inside or op in found:
                continue
            _require(not op.regions, _MIXES_LANES)
            found.add(op)
            waiting += op.operands if op.spec.is_pure else ()
        return [op for op in self._ops if op in found]

    def _extent(self, loop: Op) -> Extent:
        return Extent(self._integers.affine(loop["upper"]), self._outer(loop["upper"]))

    def _outer(self, value: Value) -> Value:
        _require(self._scope not in owner(value).ancestors(), _IRREGULAR)
        return value

    def _grid(
        self, store: Op, needed: Sequence[Op], tail: Value | None
    ) -> tuple[Grid, Value | None]:
        """Where there is no loop along the row, the mask of the store or the reduction tells."""
        rows = self._extent(self._row_loop) if self._row_loop else Extent(_ONE)
        _require(rows.constant is None or rows.constant > 0, _IRREGULAR)
        is_single = _is_single(store)
        if loop := self._lane_loop:
            length, step = self._extent(loop), constant_of(loop["step"]) or 0
            _require(length.constant is None or length.constant > step, _IRREGULAR)
            if tail:
                _require(lanes_in(tail) == step, _IRREGULAR)
                _require(is_single or store["mask"] is tail, _IRREGULAR)
            else:
                _require(length.constant and length.constant % step == 0, _IRREGULAR)
                _require(is_single or constant_lanes(store["mask"]) == step, _IRREGULAR)
            _require(is_single != (loop in store.ancestors()), _IRREGULAR)
            return Grid(rows, length, _BITS_BY_STEP[step]), tail
        reductions = [op for op in needed if op.spec.fact(LaneUse) is LaneUse.REDUCED]
        ends = reductions if is_single else [store]
        _require(len(ends) == 1, _MIXES_LANES)
        mask = ends[0]["mask"]
        _require(lanes := constant_lanes(mask), _IRREGULAR)
        grid = Grid(rows, Extent(Affine(lanes or 0)), narrowed(mask.type, MaskType).bits)
        return grid, None if lanes == lanes_in(mask) else mask

    def _access(self, op: Op, grid: Grid) -> Access:
        addressing = op.spec.required_fact(Addressing)
        _require(addressing.adds_offset(op), _IRREGULAR)
        pointer, element = self._outer(op[addressing.base]), op.element(addressing.base)
        widths, is_single = (grid.bits, element.bits), _is_single(op)
        if is_single:
            forms: Sequence[str | None] = f"BRC_B{element.bits}", f"1PT_B{element.bits}"
        elif grid.bits == element.bits:
            forms = None, "NORM", f"NORM_B{grid.bits}"
        else:
            forms = [table[widths] for table in (UNPACKING, PACKING) if widths in table]
        _require(op.attr("dist") in forms, _IRREGULAR)

        offset = self._integers.affine(op["offset"])
        terms = dict(offset.terms)
        pitch, step = (
            terms.pop(CountedLoop.counter(loop), 0) if loop else 0
            for loop in (self._row_loop, self._lane_loop)
        )
        _require(not terms and pitch >= 0, _IRREGULAR)
        _require(step == (0 if is_single or not self._lane_loop else 1), _IRREGULAR)
        start = address_of(pointer, self._integers) + offset.constant * element.bytes
        place = Place(start, pitch * element.bytes, element.bytes, is_single)

        rows, length = grid.rows.constant, 1 if is_single else grid.length.constant
        if start.terms or not rows or not length:
            traffic = self._memory.of(op)
            return Access(op, place, offset.constant, traffic.reads | traffic.writes, 0)
        repeats = [(rows, place.pitch)]
        region = ByteRegion.strided(Space.VEC, None, start.constant, length * place.size, repeats)
        return Access(op, place, offset.constant, touched_by(region), covered_by(region))

    def _stages(
        self,
        needed: Sequence[Op],
        loads: dict[Op, Access],
        store: Access,
        tail: Value | None,
        accumulators: Sequence[Accumulator],
    ) -> dict[Op, Stage]:
        stages: dict[Op, Stage] = {}
        given = {carried.current: Stage.EACH_REGISTER for carried in accumulators}
        given |= {carried.last: Stage.AFTER for carried in accumulators}
        given |= {tail: Stage.EACH_REGISTER} if tail else {}

        def stage_of(value: Value) -> Stage:
            return given.get(value) or stages.get(owner(value), Stage.BEFORE)

        for op in needed:
            taken, use = set(map(stage_of, op.operands)), op.spec.fact(LaneUse)
            if op in loads:
                stages[op] = Stage.BEFORE if loads[op].place.is_single else Stage.EACH_REGISTER
            elif tail and producer(tail) is op:
                continue
            elif Stage.EACH_REGISTER not in taken:
                stages[op] = max(taken, default=Stage.BEFORE)
            elif use is LaneUse.REDUCED and not self._lane_loop:
                stages[op] = Stage.AFTER
            else:
                _require(use is LaneUse.APART and Stage.AFTER not in taken, _MIXES_LANES)
                stages[op] = Stage.EACH_REGISTER
        _require((stage_of(store.op["value"]) is Stage.AFTER) == store.place.is_single, _IRREGULAR)
        _require(all(stage_of(each.first) is Stage.BEFORE for each in accumulators), _IRREGULAR)
        return stages


def _is_single(access: Op) -> bool:
    return str(access.attr("dist")).startswith(("BRC_B", "1PT_B"))


def _treats_lanes_alike(op: Op) -> bool:
    if op.spec.fact(MarksPrefix):
        return constant_lanes(op.result) == lanes_in(op.result)
    return op.spec.fact(LaneUse) is LaneUse.APART
