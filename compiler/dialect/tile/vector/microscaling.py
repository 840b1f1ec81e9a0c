"""Quantisation to the MX formats, in which each group of 32 values shares an exponent."""

from collections.abc import Callable

from compiler.chip import BLOCK_BYTES, MX_GROUP, REGISTER_BYTES
from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import TILE
from compiler.dialect.properties import BOOL, enum
from compiler.dialect.routines import InPlace, compiles_only
from compiler.dialect.rules import (
    A5_ONLY,
    attribute_in,
    element_types,
    forbids,
    given,
    needs,
    same_element,
    unless,
    when,
    where,
)
from compiler.dialect.site import Rule, Site
from compiler.dialect.tile.measures import (
    DST,
    SRC,
    Extents,
    at_least,
    equal,
    multiple_of,
    not_empty,
)
from compiler.dialect.tile.rules import nd_vec, static_valid_shape
from compiler.dialect.tile.vector.conversions import CONVERSION
from compiler.dialect.types import F16, F32

EXP, MAX, SCALING, EXP_ZZ = map(Extents, ["exp", "max", "scaling", "exp_zz"])
GROUPS = SRC.v_row * SRC.v_col // MX_GROUP
F32_LANES, HALF_LANES = REGISTER_BYTES // 4, REGISTER_BYTES // 2
_UNROLLED_ABOVE, _UNROLLED_STEP = 1024, 256  # elements
_TILES = "src dst exp max scaling exp_zz"


def _is_fp4(op: Site) -> bool:
    return bool(op.attr("quant_type") == "MXFP4_E2M1")


def _is_one_row(tile: Extents) -> Callable[[Site], bool]:
    return lambda op: tile.v_row.read(op) == 1


def _one_per_row_group(tile: Extents) -> Rule:
    """Either a row for each row of `src`, or all groups in one flat row."""
    return when(
        _is_one_row(tile),
        equal(tile.v_col, GROUPS),
        otherwise=[equal(tile.v_row, SRC.v_row), equal(tile.v_col, SRC.v_col // MX_GROUP)],
    )


def _one_per_column_group(tile: Extents) -> list[Rule]:
    return [
        equal(tile.v_row, SRC.v_row // MX_GROUP),
        equal(tile.v_col, SRC.v_col),
        equal(tile.cols, SRC.cols),
    ]


def _has_no_gaps(tile: Extents) -> Rule:
    return unless(_is_one_row(tile), equal(tile.v_col, tile.cols))


def _is_unrolled(op: Site) -> bool:
    """Whether a flat f32 source is large and even enough for the loop that stores scales twice."""
    src = op.tile("src")
    whole, used = src.rows * src.cols, (src.valid[0] or 0) * src.cols
    return whole > _UNROLLED_ABOVE and whole % _UNROLLED_STEP == used % _UNROLLED_STEP == 0


def _zeroes_padding(op: OpLike) -> bool:
    """Whether the op writes zeros to the columns of `src` beyond the valid ones."""
    src = op.tile("src")
    return src.element != F32 and src.valid[1] != src.cols


_FLAT_EXPONENTS = when(
    lambda op: op.tile("exp").rows == 1,
    equal(SRC.v_col, SRC.cols, "when the exponents are one flat row"),
    when(
        lambda op: op.element("src") == F32,
        when(_is_unrolled, at_least(SCALING.bytes, (GROUPS * 2).rounded_up(F32_LANES) * 4)),
        at_least(SCALING.bytes, GROUPS.rounded_up(F32_LANES) * 4),
        otherwise=[
            attribute_in("quantScaleAlg", ["ocp"]),
            at_least(SCALING.bytes, GROUPS.rounded_up(HALF_LANES) * 2),
        ],
    ),
)
_ALONG_ROWS = where(
    "grpAxis",
    "axis1",
    where("interleave", True, forbids("interleave", "unless `grpAxis` is axis0")),
    multiple_of(SRC.v_col, MX_GROUP),
    unless(_is_fp4, equal(DST.cols, SRC.cols)),
    *map(_one_per_row_group, (MAX, SCALING, EXP)),
    _has_no_gaps(MAX),
    _has_no_gaps(SCALING),
    equal(EXP_ZZ.v_row * EXP_ZZ.v_col, GROUPS),
    when(lambda op: op.element("src") != F32, equal(EXP.rows, 1, "for a 16-bit source")),
    when(_is_one_row(EXP), equal(EXP.rows, 1, "for one flat row of exponents")),
    _FLAT_EXPONENTS,
)
_ALONG_COLUMNS = where(
    "grpAxis",
    "axis0",
    forbids("exp_zz", "when `grpAxis` is axis0: pack the exponents with `pto.tmov`"),
    multiple_of(SRC.v_row, MX_GROUP),
    *_one_per_column_group(MAX),
    *_one_per_column_group(SCALING),
    where("interleave", False, *_one_per_column_group(EXP)),
    where(
        "interleave",
        True,
        element_types("src", "f16 bf16"),
        multiple_of(SRC.v_row, 2 * MX_GROUP, "to interleave"),
        multiple_of(SRC.rows, 2 * MX_GROUP, "to interleave"),
        equal(EXP.v_row, SRC.v_row // (2 * MX_GROUP)),
        equal(EXP.v_col, SRC.v_col * 2),
        equal(EXP.rows, SRC.rows // (2 * MX_GROUP)),
        equal(EXP.cols, (SRC.cols * 2).rounded_up(BLOCK_BYTES)),
    ),
    when(
        lambda op: _is_fp4(op) and op.element("src") == F16,
        multiple_of(DST.cols, BLOCK_BYTES, "for fp4 from f16"),
    ),
)
CONVERSION.op(
    "tquant.mx",
    "Quantises to MXFP8 or MXFP4. For each group of 32 values it also writes the shared exponent, "
    "the largest magnitude and the factor that was applied.",
    library=[compiles_only(forbids("exp_zz", "in C++: pack the exponents with `pto.tmov`"))],
    in_place=InPlace(is_refused=True),
    operands={
        "src": TILE.read,
        **dict.fromkeys(["dst", "exp", "max", "scaling"], TILE.write),
        "exp_zz": TILE.optional.write,
    },
    attributes={
        "quant_type": enum(enums.QUANT_TYPE),
        "quantScaleAlg": enum(enums.QUANT_SCALE_ALG).defaults_to("ocp"),
        "storeMode": enum(enums.VEC_STORE_MODE).optional,
        "grpAxis": enum(enums.MX_GROUP_AXIS).defaults_to("axis1"),
        "interleave": BOOL.defaults_to(False),
    },
    syntax="ins($src : !*) outs($dst, $exp, $max, $scaling[?, $exp_zz?] : !*) ~all_attrs",
    effects=lambda op: {"src": TILE.update.effect} if _zeroes_padding(op) else {},
    rules=[
        A5_ONLY,
        attribute_in("quant_type", ["MXFP8", "MXFP4_E2M1"]),
        given("exp_zz", needs("storeMode", "to write `exp_zz`")),
        given(
            "storeMode", needs("exp_zz", "for `storeMode`"), attribute_in("quantScaleAlg", ["ocp"])
        ),
        nd_vec(_TILES),
        static_valid_shape(_TILES, "to count the groups"),
        element_types("src", "f16 bf16 f32"),
        element_types("exp exp_zz", "int8"),
        same_element("src max scaling"),
        not_empty(SRC),
        equal(DST.v_row, SRC.v_row),
        unless(_is_fp4, element_types("dst", "int8"), equal(DST.v_col, SRC.v_col)),
        when(
            _is_fp4,
            element_types("src", "f16 bf16"),
            element_types("dst", "!pto.f4E2M1x2"),
            equal(DST.v_col * 2, SRC.v_col),
            equal(DST.cols * 2, SRC.cols),
        ),
        _ALONG_ROWS,
        _ALONG_COLUMNS,
        when(
            lambda op: _zeroes_padding(op) and HALF_LANES % op.tile("src").cols == 0,
            multiple_of(SRC.v_row * SRC.cols, HALF_LANES, "to zero the padding in whole registers"),
        ),
    ],
)
