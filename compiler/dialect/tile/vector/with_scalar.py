"""Element-wise ops on a tile and a scalar."""

from collections.abc import Callable

from compiler.chip import ByIsa, Pipe
from compiler.dialect import types
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.indexing import SAME_PLACE
from compiler.dialect.kinds import F32, NUMBER, SIGNLESS, TILE, Effect
from compiler.dialect.routines import (
    ELEMENTWISE,
    PLAIN,
    READS_AGAIN,
    UNTRIED,
    IgnoresExtents,
    InPlace,
    Routine,
    by_isa,
    compiles_only,
    flags,
)
from compiler.dialect.rules import (
    NON_NEGATIVE,
    all_of,
    constant_in,
    element_types,
    full_precision,
    integer_elements,
    is_element_of,
    of_kind,
    on_a2a3,
    on_a5,
    same_element,
    unless,
    when,
)
from compiler.dialect.site import Rule
from compiler.dialect.spec import Trait
from compiler.dialect.tile.rules import (
    distinct,
    elements_by_isa,
    in_vec,
    row_major,
    row_major_vec,
    same_shape,
    same_valid_shape,
)
from compiler.dialect.tile.scratch import like, only_on_a2a3, placeholder, rows_of
from compiler.dialect.tile.signatures import (
    FLOATS,
    INTEGER_SCALAR,
    INTEGERS,
    NUMBERS,
    NUMBERS_BUT_BF16,
    SCALAR,
    SCRATCH,
    VECTOR_OP,
    WIDE_NUMBERS,
    ins_outs,
    ins_outs_syntax,
    ins_tmp_outs,
    precision,
)
from compiler.dialect.tile.vector import costs
from compiler.dialect.tile.vector.binary import (
    HAS_STEPS_ON_A3,
    POWER_IN_PLACE,
    POWER_RULES,
    POWER_SCRATCH,
    REMAINDER_ELEMENTS,
    TMP_HOLDS_DST,
    alike,
    converts_in_place,
    remainder_rules,
)
from compiler.dialect.tile.vector.library import (
    PRODUCT_ELEMENTS,
    SIGNED_ON_A3,
    WITH_SCALAR_UNIT,
    library_elements,
    scalar_unit_on_a3,
)
from compiler.dialect.types import TileType


def _maps_to_dst(source: str) -> Rule:
    """Two vec tiles of any layout, with one element type and one valid shape."""
    names = f"{source} dst"
    return all_of(
        full_precision(names), in_vec(names), same_element(names), same_valid_shape(names)
    )


_WITH_SCALAR = VECTOR_OP.family(
    "Element-wise, a tile and a scalar",
    indexing=SAME_PLACE,
    **ins_outs(src=TILE.read, scalar=SCALAR),
)

for _name, _source, _doc in (
    ("tadds", "src", "Adds a scalar to each element."),
    ("tsubs", "src", "Subtracts a scalar from each element."),
    ("tmuls", "src0", "Multiplies each element by a scalar."),
    ("tmaxs", "src", "Takes the larger of each element and a scalar."),
    ("tmins", "src", "Takes the smaller of each element and a scalar."),
):
    _WITH_SCALAR.family(**ins_outs(**{_source: TILE.read, "scalar": SCALAR})).op(
        _name,
        _doc,
        facts=[
            IgnoresExtents(by_isa(a2a3=_source if _name in ("tmuls", "tmaxs") else "", a5=_source))
        ],
        library=[PRODUCT_ELEMENTS if _name == "tmuls" else SIGNED_ON_A3],
        in_place=ELEMENTWISE,
        rules=[_maps_to_dst(_source), elements_by_isa("dst", a2a3=WIDE_NUMBERS, a5=NUMBERS)],
        cost=(costs.ONE_SOURCE,),
    )


def _divides_tile(op: OpLike) -> bool:
    return isinstance(op["src"].type, TileType)


# The vector unit has no integer division, so the scalar unit goes through the tile.
_SCALAR_LOOP = Routine(last_pipe=Pipe.S, flags=flags("V>S"))


def _division_in_place(op: OpLike) -> InPlace:
    """To divide a float by a tile, A2/A3 first fills `dst` with it."""
    return READS_AGAIN if op.element("dst").is_float and not _divides_tile(op) else UNTRIED


def _dividing(integers: Routine) -> Callable[[OpLike], Routine]:
    return lambda op: integers if op.element("dst").is_integer else PLAIN


_WITH_SCALAR.family(**ins_outs(src=(TILE | NUMBER).read, scalar=(TILE | NUMBER).read)).op(
    "tdivs",
    "Divides each element by a scalar or, with the scalar written first, the scalar by each.",
    in_place=by_isa(a2a3=_division_in_place, a5=UNTRIED),
    library=[
        SIGNED_ON_A3,
        compiles_only(on_a5(when(_divides_tile, element_types("dst", f"{WIDE_NUMBERS} int64")))),
    ],
    routine=by_isa(a2a3=_dividing(WITH_SCALAR_UNIT), a5=_dividing(_SCALAR_LOOP)),
    attributes=precision("div"),
    effects=lambda op: {"scalar" if _divides_tile(op) else "src": Effect.NONE},
    traits=Trait.SHOWS_DEFAULTS,
    rules=[
        when(_divides_tile, of_kind("scalar", NUMBER), _maps_to_dst("src")),
        unless(_divides_tile, of_kind("scalar", TILE), _maps_to_dst("scalar")),
        elements_by_isa("dst", a2a3=WIDE_NUMBERS, a5=NUMBERS_BUT_BF16),
    ],
    cost=costs.division(costs.ONE_SOURCE),
)
_WITH_SCALAR.family(**ins_outs(src=TILE.read, slope=F32)).op(
    "tlrelu",
    "Keeps the positive elements, and multiplies the others by `slope`.",
    facts=[IgnoresExtents("src")],
    in_place=ELEMENTWISE,
    rules=[_maps_to_dst("src"), element_types("dst", FLOATS)],
    cost=(costs.ONE_SOURCE,),
)
_WITH_SCALAR.op(
    "taxpy",
    "Adds `src * scalar` to `dst`. An f16 source may accumulate into f32.",
    library=[library_elements("dst", a5=FLOATS)],
    operands={"src": TILE.read, "scalar": SCALAR, "dst": TILE.update},
    rules=[
        full_precision("src dst"),
        row_major_vec("src dst"),
        same_valid_shape("src dst"),
        same_shape("src dst"),
        is_element_of("scalar", "src"),
        when(
            lambda op: (op.element("src"), op.element("dst")) != (types.F16, types.F32),
            same_element("src dst"),
        ),
        elements_by_isa("dst", a2a3=FLOATS, a5="f16 bf16 f32"),
    ],
    cost=(costs.TWO_SOURCES,),
)

_SAME_TYPED = _WITH_SCALAR.family(rules=[alike("src dst"), is_element_of("scalar", "src")])
_SAME_TYPED.op(
    "tfmods",
    "Takes the remainder of `src / scalar` that has the sign of `src`.",
    library=[library_elements("dst", a2a3="f32")],
    in_place=HAS_STEPS_ON_A3,
    rules=[element_types("dst", WIDE_NUMBERS)],
)
_SAME_TYPED.family(**ins_tmp_outs(src=TILE.read, scalar=SCALAR)).op(
    "trems",
    "Takes the remainder of `src / scalar` that has the sign of `scalar`.",
    routine=converts_in_place("src"),
    in_place=HAS_STEPS_ON_A3,
    library=[REMAINDER_ELEMENTS],
    scratch=only_on_a2a3(rows_of("dst", 1), placeholder("dst")),
    rules=remainder_rules(tmp_rows=1),
)
_SAME_TYPED.op(
    "tpows",
    "Raises each element to the power of a scalar.",
    routine=scalar_unit_on_a3(),
    scratch=POWER_SCRATCH,
    in_place=POWER_IN_PLACE,
    facts=[IgnoresExtents("src")],
    operands={"src": TILE.read, "scalar": SCALAR, "dst": TILE.write, "tmp": SCRATCH},
    attributes=precision("pow"),
    traits=Trait.SHOWS_DEFAULTS,
    syntax=ins_outs_syntax("src", "scalar", "tmp"),
    rules=POWER_RULES,
)

_BITWISE = _WITH_SCALAR.family(
    **ins_outs(src=TILE.read, scalar=INTEGER_SCALAR),
    facts=[IgnoresExtents("src")],
    rules=[
        # A5's routine works in place, though no release of ptoas is known to let it.
        when(lambda op: ByIsa(a2a3=True, a5=bool(op.version))[op.arch.isa], distinct("src dst")),
        alike("src dst"),
        elements_by_isa("dst", a2a3="int8 int16", a5=INTEGERS),
    ],
)
_BITWISE.op(
    "tands",
    "Takes the bitwise AND of each element and a scalar.",
    in_place=HAS_STEPS_ON_A3,
)
_BITWISE.op(
    "tors",
    "Takes the bitwise OR of each element and a scalar.",
    in_place=HAS_STEPS_ON_A3,
)
_BITWISE.family(**ins_tmp_outs(src=TILE.read, scalar=INTEGER_SCALAR)).op(
    "txors",
    "Takes the bitwise exclusive OR of each element and a scalar.",
    scratch=only_on_a2a3(like("dst"), placeholder("dst")),
    in_place=HAS_STEPS_ON_A3,
    rules=[
        on_a2a3(full_precision("tmp"), same_element("dst tmp"), row_major("tmp"), TMP_HOLDS_DST)
    ],
)
_SHIFT = _WITH_SCALAR.family(**ins_outs(src=TILE.read, scalar=SIGNLESS))
_SHIFT.op(
    "tshls",
    "Shifts each element left by a scalar number of bits.",
    library=[
        library_elements("dst", a2a3="int16 int32", a5=f"{INTEGERS} int64"),
        compiles_only(in_vec("src"), on_a5(in_vec("dst"))),
    ],
    in_place=ELEMENTWISE,
    rules=[
        full_precision("src dst"),
        same_element("src dst"),
        integer_elements("src"),
        constant_in("scalar", NON_NEGATIVE),
    ],
    cost=(costs.ONE_SOURCE,),
)
_SHIFT.op(
    "tshrs",
    "Shifts each element right by a scalar number of bits.",
    in_place=ELEMENTWISE,
    rules=[
        _maps_to_dst("src"),
        row_major("src dst"),
        elements_by_isa("dst", a2a3="int16 int32", a5=INTEGERS),
    ],
    cost=(costs.ONE_SOURCE,),
)
