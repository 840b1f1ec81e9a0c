"""Copies between tiles: whole, out of a larger tile, and into one."""

from collections.abc import Callable, Sequence

from compiler.chip import FRACTAL_ROWS, Pipe, Space
from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.reaches import Window
from compiler.dialect.kinds import INDEX, TENSOR, TILE, Effect
from compiler.dialect.properties import enum
from compiler.dialect.routines import ELEMENTWISE, PLAIN, Copies, InPlace, Routine, flags
from compiler.dialect.rules import (
    NON_NEGATIVE,
    agree,
    attribute_in,
    constant_in,
    element_types,
    forbids,
    full_precision,
    given,
    in_space,
    on_a2a3,
    on_a5,
    same_element,
    unless,
    when,
)
from compiler.dialect.site import Rule
from compiler.dialect.spec import TILE_LEVEL
from compiler.dialect.tile.measures import (
    DST,
    SRC,
    Extents,
    at_least,
    at_most,
    constant,
    equal,
    multiple_of,
    scratch_bytes,
)
from compiler.dialect.tile.movement.library import copies as library
from compiler.dialect.tile.movement.library import indexing
from compiler.dialect.tile.movement.routes import (
    FIXPIPE_ATTRIBUTES,
    FIXPIPE_OPERANDS,
    FIXPIPE_RULES,
    applies_relu,
    from_acc,
    only_on_route,
    quantises,
    route,
    routes,
)
from compiler.dialect.tile.rules import (
    OPERAND_FRACTAL,
    distinct,
    element_table,
    fractal,
    has_conv_tile,
    in_vec,
    laid_out,
    same_shape,
    static_valid_shape,
)
from compiler.dialect.tile.signatures import ANY_TILE
from compiler.dialect.tile.vector import costs
from compiler.dialect.types import TileType, scalar

VEC, MAT, ACC = Space.VEC, Space.MAT, Space.ACC
LEFT, RIGHT, BIAS, SCALING = Space.LEFT, Space.RIGHT, Space.BIAS, Space.SCALING

MOVE = TILE_LEVEL.family(
    "Moves between tiles",
    attributes={"accToVecMode": enum(enums.ACC_TO_VEC_MODE).optional, **FIXPIPE_ATTRIBUTES},
    rules=[on_a2a3(full_precision("src dst fp")), only_on_route("accToVecMode", ACC, VEC)],
)

# Whole tiles


def _route_pipe(op: OpLike) -> Pipe:
    source, target = route(op)
    if source is MAT:
        feeds_fixpipe = target is SCALING and op.element("dst") != scalar("!pto.f8E8M0")
        return Pipe.FIX if feeds_fixpipe else Pipe.MTE1
    if source is ACC:
        return Pipe.FIX
    return Pipe.MTE3 if target is MAT else Pipe.V


def packs_exponents(op: OpLike) -> bool:
    """Whether a `tmov` boxes MX exponents. Its third tile is then scratch, not scale factors."""
    return op.has("fp") and op.tile("fp").space is not SCALING


def _groups_columns(op: OpLike) -> bool:
    return bool(op.attr("grpAxis") == "axis0")


def _mov_effects(op: OpLike) -> dict[str, Effect]:
    if not packs_exponents(op):
        return {}
    if _groups_columns(op):
        return {"fp": Effect.NONE}
    return {"src": TILE.update.effect, "fp": TILE.scratch.effect}


_PACKING = "when it packs exponents"
_PACKED_BYTES = DST.v_row.rounded_up(FRACTAL_ROWS) * DST.v_col
_PACKING_OFFSETS = DST.v_row.blocks(FRACTAL_ROWS) * DST.v_col + 64
_PACK_EXPONENTS = when(
    packs_exponents,
    on_a2a3(in_space("fp", SCALING)),
    in_vec("src dst fp"),
    forbids("result pre_quant_scalar", _PACKING),
    attribute_in("reluPreMode", ["no_relu"]),
    distinct("src dst fp"),
    static_valid_shape("src dst", _PACKING),
    same_element("src dst fp"),
    element_types("src", "ui8 hif8 e8m0"),
    laid_out("src", "ND"),
    laid_out("dst", "ZZ"),
    equal(DST.v_row * DST.v_col, SRC.v_row * SRC.v_col),
    unless(
        _groups_columns,
        multiple_of(DST.v_col, 2),
        when(lambda op: op.tile("src").valid[0] != 1, equal(SRC.v_col, SRC.cols)),
        at_least(SRC.bytes, _PACKED_BYTES, "since it zeroes the padding rows in place"),
        at_least(DST.bytes, _PACKED_BYTES),
        scratch_bytes(_PACKING_OFFSETS, Extents("fp")),
    ),
    when(
        _groups_columns,
        at_least(SRC.v_row, 2),
        multiple_of(SRC.v_row, 2),
        multiple_of(SRC.v_col, FRACTAL_ROWS),
        equal(SRC.v_col, SRC.cols),
    ),
)

_SAME_SHAPE = unless(has_conv_tile, same_shape("src dst"))
_MOV_ROUTES: dict[tuple[Space, Space], Sequence[Rule]] = {
    **{(MAT, target): [_SAME_SHAPE] for target in (LEFT, RIGHT, BIAS, SCALING)},
    (VEC, VEC): (),
    (ACC, VEC): (),
    (ACC, MAT): (),
}
_COPY = unless(
    packs_exponents,
    forbids("grpAxis", "unless it packs exponents, with a third tile in vec"),
    on_a2a3(
        routes(
            _MOV_ROUTES
            | {(ACC, MAT): [given("fp", laid_out("dst", "NZ")), fractal("dst", OPERAND_FRACTAL)]}
        ),
        _SAME_SHAPE,
    ),
    on_a5(routes(_MOV_ROUTES | {(VEC, MAT): ()})),
    *FIXPIPE_RULES,
    given("fp", element_types("src", "f32 int32")),
    when(quantises, attribute_in("accToVecMode", ["single_mode_vec0", "single_mode_vec1"])),
    when(lambda op: op.has("fp") or applies_relu(op), laid_out("src", "NZ")),
)
MOVE.op(
    "tmov",
    "Copies a tile to another memory or layout. From an accumulator it can quantise and apply "
    "ReLU; with a third tile in vec as scratch, it packs MX exponents into ZZ boxes.",
    facts=[Copies()],
    operands={"src": ANY_TILE.read, "dst": ANY_TILE.write, **FIXPIPE_OPERANDS},
    in_place=lambda op: InPlace(is_refused=True) if packs_exponents(op) else ELEMENTWISE,
    results={"result": TENSOR.optional},
    attributes={"grpAxis": enum(enums.MX_GROUP_AXIS).optional},
    syntax=[
        f"ins($src : !*[?, ${extra} : !*?]) outs($dst : !*) {{attrs}}[? -> !result?]"
        for extra in ("fp", "pre_quant_scalar")
    ],
    pipe=_route_pipe,
    effects=_mov_effects,
    library=library.MOVE,
    indexing=indexing.MOVE,
    rules=[_PACK_EXPONENTS, _COPY],
    cost=(costs.FILL,),
)

# Parts of tiles

WINDOW = MOVE.family(
    operands={
        "src": TILE.read,
        "index_row": INDEX,
        "index_col": INDEX,
        "dst": TILE.write,
        **FIXPIPE_OPERANDS,
    },
    rules=[
        constant_in("index_row index_col", NON_NEGATIVE),
        *FIXPIPE_RULES,
        unless(
            from_acc,
            same_element("src dst"),
            on_a2a3(element_types("dst", "f16 bf16 f32 int8")),
        ),
    ],
)
ROW, COL = constant("index_row"), constant("index_col")


def _drains_acc(*, plain: Sequence[Sequence[str]], quantised: Sequence[Sequence[str]]) -> Rule:
    """The element types that an accumulator may be converted to."""
    return when(
        from_acc,
        laid_out("src", "NZ"),
        when(
            quantises,
            element_table("src dst", *quantised),
            otherwise=[element_table("src dst", *plain)],
        ),
    )


_A3_ACC_TO_MAT = (
    laid_out("dst", "NZ"),
    fractal("dst", OPERAND_FRACTAL),
    _drains_acc(
        plain=[("f32", "f16 bf16")], quantised=[("f32", "int8"), ("int32", "int8 int16 f16")]
    ),
)


def _window_routine(part: str) -> Callable[[OpLike], Routine]:
    """The scalar unit copies a window whose type has one valid element, between flags with V."""
    by_scalar_unit = Routine(flags=flags("V>S S>V"))
    return lambda op: (
        by_scalar_unit if route(op) == (VEC, VEC) and op.tile(part).valid == (1, 1) else PLAIN
    )


WINDOW.op(
    "textract",
    "Copies the window of `src` that starts at a row and column, and has the shape of `dst`.",
    facts=[Copies()],
    reaches={"src": Window(("index_row", "index_col"), like="dst")},
    operands={**WINDOW.shared.operands, "src": ANY_TILE.read},
    syntax="ins($src, $index_row, $index_col[?, $pre_quant_scalar?] : !*[? fp $fp : !fp?]) "
    "outs($dst : !dst) {attrs}",
    pipe=lambda op: Pipe.MTE1 if op.tile("src").space is MAT else _route_pipe(op),
    routine=_window_routine("dst"),
    library=library.EXTRACT,
    indexing=indexing.EXTRACT,
    rules=[
        at_most(ROW + DST.rows, SRC.rows),
        at_most(COL + DST.cols, SRC.cols),
        on_a2a3(
            routes(
                {
                    (MAT, LEFT): [laid_out("src", "NZ ZN ZZ ND"), laid_out("dst", "ZZ")],
                    (MAT, RIGHT): [laid_out("src", "NZ ZN ZZ ND"), laid_out("dst", "ZN")],
                    (VEC, VEC): [],
                    (ACC, MAT): _A3_ACC_TO_MAT,
                }
            ),
            given("pre_quant_scalar", element_types("dst", "int8 f16")),
        ),
        on_a5(
            element_types("dst", "f16 bf16 f32 int8 fp8 hif8 fp4"),
            routes(
                {
                    (MAT, LEFT): [laid_out("src", "NZ ZN ZZ ND"), laid_out("dst", "NZ")],
                    (MAT, RIGHT): [laid_out("src", "NZ ZN"), laid_out("dst", "ZN")],
                    (MAT, SCALING): [laid_out("src", "NZ ZN")],
                    (VEC, MAT): [],
                    (VEC, VEC): [laid_out("src dst", "ND")],
                    (ACC, MAT): [laid_out("dst", "NZ")],
                    (ACC, VEC): [laid_out("dst", "ND")],
                }
            ),
            _drains_acc(
                plain=[("f32", "f16 bf16 f32")],
                quantised=[("f32 int32", "int8 f16 bf16"), ("f32", "f32 fp8")],
            ),
        ),
    ],
    cost=(costs.FILL,),
)

_A5_INSERTED = element_types("src", "f16 bf16 f32 int8 int32 fp8 hif8 fp4")
WINDOW.op(
    "tinsert",
    "Copies the valid part of `src` into `dst`, with its top left corner at a row and column.",
    facts=[Copies()],
    reaches={"dst": Window(("index_row", "index_col"), like="src")},
    fills_result=False,
    attributes={"tinsertMode": enum(enums.TINSERT_MODE).optional},
    syntax="ins($src, $index_row, $index_col : !*[? fp $fp : !fp?]"
    "[? pre_quant $pre_quant_scalar : !pre_quant_scalar?]) outs($dst : !dst) {attrs}",
    pipe=_route_pipe,
    routine=_window_routine("src"),
    library=library.INSERT,
    indexing=indexing.INSERT,
    rules=[
        at_most(ROW + SRC.v_row, DST.rows),
        at_most(COL + SRC.v_col, DST.cols),
        only_on_route("tinsertMode", VEC, MAT),
        given("tinsertMode", laid_out("src", "NZ")),
        on_a2a3(routes({(VEC, VEC): [], (ACC, MAT): _A3_ACC_TO_MAT})),
        on_a5(
            routes(
                {
                    (VEC, MAT): [_A5_INSERTED, laid_out("src", "ND NZ"), laid_out("dst", "NZ")],
                    (VEC, VEC): [
                        _A5_INSERTED,
                        laid_out("src", "ND NZ"),
                        agree(
                            "src dst",
                            "tile-layout",
                            "layout",
                            lambda tile: tile.layout,
                            of=TileType,
                        ),
                    ],
                    (ACC, MAT): [laid_out("dst", "NZ")],
                    (ACC, VEC): [laid_out("dst", "ND NZ")],
                }
            ),
            _drains_acc(
                plain=[("f32", "f16 bf16 f32"), ("int32", "int32")],
                quantised=[("f32 int32", "int8 f16 bf16"), ("f32", "f32 fp8 hif8")],
            ),
        ),
    ],
    cost=(costs.FILL,),
)
