"""The blocks of UB that instructions touch, and those whose contents are read later.

This goes by addresses, since one place has many names where the source places its own tiles.
"""

from collections.abc import Container, Iterable, Mapping
from functools import reduce
from operator import or_
from typing import NamedTuple

from xdsl.ir import Block

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.integers import Integers
from compiler.analysis.regions import Regions
from compiler.analysis.value_flow import has_jumps
from compiler.chip import BLOCK_BYTES, Arch, Pipe, Space
from compiler.dialect.interfaces.flow import CountedLoop, IfElse
from compiler.dialect.interfaces.reaches import Computed
from compiler.dialect.interfaces.views import Reinterprets
from compiler.dialect.ir import Op, Origin, Value, ops_in, producer
from compiler.dialect.kinds import Effect
from compiler.dialect.types import I64, space_of
from compiler.integers.affine import Affine
from compiler.rounding import ceil_div

Blocks = int  # a set of the 32-byte blocks of UB, with one bit for each
EVERYWHERE: Blocks = -1
_MOST_BYTES = 1 << 22  # no UB is as large, so a region that ends later is not known


def union(sets: Iterable[Blocks]) -> Blocks:
    return reduce(or_, sets, 0)


def _is_placed(region: ByteRegion) -> bool:
    return region.root is None and 0 <= region.start <= region.end <= _MOST_BYTES


def _between(first: int, stop: int) -> Blocks:
    return (1 << stop) - (1 << first) if first < stop else 0


def _repeated(line: Blocks, region: ByteRegion) -> Blocks | None:
    """The blocks of a region, given those of its first line; None if its lines start anywhere."""
    for times, pitch in region.axes:
        if pitch % BLOCK_BYTES:
            return None
        copies = 1
        while copies < times:
            more = min(copies, times - copies)
            line |= line << (more * pitch // BLOCK_BYTES)
            copies += more
    return line


def touched_by(region: ByteRegion) -> Blocks:
    """The blocks that have a byte in the region."""
    if not _is_placed(region):
        return EVERYWHERE
    first = region.start // BLOCK_BYTES
    lines = _repeated(_between(first, ceil_div(region.start + region.run, BLOCK_BYTES)), region)
    return _between(first, ceil_div(region.end, BLOCK_BYTES)) if lines is None else lines


def covered_by(region: ByteRegion) -> Blocks:
    """The blocks that have all their bytes in the region."""
    if not _is_placed(region) or not region.is_exact:
        return 0
    first, stop = ceil_div(region.start, BLOCK_BYTES), (region.start + region.run) // BLOCK_BYTES
    return _repeated(_between(first, stop), region) or 0


class Traffic(NamedTuple):
    """What some ops may read and write, and what they surely overwrite."""

    reads: Blocks = 0
    writes: Blocks = 0
    overwrites: Blocks = 0

    def joined(self, other: "Traffic") -> "Traffic":
        return Traffic(self.reads | other.reads, self.writes | other.writes)

    def conflicts_with(self, other: "Traffic") -> bool:
        return bool(self.writes & (other.reads | other.writes) or self.reads & other.writes)

    def live_before(self, live_after: Blocks) -> Blocks:
        return live_after & ~self.overwrites | self.reads


_UNKNOWN = Traffic(EVERYWHERE, EVERYWHERE)


class Memory:
    """The traffic of one function's ops. Make it while their pointers still lead to tiles."""

    def __init__(self, function: Op, arch: Arch, tile_ops: Container[Origin]) -> None:
        """A template stays inside its tiles. A hand-written instruction may go anywhere."""
        self._arch = arch
        self.known: dict[Op, Traffic] = {}
        regions = Regions(function, arch)
        for op in function.nested():
            if op.origin in tile_ops and not op.regions and not op.spec.is_pure:
                self.known[op] = self._within_tiles(op, regions)

    def _within_tiles(self, op: Op, regions: Regions) -> Traffic:
        effects = {value: Effect(0) for value in op.operands if space_of(value.type) is Space.VEC}
        for _, value, effect in op.effects(self._arch):
            if value in effects:
                effects[value] |= effect
        reads = writes = 0
        for value, effect in effects.items():
            blocks = union(map(touched_by, regions.of(value))) or EVERYWHERE
            reads |= blocks if effect.reads or not effect else 0
            writes |= blocks if effect.writes or not effect else 0
        return Traffic(reads, writes)

    def of(self, op: Op) -> Traffic:
        """The traffic of an op with all that is inside it."""
        if op in self.known:
            return self.known[op]
        if op.regions:
            inner = (each for r in op.regions for block in r.blocks for each in ops_in(block))
            return reduce(Traffic.joined, map(self.of, inner), Traffic())
        names_ub = any(space_of(value.type) is Space.VEC for value in op.operands)
        is_inert = op.spec.is_pure or op.spec.is_terminator
        return _UNKNOWN if op.has("callee") or (names_ub and not is_inert) else Traffic()

    def note_copies(self, integers: Integers[Value]) -> None:
        """Finds what each copy into UB surely overwrites, now that its sizes are constants."""
        for op, traffic in self.known.items():
            if op.parent and traffic.writes and op.pipe(self._arch) is Pipe.MTE2:
                filled = (
                    _filled(op, role, integers)
                    for role, value, effect in op.effects(self._arch)
                    if effect is Effect.WRITE and space_of(value.type) is Space.VEC
                )
                self.known[op] = traffic._replace(overwrites=union(filled))


def address_of(pointer: Value, integers: Integers[Value]) -> Affine[Value]:
    """In bytes. It looks through casts, so that all pointers to one address agree."""
    form = integers.affine(pointer)
    for atom, factor in form.terms.items():
        cast = producer(atom) if space_of(atom.type) else None
        if cast and isinstance(view := cast.spec.view, Reinterprets):
            source = cast[view.source]
            if source.type == I64 or space_of(source.type) is space_of(atom.type):
                form += (address_of(source, integers) - Affine.atom(atom)) * factor
    return form


def _filled(copy: Op, role: str, integers: Integers[Value]) -> Blocks:
    reach, address = copy.reaches().get(role), address_of(copy[role], integers)
    if not isinstance(reach, Computed) or address.terms:
        return 0
    asked: list[int | None] = []

    def number(name: str, position: int = 0) -> int | None:
        asked.append(integers.constant(copy.all(name)[position]))
        return asked[-1]

    bursts = reach.bursts(copy, number)
    if not bursts or None in asked or any(count < 1 for count, _ in bursts.repeats):
        return 0
    start = address.constant + bursts.offset
    return covered_by(ByteRegion.strided(Space.VEC, None, start, bursts.run, bursts.repeats))


def live_blocks(function: Op, memory: Memory, at_exit: Blocks) -> Mapping[Op, Blocks]:
    """What may be read after each vector scope. One in control flow of other kinds is left out."""
    after: dict[Op, Blocks] = {}
    exposed: dict[Op, Blocks] = {}  # what a trip of each loop reads before it overwrites it

    def before(block: Block | None, live: Blocks, is_final: bool) -> Blocks:
        for op in reversed(ops_in(block)) if block else ():
            if op.spec.is_vector_scope and is_final:
                after[op] = live
            if isinstance(op.spec.flow, CountedLoop):
                if op not in exposed:
                    exposed[op] = before(op.body, 0, False)
                live |= exposed[op]
                if is_final:
                    before(op.body, live, True)
            elif isinstance(op.spec.flow, IfElse):
                live = union([before(each.first_block, live, is_final) for each in op.regions])
            else:
                live = memory.of(op).live_before(live)
        return live

    if not has_jumps(function):
        before(function.body, at_exit, True)
    return after
