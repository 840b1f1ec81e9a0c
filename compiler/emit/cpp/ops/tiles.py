"""Tile objects: making them, placing them, and their valid shapes and single elements."""

from collections.abc import Sequence

from compiler.analysis.ranges import constant_of
from compiler.dialect.ir import Op, Value, producer, users
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.types import TileType
from compiler.emit.cpp.spelling import cpp_type, packing
from compiler.emit.cpp.tensors import Number, times
from compiler.emit.cpp.writer import Emit, Writer
from compiler.emit.text import listed

_VALID_GETTERS = ("GetValidRow", "GetValidCol")


def _start(tile: Value) -> object:
    """Something that is equal for tiles that start at the same address."""
    if (op := producer(tile, "pto.alloc_tile")) and op.has("addr"):
        known = constant_of(op["addr"])
        return op.tile("result").space, op["addr"] if known is None else known
    return tile


def start_together(w: Writer, a: Value, b: Value) -> bool:
    """Whether two tiles are known to start at the same address."""
    return _start(w.root(a)) == _start(w.root(b))


def _valid_extents(w: Writer, op: Op, tile: TileType) -> Sequence[Number]:
    """In the library's elements. Without an operand, the whole extent."""
    return [
        times(w.number(op[name]) if op.has(name) else size, packed)
        for name, size, packed in zip(VALID_OPERANDS, tile.shape, packing(tile), strict=True)
    ]


def _declare(w: Writer, op: Op) -> str:
    tile = op.result.type
    type = cpp_type(tile)
    if None in tile.valid:
        extents = zip(_valid_extents(w, op, tile), tile.valid, strict=True)
        dynamic = listed(extent for extent, static in extents if static is None)
        w.construct(op.result, type, f"{type}({dynamic})")
    else:
        w.line(f"{type} {w.name(op.result)};")
    return w[op.result]


def _place(w: Writer, tile: str, address: Value) -> None:
    w.line(f"TASSIGN({tile}, (uint64_t){w.number(address)});")


def _is_used(tile: Value) -> bool:
    """Whether anything is done with it, other than moving it to where scales lie."""
    return any(user.name != "pto.tget_scale_addr" or user["src"] is tile for user in users(tile))


def _allocate(w: Writer, op: Op) -> None:
    if _is_used(op.result) or None in op.result.type.valid:
        tile = _declare(w, op)
        if op.has("addr"):
            _place(w, tile, op["addr"])


def _assign(w: Writer, op: Op) -> None:
    _place(w, w.bind(op.result, w[op["tile"]]), op["addr"])


def _reshape(w: Writer, op: Op) -> None:
    w.derive(op.result, op["src"])
    w.line(f"TRESHAPE({_declare(w, op)}, {w[op['src']]});")


def _bitcast(w: Writer, op: Op) -> None:
    w.derive(op.result, op["src"])
    w.line(f"TASSIGN({_declare(w, op)}, (uint64_t){w.pointer(op['src'])});")


def _address(w: Writer, op: Op) -> None:
    # Read where it is used: a pop or `pto.tassign` in between moves the tile.
    w.bind(op.result, f"(({cpp_type(op.result.type)}){w.pointer(op.operands[0])})")


def _place_scales(w: Writer, op: Op) -> None:
    if op["dst"] in w:
        w.line(f"TASSIGN({w[op['dst']]}, GetScaleAddr({w.pointer(op['src'])}));")


def _set_valid_shape(w: Writer, op: Op) -> None:
    extents = _valid_extents(w, op, op.tile("source"))
    w.line(f"{w[op['source']]}.SetValidShape({listed(extents)});")


def _valid_shape(*axes: int) -> Emit:
    def emit(w: Writer, op: Op) -> None:
        tile = op.operands[0]
        for result, axis in zip(op.results, axes, strict=True):
            pairs = " / 2" if packing(tile.type)[axis] == 2 else ""
            w.define(result, f"{w[tile]}.{_VALID_GETTERS[axis]}(){pairs}")

    return emit


def _get_element(w: Writer, op: Op) -> None:
    w.define(op.result, f"{w[op['src']]}.GetValue({w[op['offset']]})")


def _set_element(w: Writer, op: Op) -> None:
    w.line(f"{w[op['dst']]}.SetValue({w[op['offset']]}, {w[op['val']]});")


def _unplaced_part(w: Writer, op: Op) -> None:
    message = (
        f"`{op.name}` needs to know where its source lies, but that tile is a parameter or is "
        "chosen at run time; take the part from the result of `pto.alloc_tile`"
    )
    raise op.error("operand-value", message)


EMITTERS: dict[str, Emit] = {
    "pto.alloc_tile": _allocate,
    "pto.declare_tile": _allocate,
    "pto.tassign": _assign,
    "pto.treshape": _reshape,
    "pto.bitcast": _bitcast,
    "pto.subview": _unplaced_part,  # the shared passes have turned any other into an allocation
    "pto.tile_buf_addr": _address,
    "pto.tget_scale_addr": _place_scales,
    "pto.set_validshape": _set_valid_shape,
    "pto.get_validshape": _valid_shape(0, 1),
    "pto.tile_valid_rows": _valid_shape(0),
    "pto.tile_valid_cols": _valid_shape(1),
    "pto.tgetval": _get_element,
    "pto.tsetval": _set_element,
}
