"""When the contents of a tile matter: one stretch of its function's ops, in written order."""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.chip import Arch
from compiler.dialect.ir import Op, Value, ops_in, users
from compiler.dialect.kinds import Effect
from compiler.dialect.types import (
    ASYNC_EVENT,
    ASYNC_SESSION,
    MemRefType,
    MultiTileType,
    PointerType,
    TileType,
    element_of,
)

_REFERENCES = (TileType, MultiTileType, PointerType, MemRefType)
_TRANSFERS = (ASYNC_SESSION, ASYNC_EVENT)  # they go on using the scratch that they were given


class Lifetime(NamedTuple):
    """Positions of ops; both are included."""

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

    def _number(self, op: Op) -> None:
        first = len(self.ops)
        self.ops.append(op)
        for region in op.regions:
            for block in region.blocks:
                for inner in ops_in(block):
                    self._number(inner)
        self.extent[op] = Lifetime(first, len(self.ops) - 1)

    def of(self, allocation: Op) -> Lifetime:
        """From the first use of its memory, under any name, to the last."""
        uses = sorted(_uses(allocation.result), key=self.extent.__getitem__) or [allocation]
        if any(map(_loses_track, uses)):
            return self.always
        covered = [self.extent[use] for use in uses]
        is_handed_on = any(use.spec.is_terminator for use in uses)
        fresh_in = self._rewritten_in(allocation.result, uses)
        own_loops = () if is_handed_on else {*allocation.ancestors(), *fresh_in}
        covered += [
            self.extent[around]
            for around in {around for use in uses for around in use.ancestors()}
            if _has_branches(around)
            or (around.name in ("scf.for", "scf.while") and around not in own_loops)
        ]
        return Lifetime(min(first for first, _ in covered), max(last for _, last in covered))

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
        and not any(Effect.READ in effect for effect in effects)
        and op.fills_result(arch)
        and None not in tile.type.valid
    )


def _has_branches(op: Op) -> bool:
    """Its blocks may run in any order, and again."""
    return any(region.first_block is not region.last_block for region in op.regions)


def _loses_track(use: Op) -> bool:
    """Whether the address lives on as a number, or in the caller."""
    return use.name in ("pto.ptrtoint", "func.return") or (
        use.name == "pto.castptr" and element_of(use.result.type) == use.result.type
    )


def _uses(root: Value) -> set[Op]:
    found: set[Op] = set()
    seen, waiting = {root}, [root]
    while waiting:
        for use in waiting.pop().uses:
            assert isinstance(use.operation, Op)
            found.add(use.operation)
            for value in _receivers(use.operation, use.index):
                refers = isinstance(value.type, _REFERENCES) or value.type in _TRANSFERS
                if refers and value not in seen:
                    seen.add(value)
                    waiting.append(value)
    return found


def _receivers(op: Op, index: int) -> list[Value]:
    """The values that may name the same memory as this operand."""
    if op.successors:
        return [argument for block in op.successors for argument in block.args]
    if not (op.regions or op.spec.is_terminator):
        return list(op.results)
    # What is handed on always comes last, both among operands and among block arguments.
    holder = op if op.regions else next(op.ancestors())
    from_end = index - len(op.operands)
    blocks = [region.first_block for region in holder.regions if region.first_block]
    lists = [holder.results, *(block.args for block in blocks if not holder.spec.is_isolated)]
    return [values[from_end] for values in lists if len(values) >= -from_end]
