"""Ops that spread one element over each row, or one row over all rows."""

from compiler.dialect.tile.vector.spreading import Sized, spreads_src0
from compiler.dialect.types import F32
from compiler.templates.builder.buffers import Tile
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.loops import BY_ROWS, NUMBERS, LaneRun, vector_template
from compiler.templates.builder.registers import Mask, Register
from compiler.templates.builder.values import Size, larger, smaller
from compiler.templates.constraints import Constraint, laid_out
from compiler.templates.ops.vector.division import quotient

_OPERATIONS = ("add", "sub", "mul", "div", "max", "min", "expdif")


def _combined(t: Emitter, lhs: Register, rhs: Register) -> Register:
    name = t.name.partition("expand")[2]
    if name == "div":
        return quotient(lhs, rhs)
    if name != "expdif":
        return lhs.apply(f"v{name}", rhs)
    if lhs.element == F32:
        return lhs.apply("vexpdif", rhs, part="ODD")
    return (lhs - rhs).apply("vexp")  # `vexpdif` would widen


def first_of_row(t: Emitter, tile: Tile, row: Size) -> Register:
    return Mask.pattern(t, tile.element.bits).load_one(tile.pointer, tile.offset(row))


@vector_template(
    "trowexpand", "spread-rows", laid_out("src", "ND DN"), laid_out("dst", "ND"), NUMBERS
)
def spread_rows(t: Emitter) -> None:
    """Each row's element is loaded into every lane, and stored along the row."""
    src, dst = t.tiles("src dst")
    run = LaneRun(t, dst.cols, dst.element.bits)
    for row in t.range(dst.rows):
        element = first_of_row(t, src, row)
        for lanes in run.along(row):
            lanes.store(dst, element)


def _is_equal(a: Size, b: Size) -> Size:
    """1 if the two are equal, else 0."""
    return 1 - smaller(larger(a - b, b - a), 1)


def _orders(src0: Tile, src1: Tile, dst: Tile) -> dict[bool, Size]:
    """How many rows to compute with `src0` as the source to spread (True), and with `src1`."""
    known = spreads_src0(*(Sized(tile.type, tile.known_valid) for tile in (src0, src1, dst)))
    if known is not None:
        return {known: dst.rows}
    first, second = (
        _is_equal(src.rows, dst.rows) * _is_equal(src.cols, dst.cols) for src in (src0, src1)
    )
    swapped = (1 - first) * second * dst.rows
    return {False: dst.rows - swapped, True: swapped}


@vector_template(
    " ".join(f"trowexpand{name}" for name in _OPERATIONS),
    "with-row-element",
    laid_out("dst", "ND"),
    laid_out("src0 src1", "ND DN"),
    Constraint(
        "the wide source laid out ND",
        lambda op: "ND" in (op.tile("src0").layout, op.tile("src1").layout),
    ),
    NUMBERS,
)
def with_row_element(t: Emitter) -> None:
    """The narrow source is loaded once for each row. Unknown extents get a loop for each order."""
    src0, src1, dst = t.tiles("src0 src1 dst")
    run = LaneRun(t, dst.cols, dst.element.bits)
    for is_swapped, rows in _orders(src0, src1, dst).items():
        wide, narrow = (src1, src0) if is_swapped else (src0, src1)
        for row in t.range(rows):
            element = first_of_row(t, narrow, row)
            for lanes in run.along(row):
                pair = [lanes.load(wide), element.under(lanes.mask)]
                lanes.store(dst, _combined(t, *(pair[::-1] if is_swapped else pair)))


@vector_template("tcolexpand", "spread-columns", BY_ROWS, NUMBERS)
def spread_columns(t: Emitter) -> None:
    """Each register of the first row is loaded once, and stored in every row."""
    src, dst = t.tiles("src dst")
    for lanes in LaneRun(t, dst.cols, dst.element.bits).along():
        first = lanes.load(src)
        for row in t.range(dst.rows):
            lanes.on(row).store(dst, first)


@vector_template(
    " ".join(f"tcolexpand{name}" for name in _OPERATIONS), "with-first-row", BY_ROWS, NUMBERS
)
def with_first_row(t: Emitter) -> None:
    """Each register of the one-row source is loaded once, and used for every row."""
    src0, src1, dst = t.tiles("src0 src1 dst")
    for lanes in LaneRun(t, dst.cols, dst.element.bits).along():
        first = lanes.load(src1)
        for row in t.range(dst.rows):
            lanes.on(row).store(dst, _combined(t, lanes.on(row).load(src0), first))
