"""Tile objects: making them, placing them, and their valid shapes and single elements."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from compiler.dialect.fields import tile_type
from compiler.dialect.interfaces.views import Relocates, Slices
from compiler.dialect.ir import Op, Value, constant_of, users
from compiler.dialect.tile.storage.buffers import VALID_OPERANDS
from compiler.dialect.tile.storage.subviews import keeps_strides, turns
from compiler.dialect.types import TileType, element_of, space_of
from compiler.emit.cpp.ops.convolution import configure
from compiler.emit.cpp.spelling import cpp_type, packing
from compiler.emit.cpp.subviews import VALID_GETTERS, in_own_shape
from compiler.emit.cpp.tensors import Number, displaced, times
from compiler.emit.cpp.writer import Emit, Writer
from compiler.emit.text import listed


def _start(w: Writer, tile: Value) -> object:
    """Something that is equal for tiles that start at the same address."""
    if address := w.allocations.address(tile):
        known = constant_of(address)
        return space_of(tile.type), address if known is None else known
    return tile


def start_together(w: Writer, a: Value, b: Value) -> bool:
    """Whether two tiles are known to start at the same address."""
    return _start(w, w.root(a)) == _start(w, w.root(b))


def _valid_extents(w: Writer, op: Op, tile: TileType) -> Sequence[Number]:
    """A tile's valid extents, in the library's elements. One with no operand is whole."""
    return [
        times(w.number(op[name]) if op.has(name) else size, packed)
        for name, size, packed in zip(VALID_OPERANDS, tile.shape, packing(tile), strict=True)
    ]


def _declare(w: Writer, op: Op, valid: Sequence[Number] = ()) -> str:
    tile = tile_type(op.result)
    type = cpp_type(w.declared_type(op.result))
    if None in tile.valid:
        extents = zip(valid or _valid_extents(w, op, tile), tile.valid, strict=True)
        dynamic = listed(extent for extent, static in extents if static is None)
        w.construct(op.result, type, f"{type}({dynamic})")
    else:
        w.line(f"{type} {w.name(op.result, type)};")
    return w[op.result]


def _place(w: Writer, tile: str, address: Value) -> None:
    w.line(f"TASSIGN({tile}, (uint64_t){w.number(address)});")


def _is_used(w: Writer, tile: Value) -> bool:
    """Whether a tile's `Tile` is needed. Moving it to where scales lie is no use by itself."""

    may_move = w.allocations.address(tile) is None

    def needs_it(user: Op) -> bool:
        if isinstance(user.spec.view, Slices):
            return may_move
        return not user.spec.fact(Relocates) or user["src"] is tile

    return any(map(needs_it, users(tile)))


def _allocate(w: Writer, op: Op) -> None:
    if _is_used(w, op.result) or None in tile_type(op.result).valid:
        tile = _declare(w, op)
        if op.has("addr"):
            _place(w, tile, op["addr"])
        if op.has("config"):
            configure(w, op)


def _assign(w: Writer, op: Op) -> None:
    _place(w, w.bind(op.result, w[op["tile"]]), op["addr"])


def _cut(w: Writer, op: Op) -> None:
    source, part = op["source"], op.tile("result")
    whole = w.declared_type(source)
    if part.strides != whole.strides:
        w.widened[op.result] = replace(part, shape=whole.shape)
    address, size = w.allocations.address(source), element_of(whole).bytes
    steps = zip(op.all("offsets"), whole.strides, strict=True)
    terms = [times(w.number(offset), stride * size) for offset, stride in steps]
    start = w.number(address) if address else f"(uint64_t){w.pointer(source)}"
    place = displaced("0", [start, *terms]).removeprefix("0 + ")
    w.line(f"TASSIGN({_declare(w, op)}, (uint64_t){place});")


def _inherited_extents(w: Writer, op: Op) -> Sequence[Number]:
    """A reinterpreted tile keeps its source's valid shape where it is only turned, if at all."""
    source, tile = op.tile("src"), op.tile("result")
    extents = [f"{w[op['src']]}.{getter}()" for getter in VALID_GETTERS]
    return {source.shape[::-1]: extents[::-1], source.shape: extents}.get(tile.shape, ())


def _reinterpret(w: Writer, op: Op) -> None:
    source = op["src"]
    w.derive(op.result, source)
    keeps_gaps = source in w.widened and keeps_strides(op)
    if keeps_gaps:
        shape = w.widened[source].shape
        w.widened[op.result] = replace(op.tile("result"), shape=shape[::-1] if turns(op) else shape)
    with nullcontext() if keeps_gaps else in_own_shape(w, source):
        tile = _declare(w, op, _inherited_extents(w, op))
        if op.name == "pto.treshape":
            w.line(f"TRESHAPE({tile}, {w[source]});")
        else:
            w.line(f"TASSIGN({tile}, (uint64_t){w.pointer(source)});")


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
            pairs = " / 2" if packing(tile_type(tile))[axis] == 2 else ""
            w.define(result, f"{w[tile]}.{VALID_GETTERS[axis]}(){pairs}")

    return emit


def _get_element(w: Writer, op: Op) -> None:
    w.define(op.result, f"{w[op['src']]}.GetValue({w[op['offset']]})")


def _set_element(w: Writer, op: Op) -> None:
    w.line(f"{w[op['dst']]}.SetValue({w[op['offset']]}, {w[op['val']]});")


EMITTERS: dict[str, Emit] = {
    "pto.alloc_tile": _allocate,
    "pto.declare_tile": _allocate,
    "pto.tassign": _assign,
    "pto.treshape": _reinterpret,
    "pto.bitcast": _reinterpret,
    "pto.subview": _cut,
    "pto.tile_buf_addr": _address,
    "pto.tget_scale_addr": _place_scales,
    "pto.set_validshape": _set_valid_shape,
    "pto.get_validshape": _valid_shape(0, 1),
    "pto.tile_valid_rows": _valid_shape(0),
    "pto.tile_valid_cols": _valid_shape(1),
    "pto.tgetval": _get_element,
    "pto.tsetval": _set_element,
}
