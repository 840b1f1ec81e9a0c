"""Changes of element type: casts, and quantisation to and from 8-bit integers."""

from compiler.chip import BLOCK_BYTES, MOST_REPEATS, REGISTER_BYTES, Pipe
from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.indexing import SAME_PLACE, indexed
from compiler.dialect.kinds import TILE, Effect
from compiler.dialect.properties import enum
from compiler.dialect.routines import (
    PLAIN,
    IgnoresExtents,
    InPlace,
    Room,
    Routine,
    Scratch,
    ScratchUse,
    by_isa,
    compiles_only,
    works_only,
)
from compiler.dialect.rules import (
    FP4,
    Elements,
    all_of,
    attribute_in,
    changed_in,
    compatible,
    describe,
    element_types,
    forbids,
    full_precision,
    needs,
    on_a2a3,
    on_a5,
    same_type,
    unless,
    when,
    where,
)
from compiler.dialect.site import Fact, Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL, Trait
from compiler.dialect.tile.measures import (
    DST,
    SRC,
    TMP,
    Extents,
    Measure,
    at_least,
    equal,
    scratch_bytes,
)
from compiler.dialect.tile.rules import (
    blayout_is,
    element_table,
    laid_out,
    row_major,
    row_major_vec,
    same_shape,
    same_valid_shape,
    static_valid_shape,
)
from compiler.dialect.tile.scratch import most_valid, only_on_a2a3, scratch_tile
from compiler.dialect.tile.signatures import SCRATCH, ins_outs
from compiler.dialect.tile.storage.buffers import VIEW_SEMANTICS
from compiler.dialect.tile.vector import costs
from compiler.dialect.tile.vector.library import block_of, scalar_unit_on_a3
from compiler.dialect.types import (
    COL_MAJOR,
    F16,
    F32,
    I8,
    I32,
    Shape,
    TileType,
    element_of,
    spell_shape,
)
from compiler.rounding import ceil_div, round_up

CONVERSION = TILE_LEVEL.family("Conversion and quantisation", pipe=Pipe.V)

# Casts

_SMALL_SIGNED = Elements("sint8 sint16")
_I32_LANES = REGISTER_BYTES // I32.bytes


def _unpacked(tile: TileType, shape: Shape) -> Shape:
    """A shape in values: an fp4 element holds two, next to each other in memory."""
    if element_of(tile) not in FP4:
        return shape
    rows, cols = shape
    return (rows and 2 * rows, cols) if tile.blayout == COL_MAJOR else (rows, cols and 2 * cols)


def _is_subview(value: Fact) -> bool:
    allocation = value.made_by("pto.alloc_tile")
    return bool(allocation and allocation.attr(VIEW_SEMANTICS) == "subview")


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


def wraps_through_scratch(op: OpLike) -> bool:
    """Whether a `tcvt` on A2/A3 goes by way of i32, where infinities wrap as in PyTorch."""
    source, target = op.element("src"), op.element("dst")
    widths = {F32: [16], F16: [8, 16]}.get(source, [])
    return op.attr("sat_mode") == "OFF" and target in _SMALL_SIGNED and target.bits in widths


def cast_scratch_bytes(op: OpLike, valid: Shape | None = None) -> int:
    """The size of the i32 intermediate, for this valid shape or the static one of `dst`."""
    rows, cols = (extent or 0 for extent in valid or op.tile("dst").valid)
    if op.element("src") == F32:
        return _scratch_from_f32(rows, cols, op.tile("src").cols) if rows else 0
    width = min(cols, _I32_LANES)  # f16 goes one register at a time
    as_i32 = round_up(width * I32.bytes, BLOCK_BYTES)
    as_f16 = REGISTER_BYTES // 2 + round_up(width * F16.bytes, BLOCK_BYTES)
    return max(as_i32, as_f16) if width and op.element("dst").bits == 8 else as_i32


def _scratch_from_f32(rows: int, cols: int, row_stride: int) -> int:
    """Whole registers go row by row; what is left of each row goes down the rows at once."""
    repeats, rest = divmod(cols, _I32_LANES)
    whole = REGISTER_BYTES * min(repeats, MOST_REPEATS)
    row_bytes = row_stride * I32.bytes // BLOCK_BYTES * BLOCK_BYTES
    tail = (min(rows, MOST_REPEATS) - 1) * row_bytes + round_up(rest * I32.bytes, BLOCK_BYTES)
    return max(whole, tail if rest else 0)


_LOW_PRECISION_CASTS = (
    ("f32", "fp8 hif8"),
    ("f16", "hif8"),
    ("bf16", "fp4"),
    ("fp8 hif8", "f32"),
    ("fp4", "bf16"),
)
_FP4_TO_FP8 = ("!pto.f4E2M1x2", "f8E4M3FN")


def _widens_fp4_to_fp8(op: Site) -> bool:
    return (op.element("src").text, op.element("dst").text) == _FP4_TO_FP8


_CASTS_ON_A3 = (
    ("f32", "f32 f16 bf16 sint16 sint32 sint64"),
    ("f16", "f32 int8 sint16 sint32"),
    ("bf16 sint64", "f32 sint32"),
    ("int8", "f16"),
    ("sint16", "f32 f16"),
    ("sint32", "f32 f16 sint16 sint64"),
)
_CASTS_ON_A5 = (
    ("f32", "f32 f16 bf16 sint16 sint32 sint64"),
    ("f16", "f32 int8 sint16 sint32"),
    ("bf16", "f32 f16 sint32"),
    ("sint8", "f16 sint16 sint32"),
    ("ui8", "f16 ui16"),
    ("sint16", "f32 f16 ui8 int32"),
    ("sint32", "f32 ui8 int16 sint64"),
    ("ui32", "ui8 int16"),
    ("sint64", "f32 sint32"),
    *_LOW_PRECISION_CASTS,
    _FP4_TO_FP8,
)


def _may_round(op: Site) -> bool:
    """Whether some value of the source type has no exact result."""
    source, target = op.element("src"), op.element("dst")
    if target.is_integer:
        return not source.is_integer
    return target.bits <= source.bits and not source.is_low_precision


def _rounds_as_asked(op: Site) -> Faults:
    source, target, mode = op.element("src"), op.element("dst"), op.attr("rmode")
    defaults = ["NONE", "CAST_RINT"]
    if target in Elements("hif8"):
        has_mode = mode in [*defaults, "ROUND"]
    elif target in Elements("fp8"):
        has_mode = mode in [*defaults, "RINT"]
    else:
        has_mode = mode != "ODD" or (source, target) == (F32, F16)
    if not has_mode and _may_round(op):
        message = f"`{op.name}` from {source} to {target} needs another `rmode` than {mode}"
        yield Fault("attribute-value", message, "rmode")


def _room_as_i32(op: OpLike) -> TileType:
    size = cast_scratch_bytes(op, most_valid(op.tile("dst")))
    return scratch_tile(1, max(size, 1), I8, (1, round_up(max(size, 1), BLOCK_BYTES)))


_ROOM_AS_I32 = Scratch(_room_as_i32, ScratchUse.OPTIONAL)

CONVERSION.op(
    "tcvt",
    "Converts each element to the element type of `dst`, rounding as `rmode` says.",
    indexing=SAME_PLACE,
    in_place=InPlace(widens=True),
    facts=[IgnoresExtents("src")],
    library=[
        compiles_only(on_a5(element_table("src dst", *_CASTS_ON_A5))),
        works_only(on_a2a3(element_table("src dst", *_CASTS_ON_A3)), otherwise="does nothing"),
        works_only(_rounds_as_asked, otherwise="rounds in a way of its own"),
    ],
    scratch=only_on_a2a3(lambda op: _ROOM_AS_I32 if wraps_through_scratch(op) else None),
    operands={"src": TILE.read, "tmp": SCRATCH, "dst": TILE.write},
    attributes={
        "rmode": enum(enums.ROUND_MODE).defaults_to("CAST_RINT"),
        "sat_mode": enum(enums.SATURATION_MODE).defaults_to("OFF"),
    },
    syntax="ins($src[?, $tmp?] ~all_attrs(satmode, sat_mode) : !*) outs($dst : !*)",
    traits=Trait.LOOSE_SEGMENTS,
    rules=[
        unless(
            lambda op: _is_subview(op["src"]) or _is_subview(op["dst"]),
            _same_values("shape", "tile-shape", "shape"),
        ),
        _same_values("valid", "valid-shape", "valid shape"),
        full_precision("tmp"),
        row_major_vec("tmp"),
        on_a2a3(
            full_precision("src dst"),
            when(
                lambda op: op.has("tmp") and wraps_through_scratch(op),
                when(lambda op: op.version, static_valid_shape("dst", "to size `tmp`")),
                scratch_bytes(Measure("the values as i32", cast_scratch_bytes)),
            ),
        ),
        on_a5(
            when(
                lambda op: op.element("src").is_low_precision or op.element("dst").is_low_precision,
                changed_in(
                    "0.72",
                    old=[element_table("src dst", *_LOW_PRECISION_CASTS)],
                    new=[element_table("src dst", *_LOW_PRECISION_CASTS, _FP4_TO_FP8)],
                ),
                when(_widens_fp4_to_fp8, laid_out("src", "ND"), laid_out("dst", "ND NZ")),
            )
        ),
    ],
    cost=costs.CONVERT,
)

# To and from int8


def _one_per_row(column: Extents) -> Rule:
    return all_of(equal(column.v_row, DST.v_row), equal(column.v_col, 1))


def _room_to_quantise(op: OpLike, rows: int, cols: int) -> Room:
    """Before it takes the values, the scratch holds a block for each factor, eight at a time."""
    return Room(min(round_up(rows, 8), MOST_REPEATS + 1), block_of(op, "src"), is_packed=True)


def _scaled_values(op: OpLike) -> TileType:
    src = op.tile("src")
    factors = _room_to_quantise(op, *src.shape)
    rows = max(src.rows, ceil_div(factors.rows * factors.cols, src.cols))
    return scratch_tile(rows, src.cols, F32, most_valid(src))


CONVERSION.op(
    "tquant",
    "Quantises f32 to 8-bit integers: multiplies each row by its factor in `fp`, adds its "
    "`offset` if the format is asymmetric, and rounds.",
    indexing=indexed("src:RC dst:RC", sized_by="dst"),
    library=[
        compiles_only(
            where(
                "quant_type",
                "INT8_SYM",
                element_types("dst", "sint8"),
                otherwise=[element_types("dst", "ui8")],
            ),
            same_type("fp offset"),
        )
    ],
    # A2/A3 scales `src` where it lies, and later keeps the values there as f16.
    routine=by_isa(a2a3=Routine(effects={"src": Effect.READ | Effect.WRITE}), a5=PLAIN),
    scratch=only_on_a2a3(Scratch(_scaled_values, room=_room_to_quantise)),
    operands={
        "src": TILE.read,
        "fp": TILE.read,
        "offset": TILE.optional.read,
        "tmp": SCRATCH,
        "dst": TILE.write,
    },
    attributes={"quant_type": enum(enums.QUANT_TYPE)},
    syntax="ins($src, $fp[?, $offset?] : !*) outs($dst[?, $tmp?] : !*) {attrs}",
    rules=[
        attribute_in("quant_type", ["INT8_SYM", "INT8_ASYM"]),
        where("quant_type", "INT8_SYM", forbids("offset", "for INT8_SYM")),
        where("quant_type", "INT8_ASYM", needs("offset", "for INT8_ASYM")),
        element_types("src offset tmp", "f32"),
        element_types("dst", "int8"),
        full_precision("fp"),
        same_valid_shape("src dst"),
        on_a2a3(
            row_major("src dst tmp"),
            when(
                lambda op: op.version,
                same_shape("src tmp"),
                otherwise=[equal(TMP.cols, SRC.cols), at_least(TMP.rows, SRC.rows)],
            ),
            same_valid_shape("src tmp"),
            blayout_is("fp offset", COL_MAJOR),
            _one_per_row(Extents("fp")),
            _one_per_row(Extents("offset")),
        ),
    ],
)
CONVERSION.op(
    "tdequant",
    "Turns integers back into f32: `(src - offset) * scale`, with one offset and scale per row.",
    indexing=indexed("src:RC scale:R1 offset:R1 dst:RC", sized_by="dst"),
    **ins_outs(src=TILE.read, scale=TILE.read, offset=TILE.read),
    routine=scalar_unit_on_a3(),
    in_place=InPlace(widens=True),
    facts=[IgnoresExtents(by_isa(a2a3="src scale offset", a5="src"))],
    library=[
        compiles_only(
            element_types("src", "sint8 sint16"), row_major("src dst"), same_type("scale offset")
        )
    ],
    rules=[
        element_types("src", "int8 int16"),
        element_types("scale offset dst", "f32"),
        on_a2a3(row_major("src dst")),
    ],
)
