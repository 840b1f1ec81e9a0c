"""What one core did on one path: its steps, and for each the point in the program's run."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import is_
from typing import NamedTuple

from xdsl.ir import Region

from compiler.analysis.buffers import Buffer, tile_part
from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.execution.inputs import Chosen, certain
from compiler.analysis.lanes import used_part
from compiler.analysis.launches import Core
from compiler.analysis.value_flow import loop_counted_by
from compiler.chip import Space
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.reaches import Computed, Element, Reach, Window
from compiler.dialect.ir import Op, Value, owner, position_of, producer
from compiler.dialect.kinds import Effect
from compiler.dialect.types import TileType, space_of
from compiler.wording import one_of

Known = int | Buffer[int] | None  # what a value holds; None for data, and for what was lost
_INPUTS_SHOWN = 4


def spelled(value: Value) -> str:
    """How a witness names a value."""
    if value.name_hint:
        return f"%{value.name_hint}"
    if op := producer(value):
        return f"the result of `{op.name}`"
    return "the loop's counter" if loop_counted_by(value) else f"%arg{position_of(value)}"


class Iteration(NamedTuple):
    loop: Op
    number: int  # from 0
    total: int | None  # None where it differs from launch to launch
    counter: int

    def describe(self) -> str:
        is_last = self.number + 1 == self.total and self.number
        words = {0: "the first trip", 1: "the second trip"}
        which = "the last trip" if is_last else words.get(self.number, f"trip {self.number + 1}")
        if isinstance(self.counter, Chosen):
            return f"on {which}"
        return (
            f"on {which}, %{CountedLoop.counter(self.loop).name_hint or 'counter'} = {self.counter}"
        )


@dataclass(frozen=True, eq=False)
class Assumption:
    """Control came this way because of the chosen inputs, by which these values decided."""

    deciders: Sequence[Value]


class ProgramPoint(NamedTuple):
    steering: dict[Value, int]  # the inputs that decide the path, up to its end
    iterations: tuple[Iteration, ...] = ()  # the outermost first
    assumptions: tuple[Assumption, ...] = ()
    calls: tuple[Op, ...] = ()
    core: str = ""  # which one, where another that runs the same code would not get here

    def assuming(self, *deciders: Value) -> "ProgramPoint":
        assumptions = *self.assumptions, Assumption(deciders)
        return ProgramPoint(self.steering, self.iterations, assumptions, self.calls, self.core)

    def inside(self, iteration: Iteration) -> "ProgramPoint":
        iterations = *self.iterations, iteration
        return ProgramPoint(self.steering, iterations, self.assumptions, self.calls, self.core)

    def shares_a_run_with(self, other: "ProgramPoint") -> bool:
        """Whether every launch that reaches the less certain of the two also reaches the other."""
        return all(a is b for a, b in zip(self.assumptions, other.assumptions, strict=False))

    def follows_from(self, earlier: "ProgramPoint") -> bool:
        """Whether every launch that was there also gets here."""
        return len(self.assumptions) <= len(earlier.assumptions) and self.shares_a_run_with(earlier)

    def doubtful_loops(self) -> set[Op]:
        """The loops of which other launches may get here on other trips, or on none."""
        return self._loops_behind(v for assumption in self.assumptions for v in assumption.deciders)

    def witness(self, *values: Value) -> str | None:
        """The trips that give `values` what they hold now, as " (on the last trip, %i = 4)".

        Empty if they hold it on every trip; None if only some launches get here with it.
        """
        loops = self._loops_behind(values) if self.iterations else set()
        if loops & self.doubtful_loops():
            return None
        trips = [each.describe() for each in self.iterations if each.loop in loops]
        trips += [f"on {self.core}"] if self.core else []
        return f" ({one_of(trips, 'and')})" if trips else ""

    def __str__(self) -> str:
        """All that it takes to get here, as " (when %n = 3, %i = 2)"."""
        counters = [(CountedLoop.counter(each.loop), each.counter) for each in self.iterations]
        shown = [*list(self.steering.items())[:_INPUTS_SHOWN], *counters]
        numbers = ", ".join(f"{spelled(value)} = {number}" for value, number in shown)
        parts = ", ".join(
            filter(None, [self.core and f"on {self.core}", numbers and f"when {numbers}"])
        )
        return f" ({parts})" if parts else ""

    def _loops_behind(self, values: Iterable[Value]) -> set[Op]:
        """The loops from whose counters or carried values these are computed."""
        waiting = list(values)
        seen, loops = set(waiting), set()
        while waiting:
            op = owner(value := waiting.pop())
            sources = list(op.operands)
            if op.spec.is_isolated and not op.spec.flow:  # an argument of a function
                name, position = op.attr("sym_name"), position_of(value)
                sources = [
                    call.operands[position] for call in self.calls if call.attr("callee") == name
                ]
            elif not producer(value):
                loops.add(op)
            elif op.regions:
                sources += (
                    v for end in op.nested() if end.spec.is_terminator for v in end.operands
                )
            waiting += set(sources) - seen
            seen.update(sources)
        return loops


class Declared(NamedTuple):
    """One of an op's effects, and which of an instance's operands it is on."""

    role: str
    value: Value
    effect: Effect
    position: int


class Use(NamedTuple):
    """A tile, view or pointer that an op reads or writes."""

    role: str
    value: Value
    effect: Effect
    buffer: Buffer[int] | None
    region: ByteRegion | None  # the bytes that it surely touches; an unknown extent counts as 1
    tile: Buffer[int] | None  # the buffer, if it is one
    whole: ByteRegion | None  # all the bytes of that tile, if its place is known


@dataclass(eq=False)
class Instance:
    """An op with what its operands hold. Executions that are given the same share one of these."""

    op: Op
    operands: Sequence[Known]
    effects: Sequence[Declared] = ()
    result: Known = None  # its first

    def all(self, name: str) -> Sequence[Known]:
        is_result, start, end = self.op.layout.get(name, (False, 0, 0))
        return [self.result][start:end] if is_result else self.operands[start:end]

    def number(self, name: str, position: int = 0) -> int | None:
        found = self._one(name, position)
        return found if isinstance(found, int) else None

    def buffer(self, name: str, position: int = 0) -> Buffer[int] | None:
        found = self._one(name, position)
        return found if isinstance(found, Buffer) else None

    def _one(self, name: str, position: int) -> Known:
        found = self.all(name)
        return found[position] if position < len(found) else None

    def tile(self, name: str) -> Buffer[int] | None:
        found = self.buffer(name)
        return found if found and isinstance(found.value.type, TileType) else None

    @cached_property
    def in_every_launch(self) -> "Instance":
        """The same, with None for each number that follows from the chosen inputs."""
        operands, result = list(map(_without_choices, self.operands)), _without_choices(self.result)
        is_same = result is self.result and all(map(is_, operands, self.operands))
        return self if is_same else Instance(self.op, operands, self.effects, result)

    @cached_property
    def uses(self) -> list[Use]:
        found, reaches = [], self.op.reaches()
        for role, value, effect, position in self.effects:
            buffer = self.operands[position]
            if not isinstance(buffer, Buffer):
                found.append(Use(role, value, effect, None, None, None, None))
                continue
            tile = buffer if isinstance(value.type, TileType) else None
            whole = whole_bytes(tile) if tile else None
            if (reach := reaches.get(role)) is not None:
                region = self._reached(reach, buffer)
            else:
                region = whole if tile and tile.shape == tile.tile.shape else valid_bytes(buffer)
            found.append(Use(role, value, effect, buffer, region, tile, whole))
        return found

    @cached_property
    def on_chip_uses(self) -> list[Use]:
        return [use for use in self.uses if space_of(use.value.type) is not Space.GM]

    @property
    def touches_global_memory(self) -> bool:
        return bool(self.effects) and len(self.on_chip_uses) < len(self.effects)

    def _reached(self, reach: Reach, buffer: Buffer[int]) -> ByteRegion | None:
        match reach:
            case Element(offset) if (index := self.number(offset)) is not None:
                return _bytes_from(buffer, index * buffer.element_bytes, buffer.element_bytes)
            case Window(corner, like) if (part := self.buffer(like)) and buffer.frame:
                return _window_of(buffer, [self.number(name) for name in corner], part.shape)
            case Computed(bursts) if found := bursts(self.op, self.number):
                if reach.fills_register:  # the masks of its users follow its own operands
                    found = used_part(self.op, found, self.operands[len(self.op.operands) :])
                return _bytes_from(buffer, *found)
        return None


def _without_choices(known: Known) -> Known:
    return _certain_part(known) if isinstance(known, Buffer) else certain(known)


def _certain_part(buffer: Buffer[int]) -> Buffer[int]:
    parent = buffer.parent and _certain_part(buffer.parent)
    numbers = buffer.start, *buffer.shape, *buffer.strides, *buffer.offsets
    if parent is buffer.parent and Chosen not in map(type, numbers):
        return buffer
    part = buffer.copy()
    part.start, part.parent = certain(buffer.start), parent
    part.shape = tuple(map(certain, buffer.shape))
    part.strides = tuple(map(certain, buffer.strides))
    part.offsets = tuple(map(certain, buffer.offsets))
    return part


def _bytes_from(
    buffer: Buffer[int], offset: int, run: int, repeats: Sequence[tuple[int, int]] = ()
) -> ByteRegion | None:
    if buffer.start is None or min([run, *(count for count, _ in repeats)]) <= 0:
        return None
    start = buffer.start + offset
    if buffer.space is Space.GM:  # we know no limit to such sizes, so any choice may be too large
        run = 1 if isinstance(run, Chosen) else run
        repeats = [each for each in repeats if Chosen not in map(type, each)]
    region = ByteRegion.strided(buffer.space, buffer.root, start, run, repeats)
    return region if region.is_exact else ByteRegion.strided(buffer.space, buffer.root, start, run)


def part_of(buffer: Buffer[int], shape: Sequence[int | None], offset: int = 0) -> ByteRegion | None:
    """The bytes of a box at the buffer's start; None if it is empty, or in an unknown place."""
    extents = [1 if extent is None else extent for extent in shape]
    if buffer.frame:
        return _placed(tile_part(buffer.frame, buffer.tile.shape, *extents), buffer, offset)
    if not extents or min(extents) <= 0:
        return None
    return _bytes_from(buffer, offset, *(buffer.lines(extents) or (buffer.element_bytes, ())))


def _placed(part: ByteRegion | None, tile: Buffer[int], offset: int = 0) -> ByteRegion | None:
    if not part or tile.start is None:
        return None
    return part.placed(tile.space, tile.root, tile.start + offset if offset else tile.start)


def valid_bytes(buffer: Buffer[int]) -> ByteRegion | None:
    return part_of(buffer, buffer.shape)


def whole_bytes(tile: Buffer[int]) -> ByteRegion | None:
    assert tile.frame
    shape = tile.tile.shape
    return _placed(tile_part(tile.frame, shape, *shape), tile)


def _window_of(
    tile: Buffer[int], corner: Sequence[int | None], shape: Sequence[int | None]
) -> ByteRegion | None:
    assert tile.frame
    offset = 0
    for at, extent, stride in zip(corner, tile.tile.shape, tile.frame.strides, strict=True):
        if at is None or not 0 <= at < extent:
            return None
        offset += at * stride * tile.element_bytes
    return part_of(tile, shape, offset)


class Step(NamedTuple):
    """One execution of an op that is neither arithmetic nor control flow."""

    instance: Instance
    point: ProgramPoint

    @property
    def op(self) -> Op:
        return self.instance.op


class Skipped(NamedTuple):
    """The ops inside `op` ran here, and were not followed: so many trips, where that is known."""

    op: Op
    point: ProgramPoint
    trips: int | None = None
    is_skimmed: bool = False  # but for its signals to other cores, which lie between two of these


class Skimmed(NamedTuple):
    """A signal to or from another core, on a trip of which nothing else is known."""

    instance: Instance
    point: ProgramPoint


class Undefined(NamedTuple):
    """Arithmetic that has no result for these operands, such as a division by zero."""

    instance: Instance
    point: ProgramPoint


class Untaken(NamedTuple):
    """Other launches run these regions here, or run them more often."""

    regions: Sequence[Region]


Event = Step | Skipped | Skimmed | Undefined | Untaken


class Deciders(NamedTuple):
    """The keys of the inputs that decide how often something is done."""

    of_loops: set[Hashable]
    of_branches: set[Hashable]

    def goes_with(self, other: "Deciders") -> bool:
        """Whether two counts can be compared. If not, a caller may keep their inputs in step."""
        mine, theirs = self.of_branches, other.of_branches
        return self.of_loops == other.of_loops and (mine <= theirs or theirs <= mine)


@dataclass(eq=False)
class Trace:
    core: Core
    events: list[Event] = field(default_factory=list)
    is_finished: bool = False  # else the budget ran out; what was seen until then is real
    steering: dict[Value, int] = field(default_factory=dict)  # the inputs that decided its path
    # For each branch and loop with a signal to another core inside: the keys of those that did.
    deciders: dict[Op, set[Hashable]] = field(default_factory=dict)

    def deciding(self, holds: Callable[[Op], bool] = lambda _: True) -> Deciders:
        """The inputs behind those branches and loops, or some of them."""
        found = Deciders(set(), set())
        for op, keys in self.deciders.items():
            if holds(op):
                (found.of_loops if op.spec.repeats else found.of_branches).update(keys)
        return found
