"""Gives an address to each tile and reserved buffer, at level1 and level2."""

from collections import defaultdict
from dataclasses import replace

from compiler.analysis.buffers import tile_bytes
from compiler.analysis.calls import CallGraph
from compiler.analysis.liveness import Lifetime, Liveness
from compiler.chip import RESERVED_ALIGNMENT, Arch, Memory, Space
from compiler.diagnostics import Diagnostic, Severity
from compiler.dialect.attributes import DenseArrayAttr
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, Value, allocation_of, owner, users
from compiler.dialect.kinds import Effect
from compiler.dialect.tile.queues.links import RESERVE
from compiler.dialect.tile.storage.buffers import PLANNED_ADDRESSES
from compiler.dialect.types import I64, MultiTileType, TileType, element_of, narrowed, space_of
from compiler.pipeline.manager import Compilation
from compiler.pipeline.shared.placement import Request, peak, place
from compiler.wording import counted, in_bytes, one_of

_MOST_NAMED = 8


def run(module: Op, compilation: Compilation) -> None:
    calls = CallGraph(module)
    ends: dict[Op, dict[Space, int]] = {}
    # A function's tiles lie above those of the functions that it calls.
    for function in calls.callees_first():
        floors: dict[Space, int] = defaultdict(int)
        for callee in calls.callees_of(function):
            for space, end in ends.get(callee, {}).items():
                floors[space] = max(floors[space], end)
        ends[function] = floors | _plan(function, floors, compilation)


def _plan(function: Op, floors: dict[Space, int], compilation: Compilation) -> dict[Space, int]:
    """Places the buffers of a function, and gives where they end in each memory."""
    by_space = defaultdict(list)
    for op in function.nested():
        if not op.spec.allocates_tile and op.name != RESERVE:
            continue
        if op.has("base" if op.name == RESERVE else "addr"):
            continue
        if op.name == RESERVE:
            by_space[Space(op.attr("location"))].append(op)
        elif is_never_touched(op.result, compilation.arch):
            op.set_operands("addr", Builder.before(op).constant(0, I64))
        else:
            by_space[space_of(op.result.type) or Space.GM].append(op)
    if not by_space:
        return {}
    liveness = Liveness(function, compilation.arch)
    return {
        space: _plan_space(allocations, space, floors[space], liveness, compilation)
        for space, allocations in by_space.items()
    }


def _plan_space(
    allocations: list[Op], space: Space, floor: int, liveness: Liveness, compilation: Compilation
) -> int:
    if not (memory := compilation.arch.memories.get(space)):
        raise allocations[0].error("memory-space", f"a tile cannot be allocated in {space}")
    # Some routines keep the start or the end of UB for themselves.
    ops = liveness.ops if space is Space.VEC else ()
    hidden = [part for op in ops for part in op.routine(compilation.arch).hidden]
    floor = max([floor, *(part.stop for part in hidden if not part.start)])
    ceiling = min((part.start for part in hidden if part.start), default=memory.size)
    limits = [(ceiling, Severity.ERROR)]
    # MX scales are written as tiles in `scaling`, but live beside their matrices.
    are_mx_scales = any(element_of(op.result.type).is_low_precision for op in allocations)
    if memory.installed and not are_mx_scales:
        limits.insert(0, (memory.installed, Severity.WARNING))
    apart = {op: buffer_of(op, memory, liveness) for op in allocations}
    for limit, severity in limits:
        buffers, free = apart, range(floor, limit)
        if not (addresses := place(list(buffers.values()), free)):
            buffers = merged_in_place(apart, liveness, compilation.arch)
            addresses = place(list(dict.fromkeys(buffers.values())), free)
        if addresses:
            for op, buffer in buffers.items():
                _assign(op, addresses[buffer], buffer)
            return max(address + buffer.size for buffer, address in addresses.items())
        compilation.report(_overflow(buffers, liveness, space, free, severity))
    return floor


def is_never_touched(tile: Value, arch: Arch) -> bool:
    """Whether a tile serves only as scratch that this arch asks for and does not use."""
    return tile.first_use is not None and all(
        user.get("tmp") is tile and all(value is not tile for _, value, _ in user.effects(arch))
        for user in users(tile)
    )


def buffer_of(op: Op, memory: Memory, liveness: Liveness) -> Request:
    if op.name == RESERVE:  # the other core writes to it at any time
        return Request(op.attr("size"), RESERVED_ALIGNMENT, liveness.always)
    type = op.result.type
    tile, count = (type.slot, type.count) if isinstance(type, MultiTileType) else (type, 1)
    return Request(
        count * memory.aligned(tile_bytes(narrowed(tile, TileType))),
        memory.alignment,
        liveness.of(op),
    )


def merged_in_place(
    buffers: dict[Op, Request], liveness: Liveness, arch: Arch
) -> dict[Op, Request]:
    """Lets an op's result take the place of a source that it is the last to use."""
    first_of: dict[Op, Op] = {}  # the tile that began the chain which this one continues
    merged: dict[Op, Request] = {}
    for op in sorted(buffers, key=lambda op: buffers[op].lifetime):
        start, end = buffers[op].lifetime
        chains = (first_of.get(source) for source in _replaceable(liveness.ops[start], op, arch))
        first = next((c for c in chains if c and merged[c].lifetime.last == start), op)
        first_of[op] = first
        merged[first] = replace(buffers[op], lifetime=buffers[first].lifetime._replace(last=end))
    return {op: merged[first] for op, first in first_of.items()}


def _replaceable(writer: Op, allocation: Op, arch: Arch) -> list[Op]:
    """The tiles that `writer` could overwrite instead of the one allocated."""
    if not writer.in_place(arch).is_safe or writer["dst"] is not allocation.result:
        return []
    tiles = [value for value in writer.operands if isinstance(value.type, TileType)]
    if not all(map(allocation_of, tiles)):
        return []  # a view may show another operand's bytes at other places
    read = (value for _, value, effect in writer.effects(arch) if effect is Effect.READ)
    return [owner(value) for value in read if value.type == allocation.result.type]


def _assign(op: Op, address: int, buffer: Request) -> None:
    if op.name == RESERVE:
        op.set_attr("base", address)
    elif isinstance(op.result.type, MultiTileType):
        slots = range(address, address + buffer.size, buffer.size // op.result.type.count)
        op.set_attr(PLANNED_ADDRESSES, DenseArrayAttr(I64, tuple(slots)))
    else:
        op.set_operands("addr", Builder.before(op).constant(address, I64))


def _overflow(
    buffers: dict[Op, Request], liveness: Liveness, space: Space, free: range, severity: Severity
) -> Diagnostic:
    owners = {buffer: op for op, buffer in reversed(buffers.items())}
    position, needed = peak(list(owners))
    live = [buffer for buffer in owners if buffer.lifetime.overlaps(Lifetime(position, position))]
    live.sort(key=lambda buffer: (-buffer.size, owners[buffer].origin.span))
    listed = [f"{_name_of(owners[buffer])} ({buffer.size})" for buffer in live[:_MOST_NAMED]]
    if rest := live[_MOST_NAMED:]:
        listed.append(f"{len(rest)} more ({sum(buffer.size for buffer in rest)})")
    room = f"{space} holds {in_bytes(free.stop)}"
    if free.start:
        room += f", of which called functions take {free.start}"
    if needed <= len(free):
        room += ", and the gaps between buffers are too small"
    message = (
        f"{in_bytes(needed)} are live here, in {counted(len(live), 'buffer')}, but {room}: "
        f"{one_of(listed, 'and')}"
    )
    notes = [(owners[buffer], f"this takes {in_bytes(buffer.size)}") for buffer in live]
    # A function or loop at the peak would underline too much.
    busiest = liveness.ops[position]
    blamed = notes[0][0] if busiest.regions else busiest
    return blamed.finding("memory-overflow", message, *notes, severity=severity)


def _name_of(op: Op) -> str:
    return f"`%{op.result.name_hint}`" if op.result.name_hint else "an unnamed buffer"
