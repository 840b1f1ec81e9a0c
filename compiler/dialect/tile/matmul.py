"""Matrix products on the cube unit: plain, accumulating, with a bias, and with MX scales."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from compiler.chip import MX_GROUP, Pipe, Space
from compiler.dialect import enums
from compiler.dialect.interfaces.indexing import Indexing, Padding, Pitch, indexed
from compiler.dialect.interfaces.views import Relocates
from compiler.dialect.kinds import TENSOR, TILE, Kind
from compiler.dialect.properties import Property, enum
from compiler.dialect.routines import ELEMENTWISE, TakesAddress, compiles_only
from compiler.dialect.rules import (
    A5_ONLY,
    describe,
    elements_where,
    full_precision,
    given,
    in_space,
    on_a2a3,
    on_a5,
    same_element,
    when,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.measures import (
    DST,
    SRC,
    Extents,
    Measure,
    at_least,
    at_most,
    equal,
    multiple_of,
)
from compiler.dialect.tile.rules import (
    SCALE_FRACTAL,
    element_table,
    fractal,
    laid_out,
    row_major,
    same_valid_shape,
)
from compiler.dialect.tile.signatures import Signature, ins_outs, ins_outs_syntax
from compiler.dialect.types import F32, TileType
from compiler.versions import added_in

LARGEST_EXTENT = 4095  # M, K and N are 12-bit fields of the instruction

LHS, RHS, A, B = map(Extents, ["lhs", "rhs", "a", "b"])
A_SCALE, B_SCALE, BIAS = map(Extents, ["a_scale", "b_scale", "bias"])


class _Product(Signature):
    results: Mapping[str, Kind]
    attributes: Mapping[str, Property]
    indexing: Indexing


def _indexing(inputs: Sequence[str]) -> Indexing:
    """The cube unit is given M, K and N and no strides, so it packs every operand for these."""
    left, right = ("lhs", "rhs") if "lhs" in inputs else ("a", "b")
    maps = f"{left}:MK {right}:KN bias:1N acc_in:MN c_in:MN dst:MN"
    addends = [name for name in ("acc_in", "c_in") if name in inputs]
    packed = dict.fromkeys([left, right, *addends, "dst"], Pitch.INDEXED)
    indexing = indexed(maps, sized_by=f"{left} {right}", padding=Padding.FRACTAL_FILLED)
    return replace(indexing, pitches=packed, addends=addends)


def _product(inputs: str, *, phased: bool = True) -> _Product:
    """The signature of a product that reads these tiles."""
    names = inputs.split()
    phase = {"accPhase": enum(enums.ACC_PHASE).defaults_to("unspecified")}
    return {
        "operands": {**dict.fromkeys(names, TILE.read), "dst": TILE.write},
        "results": {"result": TENSOR.optional},
        "indexing": _indexing(names),
        "attributes": phase if phased else {},
        "syntax": ins_outs_syntax(*names) + "[? -> !result?]",
    }


def _placed(left: Extents, right: Extents) -> list[Rule]:
    return [
        in_space(left.name, Space.LEFT),
        in_space(right.name, Space.RIGHT),
        in_space("dst acc_in c_in", Space.ACC),
        full_precision("dst acc_in c_in bias"),
        on_a2a3(full_precision(f"{left.name} {right.name}")),
        on_a5(laid_out(f"{left.name} dst", "NZ"), laid_out(right.name, "ZN")),
    ]


def _used(tile: TileType, axis: int) -> int:
    valid = tile.valid[axis]
    return tile.shape[axis] if valid is None else valid


def _conformable(left: str, right: str) -> Rule:
    """MxK times KxN gives MxN. A dynamic valid extent counts as the whole tile."""
    shared = {"K": (right, 0, left, 1), "M": ("dst", 0, left, 0), "N": ("dst", 1, right, 1)}

    def rule(op: Site) -> Faults:
        for letter, (name, axis, other, other_axis) in shared.items():
            found, wanted = _used(op.tile(name), axis), _used(op.tile(other), other_axis)
            if found != wanted:
                message = (
                    f"{describe(name, op[name])} has {letter} = {found}, but "
                    f"{describe(other, op[other])} has {letter} = {wanted}; "
                    "the shapes must be MxK, KxN and MxN"
                )
                yield Fault("tile-shape", message, name)
                return

    return rule


def _sizes(left: Extents, right: Extents) -> list[Measure]:
    return [left.v_row, left.v_col, right.v_col]


def _matrix_shapes(left: Extents, right: Extents) -> list[Rule]:
    limits = (at_most(size, LARGEST_EXTENT) for size in _sizes(left, right))
    return [_conformable(left.name, right.name), *limits]


def _matmul(left: Extents, right: Extents) -> list[Rule]:
    return [*_placed(left, right), *_matrix_shapes(left, right)]


def _gemv(left: Extents, right: Extents) -> list[Rule]:
    return [
        *_placed(left, right),
        equal(left.v_row, 1),
        equal(DST.v_row, 1),
        equal(right.v_row, left.v_col),
        equal(DST.v_col, right.v_col),
        on_a5(*_matrix_shapes(left, right)),
    ]


_TYPES = [("int8", "int8", "int32"), *((type, type, "f32") for type in ("f16", "bf16", "f32"))]
_A5_TYPES = [*_TYPES, ("fp8", "fp8", "f32"), ("hif8", "hif8", "f32")]
_MX_TYPES = [("f8E4M3FN f8E5M2", "f8E4M3FN f8E5M2", "f32"), ("fp4", "fp4", "f32")]
_BIAS: list[Rule] = [
    in_space("bias", Space.BIAS),
    equal(BIAS.rows, 1),
    same_element("dst bias"),
    on_a5(row_major("bias")),
]


def _matmul_types(names: str) -> list[Rule]:
    return [on_a2a3(element_table(names, *_TYPES)), on_a5(element_table(names, *_A5_TYPES))]


def _chip_has_tf32(op: Site) -> Faults:
    return A5_ONLY(op, "`tf32_mode`", "tf32_mode")


_F32_FACTORS = elements_where("lhs rhs a b", "f32 elements for `tf32_mode`", F32.__eq__)

# The library has no unsigned products, and checks the accumulating ones as it does the others.
_SIGNED_TYPES = [("i8 si8", "i8 si8", "i32 si32"), *_TYPES[1:]]
_IN_LIBRARY = compiles_only(
    on_a2a3(element_table("lhs rhs a b dst", *_SIGNED_TYPES)),
    on_a5(element_table("lhs rhs a b dst", *_SIGNED_TYPES, *_A5_TYPES[len(_TYPES) :])),
    same_element("dst acc_in"),
)

PRODUCT = TILE_LEVEL.family("Matrix products", pipe=Pipe.M, library=[_IN_LIBRARY])
MATMUL = PRODUCT.family(
    attributes={"tf32_mode": enum(enums.TF32_MODE).optional.during(added_in("0.72"))},
    rules=[given("tf32_mode", _chip_has_tf32, _F32_FACTORS)],
)
MATMUL.op(
    "tmatmul",
    "Multiplies an MxK matrix by a KxN matrix, and overwrites an accumulator with the product.",
    **_product("lhs rhs"),
    rules=[*_matmul(LHS, RHS), *_matmul_types("lhs rhs dst")],
)
MATMUL.op(
    "tmatmul.acc",
    "Adds the product of two matrices to an accumulator.",
    in_place=ELEMENTWISE,
    **_product("acc_in lhs rhs"),
    rules=[*_matmul(LHS, RHS), on_a5(element_table("lhs rhs dst", *_A5_TYPES))],
)
MATMUL.op(
    "tmatmul.bias",
    "Multiplies two matrices, and adds a row of biases to each row of the product.",
    **_product("a b bias"),
    rules=[*_matmul(A, B), *_matmul_types("a b dst"), *_BIAS],
)
PRODUCT.op(
    "tgemv",
    "Multiplies a row vector by a matrix, and overwrites an accumulator with the product.",
    **_product("lhs rhs"),
    rules=[*_gemv(LHS, RHS), element_table("lhs rhs dst", *_TYPES)],
)
PRODUCT.op(
    "tgemv.acc",
    "Adds the product of a row vector and a matrix to an accumulator.",
    in_place=ELEMENTWISE,
    **_product("acc_in lhs rhs"),
    rules=[*_gemv(LHS, RHS), full_precision("lhs rhs")],
)
PRODUCT.op(
    "tgemv.bias",
    "Multiplies a row vector by a matrix, and adds a row of biases.",
    **_product("a b bias"),
    rules=[*_gemv(A, B), element_table("a b dst", *_TYPES), *_BIAS],
)

MX = TILE_LEVEL.family("Matrix products with MX scales", pipe=Pipe.M, rules=[A5_ONLY])
MX_PRODUCT = MX.family(
    rules=[
        element_table("a b dst", *_MX_TYPES),
        in_space("a_scale b_scale", Space.SCALING),
        *(at_least(size, 1) for size in _sizes(A, B)),
        equal(A_SCALE.v_row, A.v_row),
        equal(A_SCALE.v_col, A.v_col.blocks(MX_GROUP)),
        equal(B_SCALE.v_row, A.v_col.blocks(MX_GROUP)),
        equal(B_SCALE.v_col, B.v_col),
        equal(B_SCALE.cols, B.cols),
    ]
)
MX_MATMUL = MX_PRODUCT.family(
    rules=[
        *_matmul(A, B),
        multiple_of(A.cols, 2 * MX_GROUP),
        multiple_of(B.rows, 2 * MX_GROUP),
        equal(A_SCALE.rows, A.rows),
        equal(A_SCALE.cols, A.cols.blocks(MX_GROUP)),
        equal(B_SCALE.rows, A.cols.blocks(MX_GROUP)),
        laid_out("a_scale", "ZZ"),
        laid_out("b_scale", "NN"),
        fractal("a_scale b_scale", SCALE_FRACTAL),
    ]
)
MX_GEMV = MX_PRODUCT.family(
    rules=[
        *_gemv(A, B),
        equal(A_SCALE.rows, A.v_row),
        equal(A_SCALE.cols, A.v_col.blocks(MX_GROUP)),
        equal(B_SCALE.rows, A.v_col.blocks(MX_GROUP)),
    ]
)
_SCALED = "a a_scale b b_scale"
_ACCUMULATES = [same_element("dst c_in"), same_valid_shape("dst c_in")]
MX_MATMUL.op(
    "tmatmul.mx",
    "Multiplies two fp8 or fp4 matrices in which each 32 elements share a scale.",
    **_product(_SCALED),
)
MX_MATMUL.op(
    "tmatmul.mx.acc",
    "Adds the product of two scaled fp8 or fp4 matrices to an accumulator.",
    **_product(f"c_in {_SCALED}"),
    rules=_ACCUMULATES,
)
MX_MATMUL.op(
    "tmatmul.mx.bias",
    "Multiplies two scaled fp8 or fp4 matrices, and adds a row of biases to each row.",
    **_product(f"{_SCALED} bias", phased=False),
    rules=_BIAS,
)
MX_GEMV.op(
    "tgemv.mx",
    "Multiplies a scaled fp8 or fp4 row vector by a scaled matrix.",
    **_product(_SCALED),
)
MX_GEMV.op(
    "tgemv.mx.acc",
    "Adds the product of a scaled row vector and a scaled matrix to an accumulator.",
    **_product(f"c_in {_SCALED}"),
    rules=_ACCUMULATES,
)
MX_GEMV.op(
    "tgemv.mx.bias",
    "Multiplies a scaled row vector by a scaled matrix, and adds a row of biases.",
    **_product(f"{_SCALED} bias", phased=False),
    rules=[*_BIAS, equal(BIAS.cols, DST.cols), same_valid_shape("dst bias")],
)
MX.op(
    "tget_scale_addr",
    "Places a tile of MX scales at the address where the cube unit looks for those of `src`.",
    **ins_outs(src=TILE.read),
    facts=[TakesAddress(), Relocates("dst")],
    pipe=Pipe.S,
    rules=[
        in_space("src", Space.LEFT, Space.RIGHT),
        in_space("dst", Space.SCALING),
        when(
            lambda op: op.tile("src").space is Space.LEFT,
            equal(DST.rows, SRC.rows),
            equal(DST.v_row, SRC.v_row),
            equal(DST.cols, SRC.v_col.blocks(MX_GROUP)),
            equal(DST.v_col, SRC.v_col.blocks(MX_GROUP)),
        ),
        when(
            lambda op: op.tile("src").space is Space.RIGHT,
            equal(DST.rows, SRC.v_row.blocks(MX_GROUP)),
            equal(DST.v_row, SRC.v_row.blocks(MX_GROUP)),
            equal(DST.cols, SRC.cols),
            equal(DST.v_col, SRC.v_col),
        ),
    ],
)
