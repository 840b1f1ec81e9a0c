"""Element-wise ops on two or three tiles."""

from compiler.chip import BLOCK_BYTES
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.indexing import SAME_PLACE, SUMS, TAKES_MAXIMUM, TAKES_MINIMUM
from compiler.dialect.kinds import TILE, TILE_LIKE, Effect
from compiler.dialect.routines import (
    ELEMENTWISE,
    PLAIN,
    READS_AGAIN,
    UNTRIED,
    IgnoresExtents,
    Room,
    Routine,
    Scratch,
    Varying,
    by_isa,
    compiles_only,
)
from compiler.dialect.rules import (
    A2A3_ONLY,
    agree,
    all_of,
    attribute_in,
    element_types,
    forbids,
    full_precision,
    given,
    on_a2a3,
    on_a5,
    same_element,
    when,
)
from compiler.dialect.site import Rule
from compiler.dialect.spec import Trait
from compiler.dialect.tile.measures import DST, TMP, at_least, scratch_bytes
from compiler.dialect.tile.rules import (
    distinct,
    elements_by_isa,
    row_major,
    row_major_vec,
    same_shape,
    same_valid_shape,
    static_valid_shape,
)
from compiler.dialect.tile.scratch import (
    like,
    most_valid,
    only_on_a2a3,
    placeholder,
    scratch_tile,
    untouched,
)
from compiler.dialect.tile.signatures import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    NUMBERS_BUT_BF16,
    SCALAR,
    SCRATCH,
    VECTOR_OP,
    WIDE_NUMBERS,
    high_precision,
    ins_outs,
    ins_outs_syntax,
    ins_tmp_outs,
    precision,
    targets_a3_itself,
)
from compiler.dialect.tile.vector import costs
from compiler.dialect.tile.vector.library import (
    SIGNED_NUMBERS,
    SIGNED_ON_A3,
    lanes_of,
    library_elements,
    scalar_unit_on_a3,
)
from compiler.dialect.types import I8, TileType, rank_of, scalar
from compiler.rounding import ceil_div


def alike(names: str) -> Rule:
    """Row-major tiles with one element type and one valid shape."""
    return all_of(
        full_precision(names), same_element(names), same_valid_shape(names), row_major(names)
    )


TMP_LIKE_DST = given("tmp", alike("dst tmp"))
TMP_HOLDS_DST = scratch_bytes(DST.bytes)


def converts_in_place(*sources: str) -> Varying[Routine]:
    """A2/A3 divides integers as f32, to which it converts them where they lie."""
    spoiling = Routine(effects=dict.fromkeys(sources, Effect.READ | Effect.WRITE))
    return by_isa(a2a3=lambda op: spoiling if op.element("dst").is_integer else PLAIN, a5=PLAIN)


def _room_for_quotients(op: OpLike, rows: int, cols: int) -> Room:
    """A row of quotients, and after it the place of their signs."""
    signs = cols if op.element("dst").is_integer else lanes_of(op, "dst")
    return Room(1, op.tile("dst").cols + signs, is_packed=True)


def _quotients(op: OpLike) -> TileType:
    cols, lanes = op.tile("dst").cols, lanes_of(op, "dst")
    with_signs = cols + 2 * ceil_div(cols, lanes)  # the library asserts as many valid columns
    return scratch_tile(2, max(with_signs, ceil_div(cols + lanes, 2)), op.element("dst"))


HAS_STEPS_ON_A3 = by_isa(a2a3=READS_AGAIN, a5=UNTRIED)
REMAINDER_ELEMENTS = library_elements("dst", a2a3="f32 sint32")


def remainder_rules(tmp_rows: int) -> list[Rule]:
    """On A2/A3 a remainder is worked out row by row, in `tmp_rows` rows of scratch."""
    return [
        elements_by_isa("dst", a2a3="f32 int32", a5=WIDE_NUMBERS),
        full_precision("tmp"),
        row_major_vec("tmp"),
        on_a2a3(
            same_element("dst tmp"),
            at_least(TMP.v_row, tmp_rows),
            at_least(TMP.v_col, DST.v_col),
            scratch_bytes(DST.cols * DST.element_bytes * tmp_rows),
        ),
    ]


POWER_SCRATCH: Varying[Scratch | None] = by_isa(
    a2a3=lambda op: like("dst") if op.element("dst").is_float else None,
    a5=lambda op: untouched(like("dst")) if op.element("dst").is_float else None,
)
POWER_IN_PLACE = by_isa(
    a2a3=lambda op: READS_AGAIN if op.element("dst").is_float else UNTRIED, a5=UNTRIED
)
POWER_RULES: list[Rule] = [
    on_a2a3(attribute_in("precisionType", ["default"]), element_types("dst", f"f32 {INTEGERS}")),
    on_a5(
        high_precision(
            element_types("dst", "f16 bf16 f32"), otherwise=[element_types("dst", NUMBERS_BUT_BF16)]
        )
    ),
    when(lambda op: op.element("dst").is_integer, forbids("tmp", "for integer elements")),
    TMP_LIKE_DST,
    on_a2a3(TMP_HOLDS_DST),
]

_TWO_TILES = VECTOR_OP.family("Element-wise, two tiles", indexing=SAME_PLACE)
_BINARY = _TWO_TILES.family(
    **ins_outs(src0=TILE.read, src1=TILE.read),
    facts=[IgnoresExtents("src0 src1")],
    rules=[alike("src0 src1 dst")],
)
_WITH_TMP = ins_tmp_outs(src0=TILE.read, src1=TILE.read)

_COMBINING = {"tadd": [SUMS], "tmax": [TAKES_MAXIMUM], "tmin": [TAKES_MINIMUM]}

for _name, _doc, _on_a5 in (
    ("tadd", "Adds two tiles element by element.", NUMBERS),
    ("tsub", "Subtracts `src1` from `src0` element by element.", NUMBERS_BUT_BF16),
    ("tmul", "Multiplies two tiles element by element.", WIDE_NUMBERS),
    ("tmax", "Takes the larger of each pair of elements.", NUMBERS_BUT_BF16),
    ("tmin", "Takes the smaller of each pair of elements.", NUMBERS),
):
    _BINARY.op(
        _name,
        _doc,
        in_place=ELEMENTWISE,
        library=[SIGNED_ON_A3],
        facts=_COMBINING.get(_name, ()),
        rules=[elements_by_isa("dst", a2a3=WIDE_NUMBERS, a5=_on_a5)],
        cost=(costs.TWO_SOURCES,),
    )

_BINARY.op(
    "tdiv",
    "Divides `src0` by `src1` element by element.",
    in_place=ELEMENTWISE,
    attributes=precision("div"),
    rules=[elements_by_isa("dst", a2a3=FLOATS, a5=WIDE_NUMBERS)],
    cost=costs.division(costs.DIVIDE),
)
_BINARY.op(
    "tfmod",
    "Takes the remainder of `src0 / src1` that has the sign of `src0`.",
    library=[library_elements("dst", a2a3="f32")],
    in_place=HAS_STEPS_ON_A3,
    attributes=precision("fmod"),
    rules=[element_types("dst", WIDE_NUMBERS)],
)
_BINARY.family(**_WITH_TMP).op(
    "trem",
    "Takes the remainder of `src0 / src1` that has the sign of `src1`.",
    library=[REMAINDER_ELEMENTS],
    routine=converts_in_place("src0", "src1"),
    in_place=HAS_STEPS_ON_A3,
    scratch=only_on_a2a3(
        Scratch(_quotients, room=_room_for_quotients, sized_by="dst"), placeholder("dst")
    ),
    attributes=precision("rem"),
    traits=Trait.SHOWS_DEFAULTS,
    rules=remainder_rules(tmp_rows=2),
)
_BINARY.op(
    "taddrelu",
    "Adds two tiles, and replaces each negative sum with zero.",
    rules=[A2A3_ONLY, element_types("dst", "f16 f32 int16")],
    cost=(costs.TWO_SOURCES,),
)
_TWO_TILES.op(
    "tpow",
    "Raises each element of `base` to the power of the matching element of `exp`.",
    routine=scalar_unit_on_a3(),
    scratch=POWER_SCRATCH,
    in_place=POWER_IN_PLACE,
    facts=[IgnoresExtents("base exp")],
    operands={"base": TILE.read, "exp": TILE.read, "dst": TILE.write, "tmp": SCRATCH},
    attributes=precision("pow"),
    traits=Trait.SHOWS_DEFAULTS,
    syntax=ins_outs_syntax("base", "exp", "tmp"),
    rules=[alike("base exp dst"), *POWER_RULES],
)


# `tprelu` keeps one bit for each element, and a spare row.
_SIGN_ROWS, _SIGN_COLS = DST.v_row + 1, DST.v_col.blocks(8)


def _sign_mask(op: OpLike) -> TileType:
    rows, cols = most_valid(op.tile("dst"))
    return scratch_tile(rows + 1, ceil_div(cols, 8), scalar("ui8"))


_SIGN_MASK_SCRATCH = given(
    "tmp",
    element_types("tmp", "int8"),
    when(lambda op: op.version, static_valid_shape("dst", "to size `tmp`")),
    at_least(TMP.rows, _SIGN_ROWS),
    at_least(TMP.v_col, _SIGN_COLS),
    scratch_bytes(_SIGN_ROWS * _SIGN_COLS.rounded_up(BLOCK_BYTES)),
    scratch_bytes(_SIGN_ROWS * BLOCK_BYTES),
    when(targets_a3_itself, distinct("src0 src1 tmp dst")),
)
_TWO_TILES.family(**_WITH_TMP).op(
    "tprelu",
    "Keeps the positive elements of `src0`, and multiplies the others by those of `src1`.",
    facts=[IgnoresExtents(by_isa(a2a3="src1", a5="src0 src1"))],
    library=[library_elements("tmp", a2a3="ui8")],
    scratch=only_on_a2a3(Scratch(_sign_mask), placeholder("dst", I8)),
    in_place=HAS_STEPS_ON_A3,
    rules=[
        alike("dst src0 src1"),
        element_types("dst", FLOATS),
        same_shape("src0 src1 dst"),
        full_precision("tmp"),
        row_major_vec("tmp"),
        on_a2a3(_SIGN_MASK_SCRATCH),
    ],
)

_BITWISE = _BINARY.family(rules=[element_types("dst", INTEGERS)])
_BITWISE.op(
    "tand", "Takes the bitwise AND of two tiles.", in_place=ELEMENTWISE, cost=(costs.TWO_SOURCES,)
)
_BITWISE.op(
    "tor", "Takes the bitwise OR of two tiles.", in_place=ELEMENTWISE, cost=(costs.TWO_SOURCES,)
)
_BITWISE.family(**_WITH_TMP).op(
    "txor",
    "Takes the bitwise exclusive OR of two tiles.",
    scratch=only_on_a2a3(like("dst"), placeholder("dst")),
    in_place=HAS_STEPS_ON_A3,
    rules=[on_a2a3(TMP_LIKE_DST, TMP_HOLDS_DST)],
)

_SHIFT = _TWO_TILES.family(
    **ins_outs(src0=TILE.read, src1=TILE.read),
    routine=scalar_unit_on_a3(),
    facts=[IgnoresExtents("src0 src1")],
    rules=[alike("dst src0 src1"), element_types("dst", INTEGERS)],
)
_SHIFT.op(
    "tshl",
    "Shifts each element of `src0` left by the matching element of `src1`.",
    in_place=ELEMENTWISE,
)
_SHIFT.op(
    "tshr",
    "Shifts each element of `src0` right by the matching element of `src1`.",
    in_place=ELEMENTWISE,
)

_THREE_TERMS = VECTOR_OP.family(
    "Element-wise, three terms",
    indexing=SAME_PLACE,
    library=[
        library_elements("dst", a2a3=SIGNED_NUMBERS, a5=f"{NUMBERS} int64"),
        compiles_only(same_element("dst src0 src1 src2"), row_major("src1 src2 dst")),
    ],
)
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
_SAME_RANK = agree("src0 src1 src2 dst", "tile-shape", "rank", lambda type: rank_of(type))
_THREE_TILES.op("taddc", "Computes `src0 + src1 + src2` for each element.", rules=[_SAME_SHAPE])
_THREE_TILES.op("tsubc", "Computes `src0 - src1 + src2` for each element.", rules=[_SAME_RANK])
_TILE_SCALAR_TILE.op(
    "taddsc", "Computes `src0 + scalar + src1` for each element.", rules=[_SAME_SHAPE]
)
_TILE_SCALAR_TILE.op(
    "tsubsc", "Computes `src0 - scalar + src1` for each element.", rules=[_SAME_RANK]
)
