"""The bytes of on-chip memory that each tile and queue buffer of a function takes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from compiler.analysis.byte_regions import ByteRegion
from compiler.analysis.regions import Regions
from compiler.chip import ON_CHIP_SPACES, Arch, Space
from compiler.dialect.interfaces.views import Allocates
from compiler.dialect.ir import Op, functions
from compiler.dialect.tile.queues.links import RESERVE
from compiler.pipeline.manager import Compilation, Observer
from compiler.pipeline.shared.plan_memory import is_never_touched

# Before this pass, addresses and flags are final, and views have not yet become tiles of their own.
PLANNED = "pto-resolve-buffer-select"
_RESOLVES_RESERVATIONS = "pto-resolve-reserved-buffers"


class Extent(NamedTuple):
    """One buffer, or one slot of it."""

    op: Op
    space: Space
    addresses: range  # empty if nothing useful is known
    is_exact: bool  # otherwise it lies somewhere among these


class Occupancy(Observer):
    """Notes the buffers of queues, of which a pass leaves nothing but their addresses."""

    def __init__(self) -> None:
        self._reserved: dict[Op, list[Op]] = {}  # by function

    def before(self, name: str, module: Op, compilation: Compilation) -> None:
        if name == _RESOLVES_RESERVATIONS:
            self._reserved = {function: function.nested(RESERVE) for function in functions(module)}

    def extents_in(self, function: Op, arch: Arch) -> list[Extent]:
        regions = Regions(function, arch)
        buffers = dict.fromkeys([*self._reserved.get(function, ()), *function.nested()])
        return [
            extent
            for op in buffers
            if isinstance(op.spec.view, Allocates) or op.name == RESERVE
            for extent in _extents_of(op, regions, arch)
            if extent.space in ON_CHIP_SPACES
        ]


def _extents_of(op: Op, regions: Regions, arch: Arch) -> Iterator[Extent]:
    if op.name == RESERVE:
        base = op.attr("base")
        addresses = range(0) if base is None else range(base, base + op.attr("size"))
        yield Extent(op, Space(op.attr("location")), addresses, True)
    elif not is_never_touched(op.result, arch):
        for region in regions.of(op.result):
            # A declared tile with no address of its own lies in the buffer of a queue.
            if region.root is None or op.spec.allocates_tile:
                yield Extent(op, region.space, _addresses(region, arch), region.is_exact)


def _addresses(region: ByteRegion, arch: Arch) -> range:
    is_bounded = region.is_exact or region.end <= capacity(region.space, arch)
    return range(region.start, region.end) if region.root is None and is_bounded else range(0)


def capacity(space: Space, arch: Arch) -> int:
    return memory.size if (memory := arch.memories.get(space)) else 0


def by_space(extents: list[Extent]) -> dict[Space, list[Extent]]:
    found = {space: [e for e in extents if e.space is space] for space in ON_CHIP_SPACES}
    return {space: own for space, own in found.items() if own}


def occupied(ranges: Iterable[range]) -> int:
    """A byte that is shared counts once."""
    total = end = 0
    for addresses in sorted(ranges, key=lambda addresses: addresses.start):
        total += max(addresses.stop - max(addresses.start, end), 0)
        end = max(end, addresses.stop)
    return total
