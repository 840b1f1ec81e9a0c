"""Gives the tiles of a level3 function new addresses, as the memory planner would.

    %a = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<vec, 16x64xf32>
    %b = pto.alloc_tile addr = %c2048_i64 : !pto.tile_buf<vec, 16x64xf32>      <- inside %a

becomes

    %a = pto.alloc_tile addr = %c0_i64 : !pto.tile_buf<vec, 16x64xf32>
    %b = pto.alloc_tile addr = %c4096_i64 : !pto.tile_buf<vec, 16x64xf32>

Tiles that hand data to each other through their bytes move together. Reserved buffers stay, since
another core knows where they are.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate

from compiler.analysis.dominance import post_order
from compiler.analysis.liveness import Lifetime, Liveness
from compiler.analysis.value_flow import enclosing_loops
from compiler.chip import Space
from compiler.dialect.ir import Op, Value, arguments_of, calls_in, functions, owner
from compiler.dialect.tile.queues.links import RESERVE
from compiler.dialect.types import space_of
from compiler.pipeline.shared.placement import Request, peak, place
from compiler.pipeline.shared.plan_memory import is_never_touched, merged_in_place
from compiler.wording import in_bytes
from pto_ls.analysis.refactorings import RefactoringError
from pto_ls.analysis.refactorings.draft import Draft
from pto_ls.analysis.refactorings.tile_flow import TileFlow, is_tile, roots_of, size_of


def place_tiles(
    draft: Draft, flow: TileFlow, tiles: Collection[Value], sizes: Mapping[Value, int] | None = None
) -> None:
    """Plans anew each memory that holds one of these tiles. `sizes` gives some more room."""
    liveness = Liveness(draft.function, draft.arch)
    for space in dict.fromkeys(space_of(tile.type) or Space.GM for tile in tiles):
        if space not in draft.arch.memories:
            raise RefactoringError(f"a tile cannot be allocated in {space}")
        _refuse_other_users(draft, flow, space)
        _place_in(space, draft, flow, liveness, sizes or {})


def _place_in(
    space: Space, draft: Draft, flow: TileFlow, liveness: Liveness, sizes: Mapping[Value, int]
) -> None:
    arch, memory = draft.arch, draft.arch.memories[space]
    offsets: dict[Value, tuple[Op, int]] = {}  # from the first tile of its group of aliases
    requests: dict[Op, Request] = {}
    free = _free_bytes(draft, space)
    for tile in flow.bytes:
        if space_of(tile.type) is not space or tile in offsets:
            continue
        if is_never_touched(tile, arch) or not tile.first_use:
            _set_address(draft, tile, free.start)
            continue
        group = post_order(tile, lambda each: list(flow.aliases.get(each, ())))
        start = min(flow.bytes[each].start for each in group)
        offsets |= {each: (owner(tile), flow.bytes[each].start - start) for each in group}
        size = max(offsets[each][1] + sizes.get(each, size_of(each, arch)) for each in group)
        firsts, lasts = zip(*_stretches(group, flow, liveness), strict=True)
        lifetime = Lifetime(min(firsts), max(lasts))
        requests[owner(tile)] = Request(memory.aligned(size), memory.alignment, lifetime)
    if (addresses := place(list(requests.values()), free)) is None:
        tied = {*sizes, *(tile for tile, others in flow.aliases.items() if others)}
        alone = {op: each for op, each in requests.items() if op.result not in tied}
        requests |= merged_in_place(alone, liveness, arch)
        distinct = list(dict.fromkeys(requests.values()))
        if (addresses := place(distinct, free)) is None:
            raise RefactoringError(
                f"the tiles do not fit: {in_bytes(peak(distinct).size)} are live at once, and "
                f"{space} has room for {in_bytes(len(free))}"
            )
    for tile, (first, offset) in offsets.items():
        _set_address(draft, tile, addresses[requests[first]] + offset)


def _set_address(draft: Draft, tile: Value, address: int) -> None:
    draft.set_number(owner(tile), owner(tile).layout["addr"][1], address)


def _stretches(group: list[Value], flow: TileFlow, liveness: Liveness) -> Iterator[Lifetime]:
    """Those in which a tile of the group is live, or data waits in its bytes to be read."""
    yield from (liveness.of(owner(tile)) for tile in group if tile.first_use)
    for write, reader, _, _ in (each for tile in group for each in flow.through[tile]):
        crossed = set(enclosing_loops(write.op)) ^ set(enclosing_loops(reader))
        yield from (liveness.extent[loop] for loop in (*crossed, write.carried_by) if loop)


def _reserved(draft: Draft, space: Space) -> list[Op]:
    return [op for op in draft.function.nested(RESERVE) if op.attr("location") == space]


def _free_bytes(draft: Draft, space: Space) -> range:
    """The longest stretch that neither a reserved buffer nor a routine of the library takes."""
    memory = draft.arch.memories[space]
    taken = [range(0), range(memory.size, memory.size)]
    for op in _reserved(draft, space):
        if not op.has("base"):
            raise draft.refusal(op, "has no `base`, so the bytes that it takes are not known")
        taken.append(range(op.number("base"), op.number("base") + op.number("size")))
    if space is Space.VEC:
        taken += (part for op in draft.function.nested() for part in op.routine(draft.arch).hidden)
    taken.sort(key=lambda part: (part.start, part.stop))
    ends = accumulate((memory.aligned(part.stop) for part in taken), max)
    return max(map(range, ends, (part.start for part in taken[1:])), key=len)


def _refuse_other_users(draft: Draft, flow: TileFlow, space: Space) -> None:
    """Refuses a memory in which something lies at an address that we do not know."""
    function = draft.function
    allocating = {
        each.attr("sym_name")
        for each in functions(draft.module)
        if any(op.spec.allocates_tile or op.spec.is_call for op in each.nested())
    }
    for call in calls_in(draft.module):
        is_ours = function.is_ancestor(call) and call.attr("callee") in allocating
        if is_ours or call.attr("callee") == function.attr("sym_name"):
            raise draft.refusal(call, "joins two functions that share the chip's memories")
    has_queue = bool(_reserved(draft, space))
    results = (result for op in function.nested() for result in op.results)
    for value in (*arguments_of(function.body), *results):
        for root in roots_of(value) if space_of(value.type) is space else ():
            is_entry = has_queue and is_tile(root) and owner(root) is not function
            if root not in flow.bytes and not is_entry:
                reason = f"gives {draft.name(root)}, whose bytes in {space} are not known"
                raise draft.refusal(owner(root), reason)
