"""Which writes each read of a tile may see: reaching definitions, over the bytes of tiles.

Generators give one address to many tiles. Most only take turns there, but some hand data on: a
column is written under one name, and read as a row under another. Only those are aliases.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from compiler.analysis.allocations import Allocations
from compiler.analysis.buffers import slot_stride, tile_bytes
from compiler.analysis.contents.areas import common_part
from compiler.analysis.dominance import post_order
from compiler.analysis.integers import integers_of_ir
from compiler.analysis.value_flow import has_jumps, merged_in, viewed_by
from compiler.chip import Arch
from compiler.dialect.fields import tile_type
from compiler.dialect.interfaces.flow import Branch, CountedLoop, Once
from compiler.dialect.interfaces.views import Slices
from compiler.dialect.ir import Op, Value, ops_in, owner, resized_by, users
from compiler.dialect.kinds import Effect
from compiler.dialect.types import MultiTileType, TileType, space_of
from compiler.integers.domain import Integer, Range
from pto_ls.analysis.refactorings.draft import Draft


class Write(NamedTuple):
    op: Op
    tile: Value  # the allocation, argument or queue entry that it goes to
    carried_by: Op | None = None  # the loop in an earlier trip of which it ran


class Handover(NamedTuple):
    """`reader` may see what `write` left, through its operand `role`, which lies in `tile`."""

    write: Write
    reader: Op
    role: str
    tile: Value


_Visible = dict[Value, frozenset[Write]]


def is_tile(value: Value) -> bool:
    return isinstance(value.type, TileType | MultiTileType)


def _sources(value: Value) -> list[Value]:
    return [source] if (source := viewed_by(value)) else merged_in(value)


def roots_of(value: Value) -> list[Value]:
    """The values with memory of their own, in one of which this tile or view lies."""
    return [each for each in post_order(value, _sources) if not _sources(each)]


def size_of(tile: Value, arch: Arch) -> int:
    type = tile.type
    if isinstance(type, MultiTileType):
        return type.count * slot_stride(type.slot, arch)
    return tile_bytes(tile_type(tile))


class TileFlow:
    """`clashes` are pairs of a writer and a reader that, by the checker, meet by mistake."""

    def __init__(self, draft: Draft, clashes: Collection[tuple[Op, Op]]) -> None:
        function = draft.function
        self._arch, self._integers = draft.arch, integers_of_ir()
        self._allocations, self._roots = Allocations(function), cache(roots_of)
        self.bytes: dict[Value, range] = {}  # of each tile that has a constant address
        for op in (function, *function.nested()):
            if has_jumps(op):
                raise draft.refusal(op, "has jumps, through which tiles are not followed")
            if op.spec.allocates_tile and (address := self._allocations.address(op.result)):
                if (start := self._integers.constant(address)) is None:
                    raise draft.refusal(op, "has an address that is known only at run time")
                self.bytes[op.result] = range(start, start + size_of(op.result, draft.arch))
            elif getattr(op.spec.view, "address", None):
                raise draft.refusal(op, "moves a tile while the kernel runs")
        self._apart = {
            frozenset((written, read))
            for writer, reader in clashes
            for written in self._touched(writer, Effect.WRITE | Effect.SCRATCH)
            for read in self._touched(reader, Effect.READ)
            if written is not read
        }
        self._counters: dict[Value, Integer] = {}  # of the loops that are being gone through
        self._neighbours = cache(self._overlapping)
        self._found: dict[Handover, None] = {}
        self.reached: dict[Op, None] = {}  # the ops that may run, in order
        self._run(ops_in(function.body), {})
        self.through: dict[Value, list[Handover]] = defaultdict(list)
        self.into: dict[Op, list[Handover]] = defaultdict(list)
        self.out_of: dict[Op, list[Handover]] = defaultdict(list)
        self.aliases: dict[Value, dict[Value, None]] = defaultdict(dict)
        for each in self._found:
            self.through[each.tile].append(each)
            self.into[each.reader].append(each)
            self.out_of[each.write.op].append(each)
            if each.tile is not each.write.tile:
                self.aliases[each.tile][each.write.tile] = None
                self.aliases[each.write.tile][each.tile] = None

    def _touched(self, op: Op, how: Effect) -> list[Value]:
        values = (value for _, value, effect in self._effects(op) if effect & how)
        return [root for value in values for root in self._roots(value)]

    def _effects(self, op: Op) -> Iterator[tuple[str, Value, Effect]]:
        if op.spec.is_call:
            yield from (("", v, Effect.READ | Effect.WRITE) for v in op.operands if is_tile(v))
        elif not op.spec.view:
            yield from (found for found in op.effects() if is_tile(found[1]))

    def _overlapping(self, tile: Value) -> list[Value]:
        own, space = self.bytes.get(tile, range(0)), space_of(tile.type)
        return [
            other
            for other, theirs in self.bytes.items()
            if common_part(own, theirs) and other is not tile and space_of(other.type) is space
            if frozenset((tile, other)) not in self._apart
        ]

    def _run(self, ops: list[Op], visible: _Visible) -> _Visible:
        for op in ops:
            self.reached[op] = None
            if op.regions:
                visible = self._run_regions(op, visible)
                continue
            effects = [found for found in self._effects(op) if not found[2].is_scratch]
            for role, value, effect in effects:
                for tile in self._roots(value) if effect.reads else ():
                    seen = visible.get(tile, ())
                    self._found.update((Handover(write, op, role, tile), None) for write in seen)
            for role, value, effect in effects:
                if effect.writes:
                    self._write(op, role, value, visible)
        return visible

    def _run_regions(self, op: Op, before: _Visible) -> _Visible:
        flow, regions = op.spec.flow, list(op.regions)
        if isinstance(flow, Branch):
            if (selector := self._integers.constant(op.operands[0])) is not None:
                regions = [flow.taken(op, selector)]
            ways = ([inner for block in r.blocks for inner in ops_in(block)] for r in regions)
            return _joined(*(self._run(way, dict(before)) for way in ways))
        body = [inner for region in regions for block in region.blocks for inner in ops_in(block)]
        if isinstance(flow, Once):
            return self._run(body, before)
        return self._run_loop(op, body, before)

    def _run_loop(self, loop: Op, body: list[Op], before: _Visible) -> _Visible:
        inside, outer, known = set(loop.nested()), self._integers, self._counters
        trips, least = self._trips(loop)
        after, ends = before, [before]
        for counter in trips:
            self._counters = known | counter
            self._integers = integers_of_ir(self._counters) if counter else outer
            carried = {
                tile: frozenset(w._replace(carried_by=loop) if w.op in inside else w for w in seen)
                for tile, seen in after.items()
            }
            ends.append(after := self._run(body, dict(before) if after is before else carried))
        self._integers, self._counters = outer, known
        return _joined(*ends[least:])

    def _trips(self, loop: Op) -> tuple[list[dict[Value, Integer]], int]:
        """Enough trips to see all that the loop does, with its counter; and how many surely run.

        Where it has branches, the first trip is told from the others, as it often starts a sum.
        """
        if not isinstance(loop.spec.flow, CountedLoop):
            return [{}, {}], 0
        lower, upper, step = map(self._integers.range, CountedLoop.bounds(loop))
        least = int(lower.high < upper.low) + (lower.high + step.high < upper.low)
        has_branch = any(isinstance(op.spec.flow, Branch) for op in loop.nested())
        if lower.constant is None or step.low <= 0 or not has_branch:
            return [{}, {}], least
        counter, second = CountedLoop.counter(loop), lower.low + step.low
        later = {counter: Integer(Range(second, max(upper.high, second + 1)))}
        return [{counter: Integer.exactly(lower.low)}, later, later], least

    def _write(self, op: Op, role: str, value: Value, visible: _Visible) -> None:
        roots = self._roots(value)
        cut = [v for v in post_order(value, _sources) if isinstance(owner(v).spec.view, Slices)]
        is_part = not all(map(_is_only_slot, cut))
        fills = len(roots) == 1 and not is_part and not op.spec.is_call
        fills = fills and op.fills_result(self._arch) and role not in op.reaches()
        for tile in roots:
            new = frozenset([Write(op, tile)])
            # Between two resizings, a write may leave out what a later read sees.
            hides_own = fills and sum(resized_by(user) is tile for user in users(tile)) < 2
            visible[tile] = new if hides_own else visible.get(tile, frozenset()) | new
            is_whole = (
                fills and not cut and self._allocations.valid_shape(value) == tile_type(value).shape
            )
            for other in self._neighbours(tile):
                old = visible.get(other, frozenset())
                if is_whole or (hides_own and self._have_same_valid_part(value, other)):
                    old = frozenset(w for w in old if not self._is_covered(w.tile, other, tile))
                visible[other] = old | new

    def _have_same_valid_part(self, first: Value, second: Value) -> bool:
        """Whether two tiles are allocated alike, and never resized."""
        is_resized = any(resized_by(user) for tile in (first, second) for user in users(tile))
        is_alike = tuple(owner(first).operands) == tuple(owner(second).operands)
        return is_alike and first.type == second.type and not is_resized

    def _is_covered(self, earlier: Value, reader: Value, later: Value) -> bool:
        """Whether `later` holds all the bytes that the other two tiles share."""
        shared = common_part(self.bytes[earlier], self.bytes[reader])
        return common_part(shared, self.bytes[later]) == shared


def is_slot(value: Value) -> bool:
    source = viewed_by(value)
    return source is not None and isinstance(source.type, MultiTileType)


def _is_only_slot(value: Value) -> bool:
    """Whether no other slot of its buffer has a name while this one has."""
    if not is_slot(value):
        return False
    own, (buffer,) = owner(value), _sources(value)
    others = (op for op in users(buffer) if op is not own)
    pairs = (pair for op in others for pair in ((own.parent, op), (op.parent, own)))
    return not any(block and block.is_ancestor(op) for block, op in pairs)


def _joined(first: _Visible, *others: _Visible) -> _Visible:
    joined = dict(first)
    for other in others:
        for tile, writes in other.items():
            joined[tile] = writes | joined.get(tile, writes)
    return joined
