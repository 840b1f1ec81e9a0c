"""When the contents of a tile matter: one stretch of its function's ops, in written order."""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.analysis.dominance import post_order
from compiler.analysis.value_flow import flow_targets, has_jumps
from compiler.chip import Arch
from compiler.dialect.fields import tile_type
from compiler.dialect.interfaces.views import Reinterprets
from compiler.dialect.ir import Op, Value, ops_in, users
from compiler.dialect.types import (
    ASYNC_EVENT,
    ASYNC_SESSION,
    MemRefType,
    MultiTileType,
    PointerType,
    Scalar,
    TileType,
)

_REFERENCES = (TileType, MultiTileType, PointerType, MemRefType)
_TRANSFERS = (ASYNC_SESSION, ASYNC_EVENT)  # they go on using the scratch that they were given


class Lifetime(NamedTuple):
    """The positions of the first and the last op of a stretch; both are included."""

    first: int
    last: int

    def overlaps(self, other: "Lifetime") -> bool:
        return self.first <= other.last and other.first <= self.last


class Liveness:
    def __init__(self, function: Op, arch: Arch) -> None:
        self._arch = arch
        self.ops: list[Op] = []
        self.extent: dict[Op, Lifetime] = {}  # of an op with all that is inside it
        self._number(function)
        self.always = self.extent[function]
        self._flows_to = flow_targets(self.ops)

    def _number(self, op: Op) -> None:
        first = len(self.ops)
        self.ops.append(op)
        for region in op.regions:
            for block in region.blocks:
                for inner in ops_in(block):
                    self._number(inner)
        self.extent[op] = Lifetime(first, len(self.ops) - 1)

    def of(self, allocation: Op) -> Lifetime:
        """A tile lives from the first use of its memory, under any name, to the last."""
        uses = sorted(self._uses(allocation.result), key=self.extent.__getitem__) or [allocation]
        if any(map(_loses_track, uses)):
            return self.always
        covered = [self.extent[use] for use in uses]
        is_yielded = any(use.spec.is_terminator for use in uses)
        fresh_in = self._rewritten_in(allocation.result, uses)
        own_loops = () if is_yielded else {*allocation.ancestors(), *fresh_in}
        # What a loop carries from one iteration to the next lives all through it.
        for around in {around for use in uses for around in use.ancestors()}:
            if has_jumps(around) or (around.spec.repeats and around not in own_loops):
                covered.append(self.extent[around])
        return Lifetime(min(first for first, _ in covered), max(last for _, last in covered))

    def _uses(self, tile: Value) -> set[Op]:
        """The ops that take the tile, or a value that may refer to its memory."""
        return {user for name in post_order(tile, self._references_from) for user in users(name)}

    def _references_from(self, value: Value) -> list[Value]:
        results = (result for user in users(value) if not user.regions for result in user.results)
        return [
            each
            for each in (*results, *self._flows_to.get(value, ()))
            if isinstance(each.type, _REFERENCES) or each.type in _TRANSFERS
        ]

    def _rewritten_in(self, tile: Value, uses: list[Op]) -> Iterator[Op]:
        """The ops in which every use follows a write of the whole tile."""
        writer, block = uses[0], uses[0].parent
        has_views = len(users(tile)) < len(uses)
        if (
            _overwrites(writer, tile, self._arch)
            and not has_views
            and block
            and block.is_ancestor(uses[-1])
        ):
            yield from writer.ancestors()


def _overwrites(op: Op, tile: Value, arch: Arch) -> bool:
    """Whether nothing that the tile held before the op can be seen after it."""
    effects = [effect for _, value, effect in op.effects(arch) if value is tile]
    return (
        bool(effects)
        and not any(effect.reads for effect in effects)
        and op.fills_result(arch)
        and None not in tile_type(tile).valid
    )


def _loses_track(use: Op) -> bool:
    """Whether the address lives on as a number, or in the caller."""
    is_cast = isinstance(use.spec.view, Reinterprets)
    return use.spec.is_return or (is_cast and isinstance(use.result.type, Scalar))
