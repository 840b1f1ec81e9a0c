"""What one execution of an op costs, from its declaration, its operands and the chip's timing."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import log, prod
from typing import NamedTuple

from compiler.analysis.execution.traces import Instance, Use
from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, REGISTER_BYTES, Arch, Pipe, Space
from compiler.dialect.fields import types_of
from compiler.dialect.interfaces.costs import LibraryLoop, Repeats, Walk
from compiler.dialect.interfaces.indexing import line_axis
from compiler.dialect.routines import resolve
from compiler.dialect.types import TileType, element_of, space_of
from compiler.pipeline.options import Backend
from compiler.profiler.registers import RegisterTimer
from compiler.profiler.results import Price
from compiler.profiler.templates import instructions_of, valid_shape
from compiler.rounding import ceil_div

_UNDECLARED = Repeats(2, 30, Walk.ROWS, is_guess=True)
_ROWS_PER_BROADCAST = 8
_MOST_SHAPES_LOWERED, _MOST_SCALING = 4, 2


class _Extent(NamedTuple):
    """The valid part of a tile, in the lines in which it is stored."""

    lines: int
    line_bytes: int
    elements: int
    has_gaps: bool

    @property
    def per_line(self) -> int:
        """The registers, or repeats, that one line takes."""
        return ceil_div(self.line_bytes, REGISTER_BYTES)

    @property
    def registers(self) -> int:
        if self.has_gaps:
            return self.lines * self.per_line
        return ceil_div(self.lines * self.line_bytes, REGISTER_BYTES)


class Pricer:
    """`cores` is the number of cores that use global memory at the same time."""

    def __init__(self, arch: Arch, backend: Backend, cores: int) -> None:
        self.arch, self._timing, self._backend = arch, arch.timing, backend
        unit = arch.timing.register_unit
        self.registers = RegisterTimer(arch, unit) if unit else None
        self._fair_share = arch.timing.shared_bytes_per_cycle / cores
        self._by_instance: dict[Instance, Price | None] = {}
        self._by_form: dict[Hashable, dict[_Extent, Price]] = defaultdict(dict)

    def price(self, instance: Instance, pipe: Pipe) -> Price | None:
        """None for an execution that gives its pipe no work."""
        if instance not in self._by_instance:
            self._by_instance[instance] = self._price(instance, pipe)
        return self._by_instance[instance]

    def _price(self, instance: Instance, pipe: Pipe) -> Price | None:
        extents = _extents(instance)
        if any(not extent.elements for extent in extents):
            return None
        if pipe is Pipe.M:
            return self._product(instance)
        routine = instance.op.routine(self.arch)
        is_library = self._backend == "emitc" and bool(extents)
        is_one_element = bool(instance.op.reaches())
        if pipe is Pipe.S or (is_library and routine.last_pipe is Pipe.S):
            count = 1 if is_one_element or not extents else max(e.elements for e in extents)
            cycles = count * self._timing.scalar_cycles
            return Price(Pipe.S, cycles, is_guess=True, is_scalar_path=count > 1)
        moves = pipe is not Pipe.V or instance.op.spec.sync
        price = self._transfer(instance, pipe) if moves else self._vector(instance, extents)
        if (
            is_library
            and not instance.op.spec.sync
            and any(f.source is Pipe.S for f in routine.flags)
        ):
            rows = max(extent.lines for extent in extents)
            busy = price.busy + rows * self._timing.scalar_cycles
            return price._replace(busy=busy, is_guess=True, is_scalar_path=True)
        return price

    def _product(self, instance: Instance) -> Price:
        timing = self._timing
        factors = {u.buffer.space: u.buffer for u in reversed(instance.uses) if u.buffer}
        left, right = factors.get(Space.LEFT), factors.get(Space.RIGHT)
        if left and right and left.frame and right.frame:
            sizes = [*valid_shape(left.tile, left), valid_shape(right.tile, right)[1]]
        else:
            sizes = [instance.number(name) or 0 for name in "mkn"]
        if not left or not all(sizes):
            return Price(Pipe.M, 1, timing.cube_latency, is_guess=True)
        m, k, n = map(int, sizes)
        step, depth = (
            timing.cube_steps.get(left.element_bytes, 1),
            BLOCK_BYTES // left.element_bytes,
        )
        steps = ceil_div(m, FRACTAL_ROWS) * ceil_div(n, FRACTAL_ROWS) * ceil_div(k, depth)
        least = step * m * n * k / (FRACTAL_ROWS * FRACTAL_ROWS * depth)
        return Price(
            Pipe.M, step * steps, timing.cube_latency, least, is_guess=timing.is_cube_guess
        )

    def _transfer(self, instance: Instance, pipe: Pipe) -> Price:
        timing, uses = self._timing, [u for u in instance.uses if not u.effect.is_scratch]
        target = next((use for use in uses if use.effect.writes), None)
        source = next((use for use in uses if use is not target), None)
        ends = [use for use in (source, target) if use]
        # The other end of a queue op is a slot, which on some chips lies in global memory.
        is_queued = instance.op.spec.sync and not self.arch.queues_deliver_on_chip
        absent = Space.GM if is_queued else Space.ZERO
        spaces = _space(source, absent), _space(target, absent)
        link = timing.links.get(spaces, timing.other_link)
        sizes = [size for use in ends if (size := _bytes_of(use))]
        size, rate = min(sizes, default=BLOCK_BYTES), link.bytes_per_cycle
        bursts, paid = 0, size
        if Space.GM in spaces:
            runs = (u.region.run for u in ends if u.region and u.region.space is Space.GM)
            bursts = ceil_div(size, int(next(runs, size)))
            paid, rate = max(size, bursts * timing.least_burst_bytes), min(rate, self._fair_share)
        is_guess = link.is_guess or not sizes
        return Price(pipe, paid / rate, link.latency, size / rate, size, bursts, is_guess)

    def _vector(self, instance: Instance, extents: Sequence[_Extent]) -> Price:
        op = instance.op
        if not extents:  # an instruction that is given pointers
            repeats = instance.number("repeat")
            if repeats is None and len(instance.uses) > 1:
                return self._transfer(instance, Pipe.V)._replace(is_guess=True)
            busy = _UNDECLARED.cycles * int(repeats or 1)
            return Price(Pipe.V, busy, _UNDECLARED.latency, busy, is_guess=True)
        cost = resolve(op.spec.cost, op, self.arch)
        largest = max(extents, key=lambda extent: extent.registers)
        largest = largest._replace(has_gaps=any(extent.has_gaps for extent in extents))
        if not self.registers:
            return self._in_memory(cost if isinstance(cost, tuple) else [_UNDECLARED], largest)
        if isinstance(cost, LibraryLoop) and self._backend == "emitc":
            return _library_loop(cost, largest, self.registers)
        return self._by_template(instance, largest, self.registers)

    def _by_template(self, instance: Instance, extent: _Extent, timer: RegisterTimer) -> Price:
        """An op that has many valid shapes is lowered for the first few, and scaled from those."""
        op = instance.op
        known = self._by_form[op.name, *types_of(op.operands), *op.attributes.items()]
        if extent in known:
            return known[extent]
        if len(known) >= _MOST_SHAPES_LOWERED:
            nearest = min(known, key=lambda each: abs(log(each.registers / extent.registers)))
            price, ratio = known[nearest], extent.registers / nearest.registers
            if 1 / _MOST_SCALING <= ratio <= _MOST_SCALING:
                loop = max(price.busy - timer.empty_loop_cycles, 0)
                return price._replace(
                    busy=price.busy + loop * (ratio - 1), least=price.least * ratio
                )
        if steps := instructions_of(instance, self.arch):
            known[extent] = timer.price(steps)._replace(parts=None)
        else:
            guess = _library_loop(LibraryLoop(_UNDECLARED.cycles), extent, timer)
            known[extent] = guess._replace(is_guess=True)
        return known[extent]

    def _in_memory(self, instructions: Sequence[Repeats], extent: _Extent) -> Price:
        cycles = least = 0.0
        for each in instructions:
            count, repeats = _repeats(each.walk, extent)
            is_partial = each.walk is Walk.ROWS and extent.line_bytes % REGISTER_BYTES != 0
            cycles += count * (repeats * each.cycles + each.latency)
            counted = extent.lines if each.walk is Walk.ROW_BY_ROW else is_partial
            cycles += counted * self._timing.partial_repeat_cycles
            full = extent.lines * extent.line_bytes / REGISTER_BYTES
            least += min(count * repeats, full) * each.cycles
        latency = min(instructions[-1].latency, cycles)
        is_guess = any(each.is_guess for each in instructions)
        return Price(Pipe.V, cycles - latency, latency, least, is_guess=is_guess)


def _library_loop(loop: LibraryLoop, extent: _Extent, timer: RegisterTimer) -> Price:
    cycles = extent.registers * loop.cycles
    if extent.has_gaps and loop.nested_cycles:
        cycles = extent.registers * loop.nested_cycles + extent.lines * loop.row_cycles
    return Price(Pipe.V, timer.empty_loop_cycles + cycles, 0, extent.registers)


def _repeats(walk: Walk, extent: _Extent) -> tuple[int, int]:
    """How many instructions run, one after another, and the repeats of each."""
    match walk:
        case Walk.ROWS if extent.line_bytes < REGISTER_BYTES:
            return 1, extent.lines
        case Walk.ELEMENTS | Walk.ROWS:
            return 1, extent.registers
        case Walk.ROW_BY_ROW:
            return 1, extent.lines * extent.per_line
        case Walk.ONE_PER_ROW:
            return 1, extent.lines
        case Walk.ONE_PER_EIGHT_ROWS:
            return 1, ceil_div(extent.lines, _ROWS_PER_BROADCAST)
        case Walk.FOLDING_ROWS:
            return extent.per_line - 1, extent.lines
        case Walk.FOLDING_COLUMNS:
            return max(extent.lines - 1, 1), extent.per_line


def _extents(instance: Instance) -> list[_Extent]:
    found = []
    for use in instance.uses:
        if isinstance(tile := use.value.type, TileType) and not use.effect.is_scratch:
            shape, axis = valid_shape(tile, use.buffer), line_axis(tile)
            frame = (use.buffer and use.buffer.frame) or tile
            lines, length = shape[1 - axis], shape[axis]
            has_gaps = lines > 1 and length < frame.shape[axis]
            line_bytes = length * max(element_of(tile).bytes, 1)
            found.append(_Extent(lines, line_bytes, lines * length, has_gaps))
    return found


def _space(use: Use | None, absent: Space) -> Space:
    return (space_of(use.value.type) if use else None) or absent


def _bytes_of(use: Use) -> int | None:
    """The bytes that an op moves from or to an operand, if the run knows."""
    if isinstance(tile := use.value.type, TileType):
        return ceil_div(prod(valid_shape(tile, use.buffer)) * tile.bytes, prod(tile.shape))
    if use.buffer and use.buffer.shape:
        shape = [int(extent) for extent in use.buffer.shape if extent is not None]
        return (
            prod(shape) * use.buffer.element_bytes if len(shape) == len(use.buffer.shape) else None
        )
    return (
        int(use.region.run * prod(axis.times for axis in use.region.axes)) if use.region else None
    )
