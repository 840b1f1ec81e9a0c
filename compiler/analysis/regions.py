"""The bytes of memory that a tile, view or pointer can stand for."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from compiler.analysis.ranges import Range, ir_ranges
from compiler.chip import Arch, Space
from compiler.dialect.aliases import Aliases
from compiler.dialect.ir import Op, Value, block_of, ops_in, owner, producer
from compiler.dialect.tile.buffers import PLANNED_ADDRESSES
from compiler.dialect.types import (
    COMPACT_MODES,
    ROW_MAJOR,
    MultiTileType,
    TileType,
    element_of,
    space_of,
)

FAR = 1 << 62  # beyond any address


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


class Regions:
    """Follows the values of one function to their memory. Answers are remembered."""

    def __init__(self, function: Op, arch: Arch) -> None:
        self._ranges = ir_ranges()
        self._known: dict[Value, tuple[Region, ...]] = {}
        self._rebound: dict[Value, list[Region]] = defaultdict(list)
        for op in function.nested("pto.tassign", "pto.tpop"):
            tile = _chain(op["tile"])[-1]
            if op.name == "pto.tassign":
                self._rebound[tile].append(self._placed(op.tile("tile"), op["addr"]))
            elif arch is Arch.A3 and isinstance(tile.type, TileType):
                # Each pop loads into the queue's local ring, which the other core does not guard.
                self._rebound[tile].append(Region(tile.type.space, op["pipe_handle"]))

    def of(self, value: Value) -> tuple[Region, ...]:
        """One region for each place that the value may be in; none if it is not in memory."""
        if value not in self._known:
            *views, base = _chain(value)
            if base not in self._known:
                merges = _merged(base)
                self._known[base] = self._union(base) if merges else self._own(base)
            for view in reversed(views):
                if view not in self._known:
                    self._known[view] = self._viewed(view, self._known[base])
                base = view
        return self._known[value]

    def element(self, pointer: Value, offset: Value) -> tuple[Region, ...]:
        """The element at an offset from a pointer."""
        size = element_of(pointer.type).bytes
        root, low, high = self._address(pointer)
        if root is None:
            return self.of(pointer)
        index = self._ranges.of(offset)
        low, high = low + index.low * size, high + index.high * size
        return (self.of(root)[0].lines(low, 1, high - low + size, 0, low == high),)

    def _own(self, value: Value) -> tuple[Region, ...]:
        type, op = value.type, producer(value)
        if (space := space_of(type)) is None:
            return ()
        rebound = tuple(dict.fromkeys(self._rebound.get(value, ())))
        if isinstance(type, MultiTileType):
            return self._slots(value, type)
        if op and op.name == "pto.declare_tile" and rebound:
            return rebound
        if isinstance(type, TileType):
            if op and (address := op.get("addr")):
                return self._placed(type, address), *rebound
            return Region(space, value, 0, tile_bytes(type), is_exact=True), *rebound
        is_from_integer = op and op.name in ("pto.inttoptr", "pto.castptr")
        return (Region(space, None if is_from_integer else value),)

    def _placed(self, tile: TileType, address: Value) -> Region:
        low, high = self._ranges.of(address)
        return Region(tile.space, None, max(low, 0), high + tile_bytes(tile), is_exact=low == high)

    def _slots(self, buffer: Value, type: MultiTileType) -> tuple[Region, ...]:
        op, size = producer(buffer, "pto.alloc_multi_tile"), tile_bytes(type.slot)
        first = Region(type.slot.space, buffer, 0, size, is_exact=True)
        shifts = [size * index for index in range(type.count)]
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
            base = _chain(value)[-1]
            if sources := _merged(base):
                # A view of a carried value may move on each trip, but stays inside its source.
                waiting += [(source, is_whole and value is base) for source in sources]
            else:
                found += self.of(value) if is_whole else map(_somewhere_in, self.of(value))
        return tuple(dict.fromkeys(region._replace(slot=None) for region in found))

    def _viewed(self, view: Value, sources: tuple[Region, ...]) -> tuple[Region, ...]:
        op = owner(view)
        if op.name == "pto.subview":
            return tuple(self._part(op, source) for source in sources)
        if op.name == "pto.multi_tile_get":
            return self._picked(op, sources)
        if op.name == "pto.partition_view" and (window := self._window(op)):
            return (window,)
        if isinstance(view.type, TileType):
            return sources
        return tuple(map(_somewhere_in, sources))

    def _picked(self, op: Op, slots: tuple[Region, ...]) -> tuple[Region, ...]:
        buffer, index = op["source"], op["slot"]
        count, constant = buffer.type.count, self._ranges.constant(index)
        if constant is not None and 0 <= constant < count and not _merged(buffer):
            return (slots[constant],)
        wrap = producer(index, "arith.remui", "arith.remsi")
        if not wrap or self._ranges.constant(wrap["rhs"]) != count:
            return slots
        counter, offset = wrap["lhs"], 0
        while step := producer(counter, "arith.addi"):
            if (amount := self._ranges.constant(step["rhs"])) is None or amount < 0:
                break
            counter, offset = step["lhs"], offset + amount
        if count.bit_count() > 1 and self._ranges.of(counter).low < 0:
            return slots  # the turns break where the counter wraps round
        return tuple(slot._replace(slot=Slot(buffer, counter, offset % count)) for slot in slots)

    def _part(self, subview: Op, source: Region) -> Region:
        if not source.is_exact:
            return source
        tile = subview.tile("source")
        spans, is_exact = [], True
        for offset, size, extent in zip(
            subview.all("offsets"), subview.attr("sizes"), tile.shape, strict=True
        ):
            low, high = self._ranges.of(offset)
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
        count = -(-last // depth) - first // depth
        return source.lines(start, count, (right - left) * step, pitch, is_exact)

    def _address(self, pointer: Value) -> tuple[Value | None, int, int]:
        """The argument that a pointer counts from, if it is known, and the least and most bytes."""
        low = high = 0
        while step := producer(pointer, "pto.addptr"):
            offset, size = self._ranges.of(step["offset"]), element_of(pointer.type).bytes
            pointer, low, high = step["ptr"], low + offset.low * size, high + offset.high * size
        return pointer if owner(pointer).name == "func.func" else None, low, high

    def _window(self, partition: Op) -> Region | None:
        tensor = producer(partition["source"], "pto.make_tensor_view")
        if not tensor or tensor.attr("layout") not in (None, "nd", "dn"):
            return None
        root, low, high = self._address(tensor["ptr"])
        if root is None or _merged(root):
            return None
        size = element_of(tensor.result.type).bytes
        axes = []  # the bytes of a step, and the indices that may be touched
        is_exact = low == high
        for values in zip(
            tensor.all("strides"), partition.all("offsets"), partition.all("sizes"), strict=True
        ):
            stride, offset, count = map(self._ranges.of, values)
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
        pitch, more_lines = max(axes) if len(axes) > 1 or (axes and axes[0][0] != size) else (0, 0)
        run = high - low + sum(step * steps for step, steps in axes) - pitch * more_lines + size
        is_exact &= sum(step != size for step, _ in axes) <= 1
        return self.of(root)[0].lines(low, more_lines + 1, run, pitch, is_exact)


def _somewhere_in(region: Region) -> Region:
    return region._replace(is_exact=False)


def _padding(tile: TileType) -> int:
    return int(COMPACT_MODES[tile.compact] == "row_plus_one")


def tile_bytes(tile: TileType) -> int:
    """From its first byte to its last, with any padding between its lines."""
    lines = tile.rows if tile.blayout == ROW_MAJOR else tile.cols
    return tile.bytes + _padding(tile) * (lines - 1) * element_of(tile).bytes


def _chain(value: Value) -> list[Value]:
    """The value, then what it is a view of, and so on."""
    chain = [value]
    while (op := producer(value)) and not op.regions and op.name != "arith.select":
        if alias := op.spec.fact(Aliases):
            value = op[alias.operand]
        elif op.name == "pto.inttoptr" and (cast := producer(op["addr"], "pto.ptrtoint")):
            value = cast["ptr"]
        elif op.operands:  # casts, `pto.tassign`, post-updated pointers
            in_memory = (v for v in op.operands if space_of(v.type) is space_of(chain[-1].type))
            value = next(in_memory, op.operands[0])
        if value is chain[-1] or space_of(value.type) is None:
            break
        chain.append(value)
    return chain


def _merged(value: Value) -> list[Value]:
    """The values that control flow may make this one."""
    op, index, block = owner(value), getattr(value, "index", 0), block_of(value)
    is_result = producer(value) is not None
    if op.name == "arith.select":
        return list(op.operands[1:])
    if not is_result and block and block.prev_block:
        jumps = (jump for jump in _terminators(op) if block in jump.successors)
        return [passed for jump in jumps for passed in jump.operands if passed.type == value.type]
    if op.name == "scf.for":
        index -= not is_result  # the counter comes first
        return [op.all("inits")[index], *(end.operands[index] for end in _terminators(op))]
    if op.name == "scf.while":
        condition, end = _terminators(op)
        if block is op.body:
            return [op.operands[index], end.operands[index]]
        return [condition.operands[index + 1]]
    if is_result:
        return [end.operands[index] for end in _terminators(op) if not end.successors]
    return list(op.operands[index : index + 1])


def _terminators(op: Op) -> Iterator[Op]:
    for region in op.regions:
        for block in region.blocks:
            yield from ops_in(block)[-1:]
