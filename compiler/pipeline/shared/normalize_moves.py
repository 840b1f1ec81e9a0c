"""Puts `pto.tmov` into the forms that A5 can run."""

from dataclasses import replace

from compiler.chip import ByIsa, Space
from compiler.dialect.builder import Builder
from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.types import ROW_MAJOR, TileType, space_of
from compiler.pipeline.manager import Compilation

_IS_NEEDED = ByIsa(a2a3=False, a5=True)


def run(module: Op, compilation: Compilation) -> None:
    ops = module.nested("pto.tmov", "pto.tget_scale_addr")
    for op in ops if ops and _IS_NEEDED[compilation.arch.isa] else ():
        if op.name == "pto.tget_scale_addr":
            _bind_before_filling(op)
        elif _is_column_major(op["src"]) and _is_column_major(op["dst"]) and not op.has("fp"):
            for name in ("src", "dst"):
                op.set_operands(name, _transposed(op[name], Builder.before(op)))


def _bind_before_filling(binding: Op) -> None:
    """A tile of scales must have its address before they are moved into it."""
    scales, earlier = binding["dst"], binding.prev_op
    while earlier and scales not in earlier.operands:
        if any(operand in earlier.results for operand in binding.operands):
            return
        earlier = earlier.prev_op
    if (
        isinstance(earlier, Op)
        and earlier.name == "pto.tmov"
        and earlier["dst"] is scales
        and space_of(earlier["src"].type) is Space.MAT
    ):
        Builder.before(earlier).move(binding)


def _is_column_major(value: Value) -> bool:
    tile = value.type
    return isinstance(tile, TileType) and tile.space is Space.VEC and tile.layout == "DN"


def _transposed(value: Value, builder: Builder) -> Value:
    """The same bytes as a row-major tile: the vector unit copies along rows only."""
    tile = tile_type(value)
    flipped = replace(tile, shape=tile.shape[::-1], valid=tile.valid[::-1], blayout=ROW_MAJOR)
    if None in tile.valid:
        flipped = replace(flipped, valid=(None, None))
    view = builder.value("pto.treshape", value, result=flipped)
    if None in tile.valid:
        rows, cols = builder.op("pto.get_validshape", value).results
        builder.op("pto.set_validshape", view, cols, rows)
    return view
