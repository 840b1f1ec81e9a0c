"""Subviews as `Tile` objects.

A `Tile` takes its strides from its shape, so a subview with shorter lines than its parent's is
declared with the parent's shape. That suits an instruction that keeps to the valid part. Whatever
goes by the shape itself must ask for the subview `in_own_shape`.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from compiler.chip import BLOCK_BYTES
from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Value, owner
from compiler.dialect.tile.storage.subviews import is_one_line
from compiler.dialect.types import spell_shape
from compiler.emit.cpp.spelling import cpp_type
from compiler.emit.cpp.writer import Writer
from compiler.emit.text import listed

VALID_GETTERS = ("GetValidRow", "GetValidCol")


@contextmanager
def in_own_shape(w: Writer, tile: Value) -> Iterator[None]:
    """Inside, `w[tile]` has the type that the source states. Only a single line can have it."""
    if tile not in w.widened:
        yield
        return
    own = tile_type(tile)
    if not is_one_line(own) or own.bytes % BLOCK_BYTES:
        message = (
            f"the C++ library can only see this {spell_shape(own.shape)} subview as a tile of "
            f"{spell_shape(w.widened[tile].shape)}, so `{w.op.name}` cannot take it; use a tile "
            "of its own, and copy with `pto.tmov`"
        )
        raise w.op.error("unsupported", message, (owner(tile), "the subview is made here"))
    wide, wide_type, type = w[tile], w.type_of(tile), cpp_type(own)
    extents = zip(VALID_GETTERS, own.valid, strict=True)
    dynamic = listed(f"{wide}.{getter}()" for getter, static in extents if static is None)
    line = w.temporary(f"{wide}_line", "auto", f"{type}({dynamic})")
    w.line(f"TASSIGN({line}, (uint64_t){wide}.data());")
    w.bind(tile, line, type)
    yield
    w.bind(tile, wide, wide_type)
