"""Element-wise functions of one tile."""

from compiler.chip import BLOCK_BYTES
from compiler.dialect.interfaces.indexing import SAME_PLACE
from compiler.dialect.kinds import TILE
from compiler.dialect.routines import (
    ELEMENTWISE,
    READS_AGAIN,
    UNTRIED,
    IgnoresExtents,
    by_isa,
    compiles_only,
)
from compiler.dialect.rules import (
    element_types,
    full_precision,
    needs,
    on_a2a3,
    on_a5,
    same_element,
    when,
)
from compiler.dialect.spec import Trait
from compiler.dialect.tile.measures import DST, SRC, equal, scratch_bytes
from compiler.dialect.tile.rules import (
    distinct,
    elements_by_isa,
    in_vec,
    row_major,
    row_major_vec,
    same_valid_shape,
)
from compiler.dialect.tile.scratch import only_on_a2a3, rows_of
from compiler.dialect.tile.signatures import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    SCRATCH,
    VECTOR_OP,
    WIDE_NUMBERS,
    high_precision,
    ins_outs,
    ins_outs_syntax,
    precision,
    targets_a3_itself,
)
from compiler.dialect.tile.vector import costs
from compiler.dialect.tile.vector.library import PRODUCT_ELEMENTS

_ONE_TILE = VECTOR_OP.family(
    "Element-wise, one tile",
    indexing=SAME_PLACE,
    **ins_outs(src=TILE.read),
    facts=[
        IgnoresExtents(
            by_isa(a2a3=lambda op: "" if op.spec.name == "pto.trecip" else "src", a5="src")
        )
    ],
    rules=[full_precision("src dst tmp"), in_vec("src dst"), same_element("src dst")],
)
_ONE_TILE.op(
    "tneg",
    "Negates each element.",
    library=[PRODUCT_ELEMENTS],  # it multiplies by -1
    in_place=ELEMENTWISE,
    rules=[
        on_a2a3(same_valid_shape("src dst"), element_types("dst", WIDE_NUMBERS)),
        on_a5(equal(DST.v_col, SRC.v_col), element_types("dst", NUMBERS)),
    ],
    cost=(costs.ONE_SOURCE,),
)

_UNARY = _ONE_TILE.family(rules=[row_major("src dst"), same_valid_shape("src dst")])
_UNARY.op(
    "tnot",
    "Inverts every bit of each element.",
    in_place=ELEMENTWISE,
    rules=[elements_by_isa("dst", a2a3="int16", a5=INTEGERS)],
    cost=(costs.ONE_SOURCE,),
)
_UNARY.op(
    "trelu",
    "Replaces each negative element with zero.",
    library=[compiles_only(element_types("dst", "f16 f32 sint32"))],
    in_place=ELEMENTWISE,
    rules=[element_types("dst", "f16 f32 int32")],
    cost=(costs.ONE_SOURCE,),
)

_OF_FLOATS = _UNARY.family(rules=[element_types("dst", FLOATS)])
_OF_FLOATS.op(
    "tabs",
    "Takes the absolute value of each element.",
    in_place=ELEMENTWISE,
    cost=(costs.ONE_SOURCE,),
)
_OF_FLOATS.op(
    "texp",
    "Raises e to the power of each element.",
    in_place=ELEMENTWISE,
    attributes=precision("exp"),
    cost=(costs.TRANSCENDENTAL,),
)
_OF_FLOATS.op(
    "tlog",
    "Takes the natural logarithm of each element.",
    in_place=ELEMENTWISE,
    attributes=precision("log"),
    cost=(costs.TRANSCENDENTAL,),
)
_OF_FLOATS.op(
    "tsqrt",
    "Takes the square root of each element.",
    in_place=ELEMENTWISE,
    attributes=precision("sqrt"),
    cost=(costs.TRANSCENDENTAL,),
)
_OF_FLOATS.op(
    "trecip",
    "Computes `1 / x` for each element.",
    in_place=by_isa(a2a3=READS_AGAIN, a5=UNTRIED),
    attributes=precision("recip"),
    rules=[when(targets_a3_itself, distinct("src dst"))],
    cost=costs.division(costs.FILL, costs.DIVIDE),
)
_OF_FLOATS.op(
    "trsqrt",
    "Computes `1 / sqrt(x)` for each element.",
    scratch=only_on_a2a3(lambda op: rows_of("dst", 1) if op.has("tmp") else None),
    operands={"src": TILE.read, "dst": TILE.write, "tmp": SCRATCH},
    attributes=precision("rsqrt"),
    traits=Trait.SHOWS_DEFAULTS,
    syntax=ins_outs_syntax("src", "tmp"),
    rules=[
        high_precision(needs("tmp", "for high precision")),
        row_major_vec("tmp"),
        scratch_bytes(BLOCK_BYTES),
    ],
    cost=(costs.ONE_SOURCE,),
)
