"""Writes the one loop nest of a group, from the instructions of its members."""

from collections.abc import Iterator, Sequence

from compiler.dialect.ir import Op, Value
from compiler.dialect.types import INDEX, element_of
from compiler.dialect.vpto.instructions import unsigned
from compiler.pipeline.vpto.fusion.groups import Group, register_of_access
from compiler.pipeline.vpto.fusion.sweeps import Access, Extent, Stage, Sweep
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import LaneRun, Lanes
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.builder.values import Held, Index, Size

_MOST_UNROLLED = 4  # registers of a row; entering a loop over so few takes longer than running it


class NestWriter:
    """Writes behind the group's last member. The members are left as they are."""

    def __init__(self, group: Group) -> None:
        self._group, self._grid = group, group.grid
        self._t = Emitter(group.sweeps[-1].scope)
        self._copies: dict[Value, Value] = {}

    def write(self) -> Op:
        """Gives the new vector scope."""
        t, grid = self._t, self._grid
        t.builder.origin = self._group.sweeps[0].scope.origin
        with t.vector_scope():
            scope = t.builder.block.parent_op()
            run = LaneRun(t, self._size(grid.length), grid.bits)
            for row in t.range(self._size(grid.rows)):
                self._short_row(run, row) if grid.has_short_rows else self._long_row(run, row)
        assert isinstance(scope, Op)
        return scope

    def _size(self, extent: Extent) -> Size:
        if extent.constant is not None:
            return extent.constant
        assert extent.value
        return Index(self._t, extent.value)

    def _short_row(self, run: LaneRun, row: Size) -> None:
        """With no loop along the row, a member can use the reduction that an earlier one made."""
        for lanes in run.along(row):
            for sweep in self._group.needed:
                for stage in Stage:
                    self._copy(sweep, stage, row, lanes)

    def _long_row(self, run: LaneRun, row: Size) -> None:
        sweeps, copies = self._group.needed, self._copies
        for sweep in sweeps:
            self._copy(sweep, Stage.BEFORE, row)
        carried = [each for sweep in sweeps for each in sweep.accumulators]
        totals = [Held(self._t, copies[each.first]) for each in carried]
        for lanes in self._along(run, row, totals):
            copies.update((a.current, b.value) for a, b in zip(carried, totals, strict=True))
            for sweep in sweeps:
                self._copy(sweep, Stage.EACH_REGISTER, row, lanes)
            for each, total in zip(carried, totals, strict=True):
                total.value = copies[each.next]
        copies.update((a.last, b.value) for a, b in zip(carried, totals, strict=True))
        for sweep in sweeps:
            self._copy(sweep, Stage.AFTER, row)

    def _along(self, run: LaneRun, row: Size, totals: Sequence[Held]) -> Iterator[Lanes]:
        length = self._grid.length.constant
        # A store follows the loads of earlier trips only if one instruction makes them all.
        must_loop = self._grid.is_one_row or self._group.overwrites_other_trips
        if must_loop or length is None or length > _MOST_UNROLLED * run.step:
            yield from run.along(row, totals)
            return
        for start in range(0, length, run.step):
            yield Lanes(row, start, Mask.first(self._t, run.bits, length - start), run.bits)

    def _copy(self, sweep: Sweep, stage: Stage, row: Size, lanes: Lanes | None = None) -> None:
        t, copies = self._t, self._copies
        t.builder.origin = sweep.scope.origin
        start = lanes.start if lanes else 0
        if lanes and sweep.tail:
            copies[sweep.tail] = lanes.mask.value
        for op in (op for op, own in sweep.instructions.items() if own is stage):
            if op in self._group.forwarded:
                copies[op.result] = self._forwarded(op)
            elif op in sweep.loads:
                self._access(sweep.loads[op], row, start)
            else:
                t.builder.insert(op.clone(copies))
        is_single = sweep.store.place.is_single
        if sweep in self._group.stored and stage is (
            Stage.AFTER if is_single else Stage.EACH_REGISTER
        ):
            store = self._access(sweep.store, row, start)
            if lanes and not is_single:
                store.set_operands("mask", lanes.mask.value)

    def _access(self, access: Access, row: Size, start: Size) -> Op:
        place = access.place
        offset = row * (place.pitch // place.size) + (0 if place.is_single else start)
        position = self._t.integer(offset + access.offset, INDEX)
        copy = self._t.builder.insert(access.op.clone(self._copies))
        copy.set_operands("offset", position)
        return copy

    def _forwarded(self, load: Op) -> Value:
        """What the load would have given, from the register of an earlier load or store."""
        source, bits = self._group.forwarded[load], self._grid.bits
        element, width = element_of(load.result.type), 8 * source.place.size
        every = Mask.pattern(self._t, width if source.place.is_single else bits)
        register = Register(every, self._copies[register_of_access(source.op)])
        is_stored = not source.op.results
        if is_stored and source.place.is_single:
            register = register.bitcast(unsigned(width)).apply("vdup", position="LOWEST")
        elif is_stored and width < bits:  # the store drops each lane's high end
            register = register.bitcast(unsigned(bits)) & (1 << width) - 1
        return register.bitcast(element).value
