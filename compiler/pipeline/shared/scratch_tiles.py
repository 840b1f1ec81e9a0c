"""Gives a scratch tile to each op that needs one and has no `tmp`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from compiler.chip import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    KIB,
    MOST_REPEATS,
    SORTED_RUN,
    Arch,
    Space,
)
from compiler.dialect.builder import Builder
from compiler.dialect.ir import Op, named
from compiler.dialect.rules import compatible
from compiler.dialect.tile.vector.conversions import cast_scratch_bytes, wraps_through_scratch
from compiler.dialect.types import COL_MAJOR, F32, I8, I32, I64, Scalar, TileType, element_of
from compiler.pipeline.manager import Compilation
from compiler.rounding import ceil_div, round_up

Sizing = Callable[[Op], TileType | None]  # None: in this form the op needs no scratch
_BROADCAST_BYTES = 8 * KIB
_BYTE_BITS = 8


class _Scratch(NamedTuple):
    on_a3: Sizing
    on_a5: Sizing | None = None
    is_optional: bool = False  # the library has memory of its own to fall back on


def run(module: Op, compilation: Compilation) -> None:
    is_a5, is_planned = compilation.arch is Arch.A5, compilation.options.level != "level3"
    for op in module.nested(*_SCRATCH):
        scratch = _SCRATCH[op.name]
        sizing = scratch.on_a5 if is_a5 else scratch.on_a3
        if op.has("tmp") or not sizing or not _works_on_tiles(op) or not (tile := sizing(op)):
            continue
        is_untouched = isinstance(sizing, _Placeholder)
        if is_planned or is_untouched:
            builder = Builder.before(op)
            address = None if is_planned else builder.constant(0, I64)
            allocated = builder.value("pto.alloc_tile", address, result=tile)
            op.set_operands("tmp", named(allocated, "tmp"))
        elif not scratch.is_optional:
            message = (
                f"`{op.name}` needs a scratch tile here, and at level3 the source must give it: "
                f"add a `tmp` operand such as a {tile}"
            )
            compilation.report(op.finding("scratch-operand", message))


def _works_on_tiles(op: Op) -> bool:
    return all(
        isinstance(value.type, TileType) for name, value, _ in op.effects() if name != "excuted"
    )


def _tile(rows: int, cols: int, element: Scalar, valid: tuple[int, int] | None = None) -> TileType:
    """Its rows are padded to whole blocks."""
    per_block = BLOCK_BYTES // element.bytes
    shape = max(rows, 1), round_up(max(cols, 1), per_block)
    return TileType(Space.VEC, shape, element, valid or (rows, cols))


def _most_valid(tile: TileType) -> tuple[int, int]:
    rows, cols = tile.valid
    return tile.rows if rows is None else rows, tile.cols if cols is None else cols


def _like(name: str, element: Scalar | None = None) -> Sizing:
    def sizing(op: Op) -> TileType:
        model = op.tile(name)
        return _tile(*model.shape, element or element_of(model), _most_valid(model))

    return sizing


def _rows_of(name: str, rows: int) -> Sizing:
    def sizing(op: Op) -> TileType:
        model = op.tile(name)
        return _tile(rows, model.cols, element_of(model), (rows, _most_valid(model)[1]))

    return sizing


@dataclass(frozen=True)
class _Placeholder:
    """One block, which the library's signature asks for and nothing touches."""

    operand: str
    element: Scalar | None = None

    def __call__(self, op: Op) -> TileType:
        element = self.element or op.element(self.operand)
        return _tile(1, BLOCK_BYTES // element.bytes, element)


def _for_broadcast(op: Op) -> TileType | None:
    """A column is first spread to one block for each row."""
    dst, element = op.tile("dst"), op.element("dst")
    narrow = op.tile("src1" if compatible(op.tile("src0").valid, dst.valid) else "src0")
    is_column = narrow.blayout == COL_MAJOR and narrow.valid[1] in (1, None)
    return _tile(1, _BROADCAST_BYTES // element.bytes, element) if is_column else None


def _for_column_sum(op: Op) -> TileType | None:
    rows, cols = _most_valid(op.tile("src"))
    return _tile(ceil_div(rows, 2), cols, op.element("src")) if op.attr("isBinary") else None


def _for_power(op: Op) -> TileType | None:
    return _like("dst")(op) if op.element("dst").is_float else None


def _for_sort(op: Op) -> TileType | None:
    """Only a last run that is not full is padded in scratch."""
    cols = op.tile("src").valid[1]
    return _like("src")(op) if cols is None or cols % SORTED_RUN else None


def _for_merge(op: Op) -> TileType | None:
    if len(op.all("srcs")) < 2:
        return None
    cols = max(sum(src.type.cols for src in op.all("srcs")), op.tile("dsts").cols)
    return _tile(1, cols, op.element("srcs"))


def _for_prelu(op: Op) -> TileType:
    """A bit for each element, and a row for the mask's address."""
    rows, cols = _most_valid(op.tile("dst"))
    mask_bytes = ceil_div(cols, _BYTE_BITS)
    return _tile(rows + 1, mask_bytes, I8, (rows, mask_bytes))


def _for_transpose(op: Op) -> TileType | None:
    src, size = op.tile("src"), op.element("src").bytes
    blocks, rest = divmod(src.cols * size, BLOCK_BYTES)
    in_boxes = op.tile("dst").cols % (BLOCK_BYTES if size == 1 else FRACTAL_ROWS) == 0
    uses_scratch = in_boxes and not rest and blocks <= MOST_REPEATS
    return (_like("src") if uses_scratch else _Placeholder("src"))(op)


def _for_conversion(op: Op) -> TileType | None:
    if not wraps_through_scratch(op):
        return None
    size = cast_scratch_bytes(op, _most_valid(op.tile("dst")))
    return _tile(1, round_up(max(size, 1), BLOCK_BYTES), I8)


def _for_sequence(op: Op) -> TileType:
    """The library fixes these sizes."""
    return _tile(1, 448 if op.element("dst").bits == 16 else 192, F32)


_SCRATCH = {
    f"pto.{name}": scratch
    for names, scratch in {
        "trowexpandadd trowexpandsub trowexpandmul trowexpanddiv trowexpandmax trowexpandmin": (
            _Scratch(_for_broadcast, is_optional=True)
        ),
        "trowmax trowmin trowsum trowprod trowargmax trowargmin tcolargmax tcolargmin": (
            _Scratch(_like("src"), _Placeholder("src"))
        ),
        "tci": _Scratch(_for_sequence),
        "tcolsum": _Scratch(_for_column_sum, _for_column_sum),
        "tcvt": _Scratch(_for_conversion),
        "tmrgsort": _Scratch(_for_merge, _for_merge),
        "tpow tpows": _Scratch(_for_power, _for_power),
        "tprelu": _Scratch(_for_prelu, _Placeholder("dst", I8)),
        "tquant": _Scratch(_like("src", F32)),
        "trem": _Scratch(_rows_of("dst", 2), _Placeholder("dst")),
        "trems": _Scratch(_rows_of("dst", 1), _Placeholder("dst")),
        "tsel": _Scratch(lambda _: _tile(1, 16, I32), _Placeholder("dst", I32)),
        "tsels": _Scratch(_rows_of("src", 1), _Placeholder("src")),
        "tsort32": _Scratch(_for_sort, _for_sort),
        "ttrans": _Scratch(_for_transpose, _Placeholder("src")),
        "txor txors": _Scratch(_like("dst"), _Placeholder("dst")),
    }.items()
    for name in names.split()
}
