"""Changes of element type: casts, and quantisation to and from 8-bit integers."""

from math import ceil
from typing import Any

from compiler.chip import BLOCK_BYTES, REGISTER_BYTES, Pipe
from compiler.dialect import enums
from compiler.dialect.fields import Fields
from compiler.dialect.kinds import TILE
from compiler.dialect.properties import enum
from compiler.dialect.rules import (
    Elements,
    attribute_in,
    describe,
    element_types,
    forbids,
    needs,
    on_a3,
    on_a5,
    when,
)
from compiler.dialect.site import Fact, Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL, Trait
from compiler.dialect.tile.movement import (
    element_table,
)
from compiler.dialect.tile.rules import (
    VALID_COLS,
    VALID_ROWS,
    blayout_is,
    compatible,
    ordinary,
    row_major,
    row_major_vec,
    same_shape,
    same_valid_shape,
    scratch_bytes,
    static_valid_shape,
)
from compiler.dialect.tile.vector_unit import (
    TMP,
    TMP_IDLE_ON_A5,
    ins_outs,
)
from compiler.dialect.types import COL_MAJOR, F16, F32, Shape, TileType, element_of, spell_shape

CONVERSION = TILE_LEVEL.family("Conversion and quantisation", pipe=Pipe.V)

# Casts

_PACKED = Elements("fp4")
_MOST_REPEATS = 255


def _unpacked(tile: TileType, shape: Shape) -> Shape:
    """A shape in values: an fp4 element holds two, next to each other in memory."""
    if element_of(tile) not in _PACKED:
        return shape
    rows, cols = shape
    return (rows and 2 * rows, cols) if tile.blayout == COL_MAJOR else (rows, cols and 2 * cols)


def _is_subview(value: Fact) -> bool:
    allocation = value.made_by("pto.alloc_tile")
    return bool(allocation and allocation.attr("pto.view_semantics") == "subview")


def _same_values(part: str, code: str, what: str) -> Rule:
    def rule(op: Site) -> Faults:
        src, dst = (_unpacked(t, getattr(t, part)) for t in (op.tile("src"), op.tile("dst")))
        if not compatible(src, dst):
            message = (
                f"the {what} of {describe('dst', op['dst'])} holds {spell_shape(dst)} values, but "
                f"that of {describe('src', op['src'])} holds {spell_shape(src)}; "
                "they must be the same"
            )
            yield Fault(code, message, "dst")

    return rule


def wraps_through_scratch(op: Fields[Any]) -> bool:
    """Whether a `tcvt` on A2/A3 goes by way of i32, since its one instruction would saturate."""
    source, target = op.element("src"), op.element("dst")
    widths = {F32: [16], F16: [8, 16]}.get(source, [])
    return op.attr("sat_mode") == "OFF" and target.is_integer and target.bits in widths


def cast_scratch_bytes(op: Fields[Any]) -> int:
    """The size of the i32 intermediate, for a static valid shape."""
    rows, cols = (extent or 0 for extent in op.tile("dst").valid)
    lanes, per_block = REGISTER_BYTES // 4, BLOCK_BYTES // 4
    if op.element("src") == F32:
        repeats, rest = divmod(cols, lanes)
        row_blocks = op.tile("src").cols // per_block
        tail_blocks = (min(rows, _MOST_REPEATS) - 1) * row_blocks + ceil(rest / per_block)
        whole, tail = REGISTER_BYTES * min(repeats, _MOST_REPEATS), BLOCK_BYTES * tail_blocks
        return max(whole, tail if rest else 0) if rows else 0
    width = min(cols, lanes)
    as_i32 = BLOCK_BYTES * ceil(width / per_block)
    as_f16 = REGISTER_BYTES // 2 + BLOCK_BYTES * ceil(width / (2 * per_block))
    return max(as_i32, as_f16) if width and op.element("dst").bits == 8 else as_i32


CONVERSION.op(
    "tcvt",
    "Converts each element to the element type of `dst`, rounding as `rmode` says.",
    operands={"src": TILE.read, "tmp": TMP, "dst": TILE.write},
    attributes={
        "rmode": enum(enums.ROUND_MODE).defaults_to("CAST_RINT"),
        "sat_mode": enum(enums.SATURATION_MODE).defaults_to("OFF"),
    },
    syntax="ins($src[?, $tmp?] ~all_attrs(satmode, sat_mode) : !*) outs($dst : !*)",
    traits=Trait.LOOSE_SEGMENTS,
    facts=[TMP_IDLE_ON_A5],
    rules=[
        when(
            lambda op: not (_is_subview(op["src"]) or _is_subview(op["dst"])),
            _same_values("shape", "tile-shape", "shape"),
        ),
        _same_values("valid", "valid-shape", "valid shape"),
        ordinary("tmp"),
        row_major_vec("tmp"),
        on_a3(
            ordinary("src dst"),
            when(
                lambda op: op.has("tmp") and wraps_through_scratch(op),
                static_valid_shape("dst", "to size `tmp`"),
                scratch_bytes(cast_scratch_bytes),
            ),
        ),
        on_a5(
            when(
                lambda op: op.element("src").is_low_precision or op.element("dst").is_low_precision,
                element_table(
                    "src dst",
                    ("f32", "fp8 hif8"),
                    ("f16", "hif8"),
                    ("bf16", "fp4"),
                    ("fp8 hif8", "f32"),
                    ("fp4", "bf16"),
                ),
            )
        ),
    ],
)

# To and from int8

CONVERSION.op(
    "tquant",
    "Quantises f32 to 8-bit integers: multiplies each row by its factor in `fp`, adds its "
    "`offset` if the format is asymmetric, and rounds.",
    operands={
        "src": TILE.read,
        "fp": TILE.read,
        "offset": TILE.optional.read,
        "tmp": TMP,
        "dst": TILE.write,
    },
    attributes={"quant_type": enum(enums.QUANT_TYPE)},
    syntax="ins($src, $fp[?, $offset?] : !*) outs($dst[?, $tmp?] : !*) {attrs}",
    facts=[TMP_IDLE_ON_A5],
    rules=[
        attribute_in("quant_type", ["INT8_SYM", "INT8_ASYM"]),
        when(lambda op: op.attr("quant_type") == "INT8_SYM", forbids("offset", "for INT8_SYM")),
        when(lambda op: op.attr("quant_type") == "INT8_ASYM", needs("offset", "for INT8_ASYM")),
        element_types("src offset tmp", "f32"),
        element_types("dst", "int8"),
        ordinary("fp"),
        same_valid_shape("src dst"),
        on_a3(
            row_major("src dst tmp"),
            same_shape("src tmp"),
            same_valid_shape("src tmp"),
            blayout_is("fp offset", COL_MAJOR),
            VALID_ROWS.same("dst fp offset"),
            VALID_COLS.among("fp offset", 1),
        ),
    ],
)
CONVERSION.op(
    "tdequant",
    "Turns integers back into f32: `(src - offset) * scale`, with one offset and scale per row.",
    **ins_outs(src=TILE.read, scale=TILE.read, offset=TILE.read),
    rules=[
        element_types("src", "int8 int16"),
        element_types("scale offset dst", "f32"),
        on_a3(row_major("src dst")),
    ],
)
