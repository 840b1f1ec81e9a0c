"""The loads and stores that the library has."""

from compiler.chip import FRACTAL_ROWS, Space
from compiler.dialect.fields import OpLike
from compiler.dialect.routines import compiles_only, works_only
from compiler.dialect.rules import element_types, in_space, on_a2a3, on_a5, unless, when, where
from compiler.dialect.site import Fact, Rule, Site
from compiler.dialect.tile.measures import DST, SRC, at_most, multiple_of
from compiler.dialect.tile.movement.library.fixpipe import A5_SCALED, INT32, UNSCALED
from compiler.dialect.tile.movement.library.views import (
    UNCHANGED,
    ends_in_fractal,
    has_no_gaps,
    has_valid_shape_of,
    holds_fp4,
    in_layout,
    is_in,
    layout_of,
    one_matrix,
    paired,
)
from compiler.dialect.tile.movement.routes import from_acc, quantises
from compiler.dialect.tile.rules import (
    OPERAND_FRACTAL,
    SCALE_FRACTAL,
    element_table,
    fractal,
    has_conv_tile,
    laid_out,
)

ATOMIC_TYPES = f"f16 bf16 f32 i8 si8 i16 si16 {INT32}"
IGNORES_GAPS = "moves adjacent elements instead"
_MOST_BURSTS, _MOST_MAT_ROWS, _MOST_ACC_ROWS, _MOST_ACC_COLUMNS = 4095, 16384, 8192, 4095


def _wide_only_unboxed(name: str) -> Rule:
    return when(lambda op: op.element(name).bytes == 8, laid_out(name, "ND DN"))


def _into_vec(op: Site) -> bool:
    return op.tile("dst").space is Space.VEC


def _into(layout: str, *rules: Rule) -> Rule:
    return when(lambda op: op.tile("dst").layout == layout, *rules)


def _is_one_line(op: Site) -> bool:
    tile = op.tile("dst")
    return (tile.layout, 1) in (("ND", tile.rows), ("DN", tile.cols))


def _loads_scales(op: Site) -> bool:
    tile = op.tile("dst")
    return is_in("src", "MX_A_ZZ MX_B_NN")(op) or (tile.layout, tile.rows) == ("ZZ", 1)


_BOXING = when(
    is_in("src", "ND DN"),
    fractal("dst", OPERAND_FRACTAL),
    one_matrix("src", "to cut it into fractals"),
)
_A3_LOAD = on_a2a3(
    _wide_only_unboxed("dst"),
    when(
        _into_vec,
        paired("src", "dst", UNCHANGED),
        _into("ND", at_most(DST.rows, _MOST_BURSTS)),
        otherwise=[
            paired("src", "dst", {**UNCHANGED, "NZ": "ND NZ", "ZN": "DN"}),
            _into("NZ", _BOXING),
            _into("ZN", _BOXING),
            when(_is_one_line, one_matrix("src", "for a tile of one line")),
        ],
    ),
)
_A5_LOAD_TO_MAT = when(
    _loads_scales,
    paired("src", "dst", {"ZZ": "MX_A_ZZ ND", "NN": "MX_B_NN"}),
    element_types("src dst", "e8m0"),
    fractal("dst", SCALE_FRACTAL),
    otherwise=[
        paired("src", "dst", {**UNCHANGED, "NZ": "ND DN NZ", "ZN": "DN"}),
        at_most(DST.rows, _MOST_MAT_ROWS),
        _into("NZ", _BOXING, when(is_in("src", "ND DN"), _wide_only_unboxed("dst"))),
        _into("NZ", when(holds_fp4("dst"), in_layout("src", "ND NZ"))),
    ],
)
_A5_LOAD = on_a5(
    when(
        _into_vec,
        paired("src", "dst", UNCHANGED),
        _into("ND", has_valid_shape_of("src", "dst")),
        otherwise=[_A5_LOAD_TO_MAT],
    )
)


def _is_loadable(op: Site) -> bool:
    return op.tile("dst").space in (Space.VEC, Space.MAT) and not has_conv_tile(op)


def axis_by_view(_: Site, view: Fact) -> int:
    return -2 if layout_of(view) == "DN" else -1


LOAD = (
    compiles_only(
        when(_is_loadable, _A3_LOAD, _A5_LOAD, when(is_in("src", "NZ"), ends_in_fractal("src")))
    ),
    works_only(in_space("dst", Space.VEC, Space.MAT), otherwise="does nothing"),
    works_only(
        when(_is_loadable, when(is_in("src", "ND DN"), has_no_gaps("src", axis_by_view))),
        otherwise=IGNORES_GAPS,
    ),
)

_STORE_FROM_ACC = (
    in_layout("dst", "ND NZ"),
    element_types("src", f"f32 {INT32}"),
    when(
        quantises,
        on_a2a3(element_table("src dst", ("f32", "int8"), (INT32, "int8 f16"))),
        on_a5(element_table("src dst", *A5_SCALED)),
        otherwise=[element_types("dst", f"f16 bf16 f32 {INT32}")],
    ),
    at_most(SRC.cols, _MOST_ACC_COLUMNS),
    when(is_in("dst", "ND"), at_most(SRC.rows, _MOST_ACC_ROWS)),
    when(
        is_in("dst", "NZ"),
        multiple_of(SRC.cols, FRACTAL_ROWS),
        ends_in_fractal("dst", or_square=True),
    ),
)
_STORE_FROM_BUFFER = (
    on_a2a3(_wide_only_unboxed("src")),
    unless(lambda op: 1 in op.tile("src").shape, paired("dst", "src", UNCHANGED)),
    when(
        lambda op: op.tile("src").layout == "NZ",
        on_a2a3(ends_in_fractal("dst")),
        on_a5(ends_in_fractal("dst", or_square=True)),
    ),
)


def stores_boxed_row(op: OpLike) -> bool:
    """The library has no store for ZZ, but a single row of it has the bytes of a plain one."""
    tile = op.tile("src")
    return (tile.layout, tile.rows) == ("ZZ", 1) and not from_acc(op)


def _axis_by_tile(op: Site, _: Fact) -> int:
    """A tile of one row or column may go to a view in any layout, and is still read in its own."""
    return -2 if op.tile("src").layout == "DN" and not from_acc(op) else -1


STORE = (
    compiles_only(
        where("atomicType", "atomic_add", element_types("dst", ATOMIC_TYPES)),
        when(from_acc, *_STORE_FROM_ACC, otherwise=_STORE_FROM_BUFFER),
    ),
    works_only(
        unless(from_acc, unless(stores_boxed_row, laid_out("src", "ND DN NZ"))),
        otherwise="does nothing",
    ),
    works_only(
        when(from_acc, unless(quantises, element_table("src dst", *UNSCALED))),
        otherwise="stores the bits without converting them",
    ),
    works_only(has_no_gaps("dst", _axis_by_tile), otherwise=IGNORES_GAPS),
)
