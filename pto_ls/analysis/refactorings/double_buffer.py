"""Gives tiles two slots, which the trips of a loop take in turn.

    %x = pto.alloc_tile : !tile
    scf.for %i = %c0 to %n step %c1 {

becomes

    %x_slots = pto.alloc_multi_tile : !pto.multi_tile_buf<!tile, count=2>
    scf.for %i = %c0 to %n step %c1 {
      %slot = arith.remui %i, %c2 : index
      %x = pto.multi_tile_get %x_slots[%slot] : !pto.multi_tile_buf<!tile, count=2> -> !tile
"""

from collections.abc import Iterator, Sequence

from compiler.analysis.buffers import slot_stride
from compiler.analysis.value_flow import enclosing_loops
from compiler.chip import Pipe
from compiler.diagnostics import Edit
from compiler.dialect.fields import tile_type
from compiler.dialect.interfaces.flow import CountedLoop
from compiler.dialect.ir import Op, Value, constant_of, owner, resized_by, users
from compiler.dialect.types import INDEX, TileType
from pto_ls.analysis.refactorings.draft import Draft
from pto_ls.analysis.refactorings.place_tiles import place_tiles
from pto_ls.analysis.refactorings.tile_flow import TileFlow
from pto_ls.analysis.text.editing import constant_before, fresh, insert_after, insert_before

_SLOTS = 2


def handed_between_pipes(draft: Draft, flow: TileFlow, loop: Op, only_loaded: bool) -> list[Value]:
    """The tiles that one pipe fills and another reads, anew on each trip of the loop."""
    found = []
    for op in draft.function.nested():
        if op.spec.allocates_tile and _lives_for_one_trip(op.result, flow, loop):
            ends = ((each.write.op, each.reader) for each in flow.through[op.result])
            pipes = {(writer.pipe(draft.arch), reader.pipe(draft.arch)) for writer, reader in ends}
            fillers = {writer for writer, reader in pipes if writer is not reader}
            if Pipe.MTE2 in fillers if only_loaded else fillers:
                found.append(op.result)
    return found


def _lives_for_one_trip(tile: Value, flow: TileFlow, loop: Op) -> bool:
    if not isinstance(tile.type, TileType) or flow.aliases.get(tile):
        return False
    for user in users(tile):
        escapes = user.spec.flow or user.spec.is_terminator or resized_by(user)
        if escapes or not loop.is_ancestor(user):
            return False
    writes = [each.write for each in flow.through[tile]]
    carriers = (write.carried_by for write in writes if write.carried_by)
    is_carried = any(other is loop or not loop.is_ancestor(other) for other in carriers)
    return not is_carried and any(next(enclosing_loops(w.op), None) is loop for w in writes)


def double_buffer(draft: Draft, flow: TileFlow, loop: Op, tiles: Sequence[Value]) -> list[Edit]:
    """Tiles that have addresses are placed anew, to make room."""
    counter, step = CountedLoop.counter(loop), constant_of(CountedLoop.bounds(loop)[2])
    if counter.type != INDEX or not step:
        raise draft.refusal(loop, "has no constant step of type `index`")
    placed = [tile for tile in tiles if tile in flow.bytes]
    sizes = {tile: _SLOTS * slot_stride(tile_type(tile), draft.arch) for tile in placed}
    place_tiles(draft, flow, placed, sizes)
    edits = [*draft.edits(), *_slot_edits(draft, loop, step, tiles)]
    return sorted(edits, key=lambda edit: edit.span)


def _slot_edits(draft: Draft, loop: Op, step: int, tiles: Sequence[Value]) -> Iterator[Edit]:
    text, head = draft.document.text, draft.node(loop)
    body, taken = head.regions[0][0], set(head.unit.value_names)

    def named(wanted: str) -> str:
        taken.add(name := fresh(wanted, taken))
        return name

    count, constant = constant_before(draft.document, head, _SLOTS)
    yield from constant
    trip, slot, lines = body.arguments[0].name, named("%slot"), []
    if step != 1:
        counter, trip = trip, named("%trip")
        lines.append(f"{trip} = arith.divui {counter}, {head.statement.operands[2].name} : index")
    lines.append(f"{slot} = arith.remui {trip}, {count} : index")
    for tile in tiles:
        node = draft.node(owner(tile))
        mention = node.results[0].mention
        if not mention.type_span:
            raise draft.refusal(owner(tile), "has no written type")
        written = node.statement.quote(mention.type_span)
        type = f"!pto.multi_tile_buf<{written}, count={_SLOTS}>"
        stem = mention.name[1:]
        slots = named(f"%slots_{stem}" if stem.isdigit() else f"%{stem}_slots")
        yield Edit(node.results[0].span, slots)
        yield Edit(node.name_span, "pto.alloc_multi_tile")
        yield Edit(node.locate(mention.type_span), type)
        pick = f"{mention.name} = pto.multi_tile_get {slots}[{slot}] : {type} -> {written}"
        if loop.is_ancestor(owner(tile)):
            yield insert_after(text, node, [pick])
        else:
            lines.append(pick)
    yield insert_before(text, body.ops[0], lines)
