"""Whether two loads or stores of a vector scope may touch one byte of UB. Unknown is yes.

Two tests can rule that out: the regions that each may reach on any trip are apart, or the
difference of their affine addresses keeps them apart on the trips in question.
"""

from collections.abc import Sequence, Set
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Block, BlockArgument

from compiler.analysis.byte_regions import FAR, ByteRegion
from compiler.analysis.lanes import constant_lanes, lanes_in
from compiler.analysis.memory_barriers import Streams, loads_behind
from compiler.analysis.regions import Regions
from compiler.chip import BLOCK_BYTES, REGISTER_BYTES, Arch
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.interfaces.reaches import Computed
from compiler.dialect.ir import Op, Value, block_of
from compiler.dialect.vpto.barriers import AccessClass, access_class
from compiler.dialect.vpto.vector.addressing import Addressing, OffsetUnit
from compiler.dialect.vpto.vector.stream_rules import StreamRole
from compiler.integers.affine import Affine
from compiler.integers.domain import Range

_ANYWHERE = range(-FAR // 2, FAR // 2)
# A stream works on whole blocks, and so reaches before and behind its own bytes.
_AROUND_STREAM = range(-BLOCK_BYTES, REGISTER_BYTES + BLOCK_BYTES)
_SCALAR_ADDRESS = Addressing("ptr", "offset")


class UbAccess(NamedTuple):
    op: Op
    of_class: AccessClass
    address: Affine[Value]
    extent: range  # it stays within these bytes, counted from its address
    regions: Sequence[ByteRegion]
    awaited: Set[Op]  # the loads whose data it stores


class Dependences:
    """For one function, whose addresses must not change meanwhile."""

    def __init__(self, function: Op, arch: Arch) -> None:
        self._function, self._arch = function, arch
        self._streams = Streams()

    @cached_property
    def _regions(self) -> Regions:
        return Regions(self._function, self._arch)

    def access_of(self, op: Op) -> UbAccess | None:
        if not (own := access_class(op)):
            return None
        integers = self._regions.integers
        addressing: Addressing = op.spec.fact(Addressing) or _SCALAR_ADDRESS
        base, unit, extent = op[addressing.base], addressing.unit_bytes(op), self._extent(op)
        offset = op[addressing.offset or ""] if addressing.adds_offset(op) else None
        if offset and addressing.unit is OffsetUnit.BLOCK and integers.range(offset).low < 0:
            extent = _ANYWHERE  # the instruction takes it as unsigned
        address = integers.affine(base) + (integers.affine(offset) * unit if offset else 0)
        regions = self._regions.around(base, offset, unit, extent)
        awaited = loads_behind(op, on_every_path=True) if own.is_store else frozenset[Op]()
        return UbAccess(op, own, address, extent, regions, awaited)

    def _extent(self, op: Op) -> range:
        if not (addressing := op.spec.fact(Addressing)):
            return range(op.element("ptr").bytes)
        reach = op.reaches().get(addressing.base)
        if op.spec.fact(StreamRole):
            return _AROUND_STREAM if reach or addressing.offset else _ANYWHERE
        if not isinstance(reach, Computed) or op.has("offsets"):
            return _ANYWHERE
        if not reach.is_complete:
            return range(REGISTER_BYTES)
        unknown: list[str] = []

        def at_most(name: str, _: int = 0) -> int | None:
            if name == addressing.offset:
                return 0
            if name == "mask":
                is_empty = constant_lanes(op[name]) == 0
                is_exact = is_empty or not op.has("block_stride")  # else whole blocks may move
                lanes = constant_lanes(op[name]) if is_exact else None
                return lanes_in(op[name]) if lanes is None else lanes
            if (number := self._regions.integers.constant(op[name])) is None:
                unknown.append(name)
            return number

        if not (bursts := reach.bursts(op, at_most)) or unknown:
            return _ANYWHERE
        return range(bursts.run + sum((count - 1) * pitch for count, pitch in bursts.repeats))

    def may_clash(
        self, first: UbAccess, second: UbAccess, block: Block, *, across_trips: bool
    ) -> bool:
        """For two accesses in one run of a block, or with `second` on a later trip of its loop."""
        if not first.extent or not second.extent:
            return False
        if first.op in second.awaited and not across_trips:
            return False
        if not any(_may_overlap(a, b) for a in first.regions for b in second.regions):
            return False
        if self._streams.are_one(first.op, second.op):
            return False
        distance = self._distance(first.address, second.address, block, across_trips)
        return (
            distance is not None
            and distance.low + second.extent.start < first.extent.stop
            and distance.high + second.extent.stop > first.extent.start
        )

    def _distance(
        self, first: Affine[Value], second: Affine[Value], block: Block, across_trips: bool
    ) -> Range | None:
        """How far `second` may lie behind `first`; None where the loop makes no second trip."""
        integers, loop = self._regions.integers, block.parent_op()
        assert isinstance(loop, Op)
        is_counted = across_trips and isinstance(loop.spec.flow, CountedLoop)
        counter = CountedLoop.counter(loop) if is_counted else None
        if counter and integers.constant(counter) is not None:
            return None
        low = high = second.constant - first.constant
        for atom in {*first.terms, *second.terms}:
            before, after = first.terms.get(atom, 0), second.terms.get(atom, 0)
            values, home = integers.range(atom), block_of(atom)
            if home is None or not block.is_ancestor(home) or (home is block and not across_trips):
                terms = [(after - before, values)]  # both see one value
            elif atom is counter:
                least_step = max(integers.range(loop["step"]).low, 1)
                advance = Range(least_step, max(values.high - values.low, least_step))
                terms = [(after - before, values), (after, advance)]
            else:
                terms = [(after, values), (-before, values)]
            for factor, ends in terms:
                low += min(factor * end for end in ends)
                high += max(factor * end for end in ends)
        return Range(low, high)


def _may_overlap(first: ByteRegion, second: ByteRegion) -> bool:
    """A caller may pass pointers into any part of UB, so different arguments may meet too."""
    if first.root == second.root:
        return first.overlaps(second)
    return isinstance(first.root, BlockArgument) or isinstance(second.root, BlockArgument)
