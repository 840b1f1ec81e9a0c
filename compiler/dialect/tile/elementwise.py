"""Element-wise ops on two or three tiles."""

from compiler.chip import BLOCK_BYTES
from compiler.dialect.kinds import TILE
from compiler.dialect.rules import (
    A3_ONLY,
    agree,
    attribute_in,
    element_types,
    forbids,
    given,
    on_a3,
    on_a5,
    same_element,
    when,
)
from compiler.dialect.site import Rule, Site
from compiler.dialect.spec import Trait
from compiler.dialect.tile.rules import (
    ROWS,
    VALID_COLS,
    VALID_ROWS,
    all_of,
    distinct,
    elements_by_arch,
    ordinary,
    row_major,
    row_major_vec,
    same_shape,
    same_valid_shape,
    scratch_bytes,
    static_valid_shape,
)
from compiler.dialect.tile.vector_unit import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    NUMBERS_BUT_BF16,
    SCALAR,
    TILE_LIKE,
    TMP,
    TMP_IDLE_ON_A5,
    VECTOR_OP,
    WIDE_NUMBERS,
    ins_outs,
    ins_outs_syntax,
    ins_tmp_outs,
    is_high_precision,
    precision,
    targets_a3_itself,
)


def alike(names: str) -> Rule:
    """Row-major tiles with one element type and one valid shape."""
    return all_of(ordinary(names), same_element(names), same_valid_shape(names), row_major(names))


TMP_LIKE_DST = given("tmp", alike("dst tmp"))
TMP_HOLDS_DST = scratch_bytes(lambda op: op.tile("dst").bytes)


def remainder_rules(tmp_rows: int) -> list[Rule]:
    """On A2/A3 a remainder is worked out row by row, in `tmp_rows` rows of scratch."""
    return [
        *elements_by_arch("dst", a3="f32 int32", a5=WIDE_NUMBERS),
        ordinary("tmp"),
        row_major_vec("tmp"),
        on_a3(
            same_element("dst tmp"),
            VALID_ROWS.at_least("tmp", tmp_rows),
            VALID_COLS.at_least("tmp", lambda op: op.tile("dst").valid[1], "as many as dst"),
            scratch_bytes(lambda op: tmp_rows * op.tile("dst").cols * op.element("dst").bytes),
        ),
    ]


POWER_RULES: list[Rule] = [
    on_a3(attribute_in("precisionType", ["default"]), element_types("dst", f"f32 {INTEGERS}")),
    on_a5(
        when(is_high_precision, element_types("dst", "f16 bf16 f32")),
        when(lambda op: not is_high_precision(op), element_types("dst", NUMBERS_BUT_BF16)),
    ),
    when(lambda op: op.element("dst").is_integer, forbids("tmp", "for integer elements")),
    TMP_LIKE_DST,
    on_a3(TMP_HOLDS_DST),
]

_TWO_TILES = VECTOR_OP.family("Element-wise, two tiles")
_BINARY = _TWO_TILES.family(
    **ins_outs(src0=TILE.read, src1=TILE.read), rules=[alike("src0 src1 dst")]
)
_WITH_TMP = ins_tmp_outs(src0=TILE.read, src1=TILE.read)

for _name, _doc, _on_a5 in (
    ("tadd", "Adds two tiles element by element.", NUMBERS),
    ("tsub", "Subtracts `src1` from `src0` element by element.", NUMBERS_BUT_BF16),
    ("tmul", "Multiplies two tiles element by element.", WIDE_NUMBERS),
    ("tmax", "Takes the larger of each pair of elements.", NUMBERS_BUT_BF16),
    ("tmin", "Takes the smaller of each pair of elements.", NUMBERS),
):
    _BINARY.op(_name, _doc, rules=elements_by_arch("dst", a3=WIDE_NUMBERS, a5=_on_a5))

_BINARY.op(
    "tdiv",
    "Divides `src0` by `src1` element by element.",
    attributes=precision("div"),
    rules=elements_by_arch("dst", a3=FLOATS, a5=WIDE_NUMBERS),
)
_BINARY.op(
    "tfmod",
    "Takes the remainder of `src0 / src1` that has the sign of `src0`.",
    attributes=precision("fmod"),
    rules=[element_types("dst", WIDE_NUMBERS)],
)
_BINARY.family(**_WITH_TMP).op(
    "trem",
    "Takes the remainder of `src0 / src1` that has the sign of `src1`.",
    attributes=precision("rem"),
    traits=Trait.SHOWS_DEFAULTS,
    rules=remainder_rules(tmp_rows=2),
)
_BINARY.op(
    "taddrelu",
    "Adds two tiles, and replaces each negative sum with zero.",
    rules=[A3_ONLY, element_types("dst", "f16 f32 int16")],
)
_TWO_TILES.op(
    "tpow",
    "Raises each element of `base` to the power of the matching element of `exp`.",
    operands={"base": TILE.read, "exp": TILE.read, "dst": TILE.write, "tmp": TMP},
    attributes=precision("pow"),
    traits=Trait.SHOWS_DEFAULTS,
    syntax=ins_outs_syntax("base", "exp", "tmp"),
    rules=[alike("base exp dst"), *POWER_RULES],
    facts=[TMP_IDLE_ON_A5],
)


def _sign_mask_rows(op: Site) -> int:
    return (op.tile("dst").valid[0] or 0) + 1


def _sign_mask_cols(op: Site) -> int:
    """`tprelu` keeps one bit for each element."""
    return -(-(op.tile("dst").valid[1] or 0) // 8)


def _sign_mask_bytes(op: Site) -> int:
    blocks = max(1, -(-_sign_mask_cols(op) // BLOCK_BYTES))
    return _sign_mask_rows(op) * blocks * BLOCK_BYTES


_SIGN_MASK_SCRATCH = given(
    "tmp",
    element_types("tmp", "int8"),
    static_valid_shape("dst", "to size `tmp`"),
    ROWS.at_least("tmp", _sign_mask_rows, "one more than the valid rows of dst"),
    VALID_COLS.at_least("tmp", _sign_mask_cols, "a bit for each valid column of dst"),
    scratch_bytes(_sign_mask_bytes),
    when(targets_a3_itself, distinct("src0 src1 tmp dst")),
)
_TWO_TILES.family(**_WITH_TMP).op(
    "tprelu",
    "Keeps the positive elements of `src0`, and multiplies the others by those of `src1`.",
    rules=[
        alike("dst src0 src1"),
        element_types("dst", FLOATS),
        same_shape("src0 src1 dst"),
        ordinary("tmp"),
        row_major_vec("tmp"),
        on_a3(_SIGN_MASK_SCRATCH),
    ],
)

_BITWISE = _BINARY.family(rules=[element_types("dst", INTEGERS)])
_BITWISE.op("tand", "Takes the bitwise AND of two tiles.")
_BITWISE.op("tor", "Takes the bitwise OR of two tiles.")
_BITWISE.family(**_WITH_TMP).op(
    "txor",
    "Takes the bitwise exclusive OR of two tiles.",
    rules=[on_a3(TMP_LIKE_DST, TMP_HOLDS_DST)],
)

_SHIFT = _TWO_TILES.family(
    **ins_outs(src0=TILE.read, src1=TILE.read),
    rules=[alike("dst src0 src1"), element_types("dst", INTEGERS)],
)
_SHIFT.op("tshl", "Shifts each element of `src0` left by the matching element of `src1`.")
_SHIFT.op("tshr", "Shifts each element of `src0` right by the matching element of `src1`.")

_THREE_TERMS = VECTOR_OP.family("Element-wise, three terms")
_READ, _WRITE = TILE_LIKE.read, TILE_LIKE.write
_THREE_TILES = _THREE_TERMS.family(
    operands={"src0": _READ, "src1": _READ, "src2": _READ, "dst": _WRITE},
    syntax=ins_outs_syntax("src0", "src1", "src2"),
)
_TILE_SCALAR_TILE = _THREE_TERMS.family(
    operands={"src0": _READ, "scalar": SCALAR, "src1": _READ, "dst": _WRITE},
    syntax=ins_outs_syntax("src0", "scalar", "src1"),
)
_SAME_SHAPE = same_shape("src0 src1 src2 dst")
_SAME_RANK = agree("src0 src1 src2 dst", "tile-shape", "rank", lambda type: len(type.shape))
_THREE_TILES.op("taddc", "Computes `src0 + src1 + src2` for each element.", rules=[_SAME_SHAPE])
_THREE_TILES.op("tsubc", "Computes `src0 - src1 + src2` for each element.", rules=[_SAME_RANK])
_TILE_SCALAR_TILE.op(
    "taddsc", "Computes `src0 + scalar + src1` for each element.", rules=[_SAME_SHAPE]
)
_TILE_SCALAR_TILE.op(
    "tsubsc", "Computes `src0 - scalar + src1` for each element.", rules=[_SAME_RANK]
)
