"""All the bytes that a tile, view or pointer can stand for, on any path and in any iteration."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from compiler.analysis.buffers import (
    Buffer,
    buffer_of,
    moved,
    own_buffer,
    rebound,
    slot_stride,
    somewhere_in,
    tile_part,
)
from compiler.analysis.byte_regions import FAR, ByteRegion, hulls
from compiler.analysis.integers import Integers, integers_of_ir
from compiler.analysis.value_flow import enclosing_loops, merged_in, viewed_by
from compiler.chip import Arch
from compiler.dialect.interfaces.flow import Call
from compiler.dialect.interfaces.integers import DIVIDE, REMAINDER
from compiler.dialect.interfaces.reaches import Computed, Element
from compiler.dialect.interfaces.views import Allocates, Rebinds, Reinterprets, Shapes, Slices
from compiler.dialect.ir import Op, Value, owner, producer
from compiler.dialect.types import Dim, MultiTileType, TileType, ViewType, narrowed, space_of
from compiler.integers.affine import Affine
from compiler.integers.domain import Integer, Range

_MOST_PLACES = 32  # a value that may be in more is taken to be anywhere between them
Place = Buffer[int | Affine[Hashable]]


class Slot(NamedTuple):
    """Slot `(counter // period + offset) % count` of a multi-buffer tile."""

    buffer: Value
    counter: Value
    offset: int
    period: int = 1


class _Unknown(NamedTuple):
    """The atom of an address: an operand, and the values that it can have."""

    value: Value
    members: range


class _Bounds:
    """What is known of operands before the kernel runs."""

    def __init__(self, integers: Integers[Value]) -> None:
        self._integers = integers

    def offset(self, value: Value, most: Dim = None) -> int | Affine[Hashable]:
        found = self._integers.of(value)
        if most is not None and found.constant is None:
            low, high = (min(max(end, 0), most) for end in found.range)
            found = Integer.within(Range(low, high), found.congruence)
        number = found.constant
        return Affine.atom(_Unknown(value, found.members)) if number is None else number

    def extent(self, value: Value) -> Dim:
        return self._integers.range(value).high

    def stride(self, value: Value) -> Dim:
        return self._integers.constant(value)


class Regions:
    """Follows the values of one function to their memory. Answers are remembered."""

    def __init__(self, function: Op, arch: Arch) -> None:
        self.integers = integers_of_ir()
        self._arch = arch
        self._bounds = _Bounds(self.integers)
        self._places: dict[Value, tuple[Place, ...]] = {}
        self._regions: dict[Value, tuple[ByteRegion, ...]] = {}
        self._bases: dict[Value, Value] = {}
        self._movers: dict[Value, list[Op]] = defaultdict(list)
        for op in function.nested():
            if isinstance(view := op.spec.view, Rebinds) and self._moves_tile(op, view):
                self._movers[self._base(op[view.source])].append(op)

    def _moves_tile(self, op: Op, view: Rebinds) -> bool:
        # A pop from GM loads into the queue's local ring, which the other core does not guard.
        is_loaded = (
            view.queue
            and not self._arch.queues_deliver_on_chip
            and isinstance(op[view.source].type, TileType)
        )
        return bool(view.address or is_loaded)

    def of(self, value: Value) -> tuple[ByteRegion, ...]:
        """One region for each place that the value may be in; none if it is not in memory."""
        if value not in self._regions:
            found = [region for place in self._places_of(value) for region in self._slots(place)]
            regions = tuple(dict.fromkeys(found) if len(found) > 1 else found)
            self._regions[value] = regions if len(regions) <= _MOST_PLACES else hulls(regions)
        return self._regions[value]

    def roots(self, value: Value) -> set[Hashable]:
        """Those of its regions. A view has the roots of what it shows, so no address is needed."""
        while (source := viewed_by(value)) and isinstance(owner(value).spec.view, Slices | Shapes):
            value = source
        return {place.root for place in self._places_of(value)}

    def may_overlap(self, first: Value, second: Value) -> bool:
        return any(a.overlaps(b) for a in self.of(first) for b in self.of(second))

    def reached(self, op: Op, role: str, value: Value) -> tuple[ByteRegion, ...]:
        """What an op may touch through an operand. Routines pad, so that is all of a tile."""
        if (reach := op.reaches().get(role)) is None:
            return self.of(value)
        places = self._places_of(value)
        if isinstance(reach, Computed) and isinstance(value.type, ViewType):
            return tuple(place.anywhere() for place in places)
        if not isinstance(reach, Element) or any(place.shape or place.parent for place in places):
            return self.of(value)
        offset = self._bounds.offset(op[reach.offset])
        starts = ((place, moved(place.start, [offset], [place.element_bytes])) for place in places)
        return tuple(_region_from(place, start, place.element_bytes, []) for place, start in starts)

    def around(
        self, pointer: Value, offset: Value | None, unit: int, extent: range
    ) -> tuple[ByteRegion, ...]:
        """The bytes of `extent`, counted from so many units behind a pointer."""
        shifts = [self._bounds.offset(offset) if offset else 0, extent.start]
        starts = ((p, moved(p.start, shifts, [unit, 1])) for p in self._places_of(pointer))
        return tuple(_region_from(place, start, len(extent), []) for place, start in starts)

    def slot(self, tile: Value) -> Slot | None:
        """Which slot a tile lies in, where the slots of a multi-buffer tile take turns."""
        while (source := viewed_by(tile)) and not isinstance(source.type, MultiTileType):
            tile = source
        if not source or merged_in(source) or not isinstance(view := owner(tile).spec.view, Slices):
            return None
        is_fixed = all(region.is_exact for region in self.of(source))
        may_move = not is_fixed and any(enclosing_loops(owner(source)))
        return None if may_move else self._turn(source, owner(tile)[view.offsets])

    def _turn(self, buffer: Value, index: Value) -> Slot | None:
        """Where the index is `(counter + constant) % count`, or the counter is divided first."""
        count, (_, semantics, operands, *_) = (
            narrowed(buffer.type, MultiTileType).count,
            self.integers.trace(index),
        )
        is_remainder = semantics and semantics.exact is REMAINDER.exact
        if not is_remainder or self.integers.constant(operands[1]) != count:
            return None
        form = self.integers.affine(operands[0])
        if form.constant < 0 or list(form.terms.values()) != [1]:
            return None
        (counter,) = form.terms
        if count.bit_count() > 1 and self.integers.range(counter).low < 0:
            return None  # the turns break where the counter wraps round
        _, semantics, operands, *_ = self.integers.trace(counter)
        if semantics and semantics.exact is DIVIDE.exact:
            period = self.integers.constant(operands[1])
            if period and period > 0 and self.integers.range(operands[0]).low >= 0:
                return Slot(buffer, operands[0], form.constant % count, period)
        return Slot(buffer, counter, form.constant % count)

    def _places_of(self, value: Value) -> tuple[Place, ...]:
        known, views = self._places, []
        while value not in known and (source := viewed_by(value)):
            views.append(value)
            value = source
        if value not in known:
            known[value] = self._merged(value) if merged_in(value) else self._own(value)
        places = known[value]
        for view in reversed(views):
            places = known[view] = tuple(
                buffer_of(view, p, self._bounds, self._arch) for p in places
            )
        return places

    def _base(self, value: Value) -> Value:
        """The value that is no view, behind any number of views."""
        views = []
        while value not in self._bases and (source := viewed_by(value)):
            views.append(value)
            value = source
        base = self._bases.get(value, value)
        self._bases.update(dict.fromkeys(views, base))
        return base

    def _own(self, value: Value) -> tuple[Place, ...]:
        op = producer(value)
        if space_of(value.type) is None:
            return ()
        if op and isinstance(op.spec.flow, Call):  # it may give back what it was given, or its own
            given = (place for operand in op.operands for place in self._places_of(operand))
            roots = dict.fromkeys([None, *(place.root for place in given)])
            return tuple(replace(somewhere_in(value, None), root=root) for root in roots)
        view = op.spec.view if op else None
        own: Place = buffer_of(value, None, self._bounds, self._arch) if view else own_buffer(value)
        moves = self._after_moves(value, own) if value in self._movers else ()
        is_declared = isinstance(view, Allocates) and view.is_declared
        return moves if moves and is_declared else (own, *moves)

    def _after_moves(self, base: Value, place: Place) -> tuple[Place, ...]:
        """A queue's entries lie anywhere in its ring."""
        moves = (rebound(op, place, self._bounds) for op in self._movers.get(base, ()))
        return tuple(replace(move, start=None) if move.root else move for move in moves)

    def _merged(self, merge: Value) -> tuple[Place, ...]:
        if space_of(merge.type) is None:
            return ()
        found = list(self._after_moves(merge, own_buffer(merge)))
        seen, waiting = set(), [(merge, True)]
        while waiting:
            if (visit := waiting.pop()) in seen:
                continue
            seen.add(visit)
            value, is_whole = visit
            base = self._base(value)
            if sources := merged_in(base):
                # A view of a carried value may move on each iteration, but stays inside its source.
                value, is_whole = base, is_whole and value is base
                if base not in self._places:
                    waiting += [(source, is_whole) for source in sources]
                    continue
            places = self._places_of(value)
            found += places if is_whole else (somewhere_in(merge, place) for place in places)
        distinct = {(place.start is None, _region(place), place.frame): place for place in found}
        if len(distinct) <= _MOST_PLACES:
            return tuple(distinct.values())
        return tuple(_within(merge, hull) for hull in hulls(region for _, region, _ in distinct))

    def _slots(self, place: Place) -> list[ByteRegion]:
        first, type = _region(place), place.type
        if not isinstance(type, MultiTileType) or place.start is None:
            return [first]
        return [
            first.moved(slot * slot_stride(type.slot, self._arch)) for slot in range(type.count)
        ]


def _within(value: Value, hull: ByteRegion) -> Place:
    """A place that is anywhere in a stretch of bytes, which stands as a view of single bytes."""
    own: Place = own_buffer(value)
    step = own.element_bytes
    stretch = replace(own, root=hull.root, start=hull.start, frame=None, strides=(1,))
    return somewhere_in(value, replace(stretch, shape=(-(-hull.run // step),)))


def _region(place: Place) -> ByteRegion:
    """A pointer, or a place whose start is not known, may reach all of its parent."""
    is_exact = True
    while (region := _own_region(place)) is None:
        if place.parent is None:
            return place.anywhere()
        place, is_exact = place.parent, False
    return region if is_exact else region.somewhere_inside


def _own_region(place: Place) -> ByteRegion | None:
    shape = place.tile.shape if place.frame else [FAR if n is None else n for n in place.shape]
    part = tile_part(place.frame, place.tile.shape, *shape) if place.frame else None
    if part and isinstance(place.start, int):
        region = part.placed(place.space, place.root, place.start)
    elif place.start is None or not (lines := place.lines(shape)):
        return None
    else:
        region = _region_from(place, place.start, *lines)
    if not place.frame:
        return region.somewhere_inside
    outer = place.parent
    is_in_subview = outer and outer.frame and outer.frame != outer.tile
    if outer and is_in_subview and isinstance(owner(place.value).spec.view, Reinterprets):
        # Whether a reinterpreted subview keeps the strides of the whole is up to the back end.
        return hulls([region, _region(outer)])[0]
    return region


def _region_from(
    place: Place, start: int | Affine[Hashable] | None, run: int, repeats: list[tuple[int, int]]
) -> ByteRegion:
    """Each unknown in an address repeats the region along one more axis."""
    if start is None:
        return place.anywhere()
    if isinstance(start, int):
        return ByteRegion.strided(place.space, place.root, start, run, repeats)
    first, spread = start.constant, []
    for atom, factor in start.terms.items():
        assert isinstance(atom, _Unknown)
        members = atom.members
        first += factor * members.start
        spread.append(
            ((members.stop - 1 - members.start) // members.step + 1, factor * members.step)
        )
    return ByteRegion.strided(place.space, place.root, first, run, repeats + spread, not spread)
