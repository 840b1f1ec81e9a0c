"""The bytes of memory that a tile, view or pointer can stand for."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from compiler.analysis.aliasing import merged_in, viewed_by
from compiler.analysis.ranges import Range, ir_ranges
from compiler.chip import MEMORIES, Arch, Space
from compiler.dialect.ir import Op, Value, owner, producer
from compiler.dialect.tile.storage.buffers import PLANNED_ADDRESSES
from compiler.dialect.tile.storage.pointers import AddressCast
from compiler.dialect.types import (
    COMPACT_MODES,
    ROW_MAJOR,
    MultiTileType,
    TileType,
    element_of,
    space_of,
)
from compiler.rounding import ceil_div

FAR = 1 << 62  # beyond any address
_MOST_PLACES = 32  # a value that may be in more is taken to be anywhere between them


class Slot(NamedTuple):
    """Slot `(counter + offset) % count` of a multi-buffer tile."""

    buffer: Value
    counter: Value
    offset: int


class Region(NamedTuple):
    """Bytes from `start` up to `end`; with a `pitch`, only the first `run` of every `pitch`.

    Addresses count from `root`: an argument, a tile with no address yet, or a queue. Different
    roots never overlap. With no root they are absolute, which in GM may be behind any root.
    """

    space: Space
    root: Value | None
    start: int = -FAR
    end: int = FAR
    run: int = 0
    pitch: int = 0
    is_exact: bool = False  # the value covers all of it, and is not just somewhere inside
    slot: Slot | None = None

    def overlaps(self, other: "Region") -> bool:
        if self.space is not other.space:
            return False
        if self.root is not other.root:
            return self.space is Space.GM and (self.root is None or other.root is None)
        start, end = max(self.start, other.start), min(self.end, other.end)
        if start >= end:
            return False
        if self.pitch and self.pitch == other.pitch:
            shift = (other.start - self.start) % self.pitch
            return shift < self.run or shift + other.run > self.pitch
        return self._reaches(start, end) and other._reaches(start, end)

    def _reaches(self, start: int, end: int) -> bool:
        if not self.pitch:
            return True
        column = (start - self.start) % self.pitch
        return column < self.run or start - column + self.pitch < end

    def lines(self, start: int, count: int, run: int, pitch: int, is_exact: bool) -> "Region":
        """`count` runs in the same memory."""
        end = start + (count - 1) * pitch + run
        if run >= pitch:
            run = pitch = 0
        return Region(self.space, self.root, start, end, run, pitch, is_exact, self.slot)


def shared_bytes(first: Region, *others: Region) -> range | None:
    """The first stretch of bytes that lies in all these exact regions."""
    if not all(map(first.overlaps, others)):
        return None
    regions = (first, *others)
    start, end = max(region.start for region in regions), min(region.end for region in regions)
    while start < end:
        stretches = [_stretch_from(start, region) for region in regions]
        start = max(stretch.start for stretch in stretches)
        if start < (stop := min(stretch.stop for stretch in stretches)) and start < end:
            return range(start, min(stop, end))
    return None


def _stretch_from(address: int, region: Region) -> range:
    if not region.pitch:
        return range(address, region.end)
    line = address - (address - region.start) % region.pitch
    if address >= line + region.run:
        line += region.pitch
    return range(max(address, line), line + region.run)


class _Pointer(NamedTuple):
    """A pointer lies `low` to `high` bytes after `base`."""

    base: Value
    low: int = 0
    high: int = 0

    @property
    def is_from_argument(self) -> bool:
        return owner(self.base).name == "func.func" and not merged_in(self.base)


class Regions:
    """Follows the values of one function to their memory. Answers are remembered."""

    def __init__(self, function: Op, arch: Arch) -> None:
        self.ranges = ir_ranges()
        self._arch = arch
        self._known: dict[Value, tuple[Region, ...]] = {}
        self._bases: dict[Value, Value] = {}
        self._pointers: dict[Value, _Pointer] = {}
        self._rebound: dict[Value, list[Region]] = defaultdict(list)
        for op in function.nested("pto.tassign", "pto.tpop"):
            tile = self._base(op["tile"])
            if op.name == "pto.tassign":
                self._rebound[tile].append(self._placed(op.tile("tile"), op["addr"]))
            elif arch is Arch.A3 and isinstance(tile.type, TileType):
                # Each pop loads into the queue's local ring, which the other core does not guard.
                self._rebound[tile].append(Region(tile.type.space, op["pipe_handle"]))

    def of(self, value: Value) -> tuple[Region, ...]:
        """One region for each place that the value may be in; none if it is not in memory."""
        known, views = self._known, []
        while value not in known and (source := viewed_by(value)):
            views.append(value)
            value = source
        if value not in known:
            known[value] = self._union(value) if merged_in(value) else self._own(value)
        regions = known[value]
        for view in reversed(views):
            regions = known[view] = self._viewed(view, regions)
        return regions

    def element(self, pointer: Value, offset: Value) -> tuple[Region, ...]:
        """The element at an offset from a pointer."""
        size, start = _element_bytes(pointer), self._pointer(pointer)
        if not start.is_from_argument:
            return self.of(pointer)
        index = self.ranges.of(offset)
        low, high = start.low + index.low * size, start.high + index.high * size
        return (self.of(start.base)[0].lines(low, 1, high - low + size, 0, low == high),)

    def _base(self, value: Value) -> Value:
        """The value that is no view, behind any number of views."""
        views = []
        while value not in self._bases and (source := viewed_by(value)):
            views.append(value)
            value = source
        base = self._bases.get(value, value)
        self._bases.update(dict.fromkeys(views, base))
        return base

    def _own(self, value: Value) -> tuple[Region, ...]:
        type, op = value.type, producer(value)
        if (space := space_of(type)) is None:
            return ()
        rebound = tuple(dict.fromkeys(self._rebound.get(value, ())))
        if op and op.name == "func.call":  # it may give back what it was given, or its own
            given = (region for operand in op.operands for region in self.of(operand))
            roots = dict.fromkeys([None, *(region.root for region in given)])
            return tuple(Region(space, root) for root in roots)
        if isinstance(type, MultiTileType):
            return self._slots(value, type)
        if op and op.name == "pto.declare_tile" and rebound:
            return rebound
        if isinstance(type, TileType):
            if op and (address := op.get("addr")):
                return self._placed(type, address), *rebound
            return Region(space, value, 0, tile_bytes(type), is_exact=True), *rebound
        is_from_integer = op and op.spec.fact(AddressCast)
        return (Region(space, None if is_from_integer else value),)

    def _placed(self, tile: TileType, address: Value) -> Region:
        low, high = self.ranges.of(address)
        return Region(tile.space, None, max(low, 0), high + tile_bytes(tile), is_exact=low == high)

    def _slots(self, buffer: Value, type: MultiTileType) -> tuple[Region, ...]:
        op, stride = producer(buffer, "pto.alloc_multi_tile"), slot_stride(type.slot, self._arch)
        first = Region(type.slot.space, buffer, 0, tile_bytes(type.slot), is_exact=True)
        shifts = [stride * index for index in range(type.count)]
        if op and op.has(PLANNED_ADDRESSES):
            first, shifts = first._replace(root=None), op.attr(PLANNED_ADDRESSES)
        elif op and op.has("addr"):
            first = self._placed(type.slot, op["addr"])
        return tuple(first._replace(start=first.start + by, end=first.end + by) for by in shifts)

    def _union(self, merge: Value) -> tuple[Region, ...]:
        found: list[Region] = list(self._rebound.get(merge, ()))
        seen, waiting = set(), [(merge, True)]
        while waiting:
            if (visit := waiting.pop()) in seen:
                continue
            seen.add(visit)
            value, is_whole = visit
            base = self._base(value)
            if sources := merged_in(base):
                # A view of a carried value may move on each trip, but stays inside its source.
                value, is_whole = base, is_whole and value is base
                if base not in self._known:
                    waiting += [(source, is_whole) for source in sources]
                    continue
            found += self.of(value) if is_whole else map(_somewhere_in, self.of(value))
        places = dict.fromkeys(region._replace(slot=None) for region in found)
        return tuple(places) if len(places) <= _MOST_PLACES else _hulls(places)

    def _viewed(self, view: Value, sources: tuple[Region, ...]) -> tuple[Region, ...]:
        op = owner(view)
        if op.name == "pto.subview":
            return tuple(self._part(op, source) for source in sources)
        if op.name == "pto.multi_tile_get":
            return self._picked(op, sources)
        if op.name == "pto.partition_view" and (window := self._window(op)):
            return (window,)
        if op.name in ("pto.treshape", "pto.bitcast"):
            return tuple(map(_without_gaps, sources))
        if isinstance(view.type, TileType):
            return sources
        return tuple(map(_somewhere_in, sources))

    def _picked(self, op: Op, slots: tuple[Region, ...]) -> tuple[Region, ...]:
        buffer, index = op["source"], self.ranges.constant(op["slot"])
        if len(slots) != buffer.type.count or merged_in(buffer):
            return slots
        if index is not None and 0 <= index < len(slots):
            return (slots[index],)
        may_move = not slots[0].is_exact and owner(buffer).enclosing("scf.for", "scf.while")
        turn = None if may_move else self._turn(buffer, op["slot"])
        return tuple(slot._replace(slot=turn) for slot in slots)

    def _turn(self, buffer: Value, index: Value) -> Slot | None:
        """Where the index is `(counter + constant) % count`."""
        count, wrap = buffer.type.count, producer(index, "arith.remui", "arith.remsi")
        if not wrap or self.ranges.constant(wrap["rhs"]) != count:
            return None
        counter, offset = wrap["lhs"], 0
        while step := producer(counter, "arith.addi"):
            if (amount := self.ranges.constant(step["rhs"])) is None or amount < 0:
                break
            counter, offset = step["lhs"], offset + amount
        if count.bit_count() > 1 and self.ranges.of(counter).low < 0:
            return None  # the turns break where the counter wraps round
        return Slot(buffer, counter, offset % count)

    def _part(self, subview: Op, source: Region) -> Region:
        if not source.is_exact:
            return source
        tile = subview.tile("source")
        spans, is_exact = [], True
        for offset, size, extent in zip(
            subview.all("offsets"), subview.attr("sizes"), tile.shape, strict=True
        ):
            low, high = self.ranges.of(offset)
            if low != high:
                last = max(extent - size, 0)
                low, high, is_exact = min(max(low, 0), last), max(min(high, last), 0), False
            spans.append((low, high + size))
        # A line is a row of boxes, or in a column-major tile a column of them.
        major = 0 if tile.blayout == ROW_MAJOR else 1
        (first, last), (left, right), depth = spans[major], spans[1 - major], tile.box[major]
        step = depth * element_of(tile).bytes
        pitch = source.pitch or (tile.shape[1 - major] + _padding(tile)) * step
        start = source.start + first // depth * pitch + left * step
        count = ceil_div(last, depth) - first // depth
        return source.lines(start, count, (right - left) * step, pitch, is_exact)

    def _pointer(self, pointer: Value) -> _Pointer:
        steps = []
        while pointer not in self._pointers and (step := producer(pointer, "pto.addptr")):
            steps.append(step)
            pointer = step["ptr"]
        found = self._pointers.get(pointer) or _Pointer(pointer)
        for step in reversed(steps):
            (low, high), size = self.ranges.of(step["offset"]), _element_bytes(step.result)
            found = _Pointer(found.base, found.low + low * size, found.high + high * size)
            self._pointers[step.result] = found
        return found

    def _window(self, partition: Op) -> Region | None:
        tensor = producer(partition["source"], "pto.make_tensor_view")
        if not tensor or tensor.attr("layout") not in (None, "nd", "dn"):
            return None
        if not (pointer := self._pointer(tensor["ptr"])).is_from_argument:
            return None
        size, (base, low, high) = _element_bytes(tensor.result), pointer
        axes = []  # the bytes of a step, and how many steps may be taken
        is_exact = low == high
        for values in zip(
            tensor.all("strides"), partition.all("offsets"), partition.all("sizes"), strict=True
        ):
            stride, offset, count = map(self.ranges.of, values)
            indices = Range(max(offset.low, 0), offset.high + count.high - 1)
            if indices == (0, 0):
                continue
            if stride.constant is None or stride.low < 0:
                return None
            is_exact &= offset.constant is not None and count.constant is not None
            low += indices.low * stride.low * size
            high += indices.low * stride.low * size
            if indices.high > indices.low:
                axes.append((stride.low * size, indices.high - indices.low))
        # The axis with the longest step gives the lines; all others lie within one line.
        is_one_line = [step for step, _ in axes] in ([], [size])
        pitch, more_lines = (0, 0) if is_one_line else max(axes)
        run = high - low + sum(step * steps for step, steps in axes) - pitch * more_lines + size
        is_exact &= sum(step != size for step, _ in axes) <= 1
        return self.of(base)[0].lines(low, more_lines + 1, run, pitch, is_exact)


def _element_bytes(value: Value) -> int:
    return max(element_of(value.type).bytes, 1)  # an `i1` takes a byte


def _somewhere_in(region: Region) -> Region:
    return region._replace(is_exact=False)


def _without_gaps(region: Region) -> Region:
    """A tile that is read as another type has lines of its own, not those of a subview."""
    return region._replace(run=0, pitch=0, is_exact=False) if region.pitch else region


def _hulls(regions: Iterable[Region]) -> tuple[Region, ...]:
    """One region for each memory, from the first byte of these to the last."""
    hulls: dict[tuple[Space, Value | None], Region] = {}
    for space, root, start, end, *_ in regions:
        if hull := hulls.get((space, root)):
            start, end = min(start, hull.start), max(end, hull.end)
        hulls[space, root] = Region(space, root, start, end)
    return tuple(hulls.values())


def _padding(tile: TileType) -> int:
    return int(COMPACT_MODES[tile.compact] == "row_plus_one")


def tile_bytes(tile: TileType) -> int:
    """From its first byte to its last, with any padding between its lines."""
    lines = tile.rows if tile.blayout == ROW_MAJOR else tile.cols
    return tile.bytes + _padding(tile) * (lines - 1) * element_of(tile).bytes


def slot_stride(slot: TileType, arch: Arch) -> int:
    """The bytes from one slot of a multi-buffer tile to the next."""
    memory = MEMORIES[arch].get(slot.space)
    return memory.aligned(tile_bytes(slot)) if memory else tile_bytes(slot)
