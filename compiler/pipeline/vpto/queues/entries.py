"""Points the tile or view that a queue op names at its slot.

Where it can, this defines a new value, of which the templates know the alignment and the extents.
"""

from compiler.dialect.interfaces.signals import QueueUse
from compiler.dialect.ir import Op, Value, named, producer, resized_by, users
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.types import I64, INDEX, TileType
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Size
from compiler.templates.ops.cube.geometry import Pair


def tile_at(t: Emitter, type: TileType, address: Size, valid: Pair) -> Value:
    """Of `valid`, only the extents that the type leaves open count."""
    extents = {
        name: t.integer(size, INDEX)
        for name, size, stated in zip(VALID_OPERANDS, valid, type.valid, strict=True)
        if stated is None
    }
    return t.builder.value("pto.alloc_tile", t.integer(address, I64), result=type, **extents)


def move_tile(t: Emitter, address: Size) -> Value:
    """Gives the popped tile, at this address."""
    pop, tile, type = t.op, t.op["tile"], t.op.tile("tile")
    declaration = producer(tile, "pto.declare_tile")
    later = _later_users(pop, tile)
    earlier = [op for op in users(tile) if op is not pop and op not in later]
    is_only_sized = len(earlier) <= 1 and all(map(resized_by, earlier))
    if not declaration or not is_only_sized or _stand_apart(pop, declaration, *earlier):
        if declaration:
            start = Emitter(declaration)  # it may be sized, or leave a branch, before any pop
            start.builder.op("pto.tassign", tile, start.constant(0, I64), result=type)
        t.builder.op("pto.tassign", tile, t.integer(address, I64), result=type)
        return tile
    valid: Pair = type.shape
    for sizing in earlier:
        sizes = Emitter(sizing)
        valid = sizes.size("valid_row"), sizes.size("valid_col")
        sizing.remove()
    placed = named(tile_at(t, type, address, valid), tile.name_hint)
    _replace_in(later, tile, placed)
    return placed


def replace_view(t: Emitter, old: Value, new: Value) -> None:
    """The ops behind this claim or pop get the new view."""
    binders = [op for op in users(old) if op.spec.sync in (QueueUse.CLAIM, QueueUse.POP)]
    later = _later_users(t.op, old)
    if _stand_apart(*binders) or len(later) + 1 < len(set(users(old))):
        raise t.op.unsupported("of a view that is used outside its block, in the VPTO back end")
    _replace_in(later, old, named(new, old.name_hint))


def _stand_apart(*ops: Op) -> bool:
    return len({op.parent for op in ops}) > 1


def _later_users(op: Op, value: Value) -> set[Op]:
    """The users behind the op in its block, also those inside regions there."""
    assert op.parent
    places = {user: op.parent.find_ancestor_op_in_block(user) for user in users(value)}
    # Looking both ways at once ends at the furthest user, however long the block is.
    missing, behind = set(places.values()) - {op, None}, set()
    earlier, later = op.prev_op, op.next_op
    while missing:
        behind.add(later)
        missing -= {earlier, later}
        earlier, later = earlier and earlier.prev_op, later and later.next_op
    return {user for user, place in places.items() if place and place in behind}


def _replace_in(ops: set[Op], old: Value, new: Value) -> None:
    for op in ops:
        op.operands = [new if operand is old else operand for operand in op.operands]
