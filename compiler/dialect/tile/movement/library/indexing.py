"""Which elements the library's copies move, and how far apart they take the lines of fractals.

An accumulator is always packed for the rows of the product. The routines that drain it disagree on
how to find those: some ask whether it is compact, some never do, and some take it that it is.
"""

from collections.abc import Collection

from compiler.chip import Space
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.indexing import Indexing, Padding, Pitch, indexed, is_compact
from compiler.dialect.routines import Varying, by_isa
from compiler.dialect.tile.movement.routes import route
from compiler.dialect.types import NONE_BOX, TileType

_COPY = "src:RC dst:RC"
_OPERAND_SPACES = Space.LEFT, Space.RIGHT
_IN_COMMON = indexed(_COPY, sized_by="src dst", takes_least=True)
_LOAD_WITH_PADDING = indexed(
    _COPY, sized_by="src dst", takes_least=True, padding=Padding.BLOCK_FILLED
)
STORE = indexed(_COPY, sized_by="src dst", takes_least=True, src=Pitch.BY_MODE)


def load(op: OpLike) -> Indexing | None:
    if not isinstance(dst := op["dst"].type, TileType) or op.attr("init_out_buffer"):
        return None
    return _LOAD_WITH_PADDING if dst.pad or dst.space is Space.MAT else _IN_COMMON


def _is_plain(op: OpLike) -> bool:
    """Whether it copies one tile to one tile, and not to two cores or from a feature map."""
    are_tiles = all(isinstance(op[name].type, TileType) for name in ("src", "dst"))
    return are_tiles and not op.attr("accToVecMode") and not op.attr("tinsertMode")


def _to_operand(op: OpLike, turned_bytes: Collection[Space]) -> Indexing:
    """`turned_bytes` are the targets to which 8-bit elements are always transposed compactly."""
    src, dst = op.tile("src"), op.tile("dst")
    is_turned = src.slayout not in (NONE_BOX, dst.slayout) and op.element("src").bytes == 1
    if is_compact(dst) or (is_turned and dst.space in turned_bytes):
        return indexed(_COPY, sized_by="dst", dst=Pitch.VALID)
    return indexed(_COPY, sized_by="dst", padding=Padding.COPIED, dst=Pitch.WHOLE)


def _move(op: OpLike, unboxed: Pitch) -> Indexing | None:
    if not _is_plain(op):
        return None
    source, target = route(op)
    if source is Space.ACC:
        pitch = unboxed if op.tile("dst").slayout == NONE_BOX else Pitch.WHOLE
        return indexed(_COPY, sized_by="src", src=pitch)
    if target in _OPERAND_SPACES:
        return _to_operand(op, _OPERAND_SPACES)
    return _IN_COMMON if source is target and not op.has("fp") else None


def _extract(op: OpLike, turned_bytes: Collection[Space]) -> Indexing | None:
    if not _is_plain(op):
        return None
    source, target = route(op)
    if target in _OPERAND_SPACES:
        return _to_operand(op, turned_bytes)
    if source is Space.ACC:
        pitch = Pitch.BY_MODE if target is Space.VEC else Pitch.WHOLE
        return indexed(_COPY, sized_by="dst", src=pitch)
    return indexed(_COPY, sized_by="dst") if source is target else None


def _insert(op: OpLike) -> Indexing | None:
    if not _is_plain(op):
        return None
    source, target = route(op)
    if source is Space.ACC:
        pitch = Pitch.VALID if target is Space.VEC else Pitch.WHOLE
        return indexed(_COPY, sized_by="src", src=pitch)
    return indexed(_COPY, sized_by="src")


MOVE: Varying[Indexing | None] = by_isa(
    a2a3=lambda op: _move(op, unboxed=Pitch.WHOLE), a5=lambda op: _move(op, unboxed=Pitch.BY_TYPE)
)
EXTRACT: Varying[Indexing | None] = by_isa(
    a2a3=lambda op: _extract(op, [Space.RIGHT]), a5=lambda op: _extract(op, _OPERAND_SPACES)
)
INSERT = _insert
