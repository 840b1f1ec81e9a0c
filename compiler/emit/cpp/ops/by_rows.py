"""Forms that the library gets wrong as a whole, and right when it is given one plain row."""

from dataclasses import replace

from compiler.chip import Space
from compiler.dialect.fields import tile_type
from compiler.dialect.ir import Op, Value
from compiler.dialect.rules import FP4
from compiler.dialect.tile.movement.routes import route
from compiler.dialect.tile.rules import OPERAND_FRACTAL
from compiler.dialect.types import NONE_BOX, TileType, element_of, scalar
from compiler.emit.cpp.spelling import cpp_type
from compiler.emit.cpp.tensors import Number, displaced, times
from compiler.emit.cpp.writer import Writer

_BYTE = scalar("i8")


def _row_of(w: Writer, whole: Value, row: Number, like: TileType) -> str:
    """A new tile that lies on one row of another."""
    name, tile = w.names.fresh(f"{w[whole]}_row"), w.declared_type(whole)
    width = f"({w[whole]}.GetValidCol())" if None in like.valid else ""
    w.line(f"{cpp_type(like)} {name}{width};")
    start = displaced(f"(uint64_t){w[whole]}.data()", [times(row, tile.bytes // tile.rows)])
    w.line(f"TASSIGN({name}, {start});")
    return name


def _row_of_bytes(tile: TileType) -> TileType:
    shape = 1, tile.bytes // tile.rows
    return TileType(tile.space, shape, _BYTE, shape)


def has_gaps_on_way_to_mat(w: Writer, op: Op) -> bool:
    """The library sends ND tiles from vec to mat in one burst, and counts 4-bit floats as bytes."""
    src, dst = w.declared_type(op["src"]), w.declared_type(op["dst"])
    if route(op) != (Space.VEC, Space.MAT) or src.layout != "ND":
        return False
    widths = {src.cols, dst.cols, op.valid_shape("src")[1], op.valid_shape("dst")[1]}
    return len(widths) > 1 or element_of(src) in FP4


def copy_to_mat(w: Writer, op: Op) -> None:
    src, dst, row = op["src"], op["dst"], w.names.fresh("row")
    first_row, column = (w.number(op[n]) if op.has(n) else 0 for n in ("index_row", "index_col"))
    with w.braces(f"for (int64_t {row} = 0; {row} < {w[dst]}.GetValidRow(); ++{row})"):
        source = _row_of(
            w, src, f"({first_row} + {row})" if first_row else row, _row_of_bytes(tile_type(src))
        )
        target = _row_of(w, dst, row, _row_of_bytes(tile_type(dst)))
        w.line(f"TEXTRACT({target}, {source}, 0, {times(column, op.element('src').bytes)});")


def store_row(w: Writer, op: Op) -> None:
    plain = replace(op.tile("src"), slayout=NONE_BOX, fractal=OPERAND_FRACTAL)
    row = _row_of(w, op["src"], 0, replace(plain, valid=(1, plain.valid[1])))
    is_atomic = op.attr("atomicType") == "atomic_add"
    adding = f"<decltype({row}), {w.type_of(op['dst'])}, AtomicType::AtomicAdd>"
    w.line(f"TSTORE{adding if is_atomic else ''}({w[op['dst']]}, {row});")


def scatter_rows(w: Writer, op: Op) -> None:
    src, index, row = op.tile("src"), op.tile("idx"), w.names.fresh("row")
    with w.braces(f"for (int64_t {row} = 0; {row} < {w[op['src']]}.GetValidRow(); ++{row})"):
        data = _row_of(
            w, op["src"], row, replace(src, shape=(1, src.cols), valid=(1, src.valid[1]))
        )
        place = _row_of(w, op["idx"], row, replace(index, shape=(1, index.cols), valid=(1, 1)))
        w.line(f"MSCATTER({w[op['mem']]}, {data}, {place});")
