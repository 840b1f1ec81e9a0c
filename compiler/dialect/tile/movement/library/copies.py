"""The copies between tiles that the library has."""

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Space
from compiler.dialect.routines import Limit, compiles_only, works_only
from compiler.dialect.rules import (
    agree,
    all_of,
    describe,
    element_types,
    on_a2a3,
    on_a5,
    require,
    same_element,
    same_element_size,
    unless,
    when,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.tile.measures import DST, SRC, Extents, at_most, constant, equal, multiple_of
from compiler.dialect.tile.movement.library.fixpipe import INT32, TO_TILE
from compiler.dialect.tile.movement.library.views import holds_fp4
from compiler.dialect.tile.movement.routes import from_acc, route
from compiler.dialect.tile.rules import (
    element_bytes,
    element_table,
    has_conv_tile,
    laid_out,
    row_major,
)
from compiler.dialect.types import COMPACT_MODES, ROW_MAJOR, TileType, spell_shape

VEC, MAT = Space.VEC, Space.MAT
LEFT, RIGHT, BIAS, SCALING = Space.LEFT, Space.RIGHT, Space.BIAS, Space.SCALING
ROW, COL = constant("index_row"), constant("index_col")

_A3_CUBE_TYPES = "f16 bf16 f32 i8 si8"
_A5_CUBE_TYPES = f"{_A3_CUBE_TYPES} fp8 hif8 e8m0 fp4"
_BIAS_UNIT, _SCALING_UNIT, _TABLE_BYTES = 64, 128, 4096
_NOTHING, _SAME_BYTES = "does nothing", "copies the bytes in the order that they have"
_MISREADS = "reads it as fractals in NZ or ZN"
_ELSEWHERE = "copies from or to another place"


def _between(source: Space, target: Space, *rules: Rule) -> Rule:
    """Convolution tiles have routines of their own, and a third tile in vec packs exponents."""
    return when(
        lambda op: route(op) == (source, target) and not (has_conv_tile(op) or op.has("fp")), *rules
    )


def _to_cube(*rules: Rule) -> Rule:
    return all_of(_between(MAT, LEFT, *rules), _between(MAT, RIGHT, *rules))


def _layouts(op: Site) -> tuple[str, str]:
    return op.tile("src").layout, op.tile("dst").layout


def _order(tile: TileType) -> str:
    """Its layout, or the plain one that gives the same bytes, as a single line of boxes does."""
    if tile.layout in ("NZ", "ZZ") and tile.cols == tile.box[1]:
        return "ND"
    return "DN" if tile.layout in ("ZN", "NN") and tile.rows == tile.box[0] else tile.layout


_SAME_LAYOUT = agree("src dst", "tile-layout", "layout", lambda tile: tile.layout, of=TileType)
_SAME_ORDER = unless(lambda op: _order(op.tile("src")) == _order(op.tile("dst")), _SAME_LAYOUT)

# From mat to the cube unit


def _is_row_vector(op: Site) -> bool:
    src = op.tile("src")
    return op.tile("dst").space is LEFT and src.rows == 1 and src.blayout == ROW_MAJOR


def _is_turned_in_part(op: Site) -> bool:
    """Whether a transposing copy takes just the valid part of `dst`."""
    return op.element("src").bytes == 1 or COMPACT_MODES[op.tile("dst").compact] == "normal"


def _transposes_whole_squares(op: Site) -> Faults:
    src, dst, size = op.tile("src"), op.tile("dst"), op.element("src").bytes
    if src.slayout == dst.slayout or src.layout not in ("NZ", "ZN"):
        return
    side = BLOCK_BYTES if size == 1 else FRACTAL_ROWS
    for name in ("src",) if _is_turned_in_part(op) else ("src", "dst"):
        if any(extent % side for extent in op.tile(name).shape):
            message = (
                f"{describe(name, op[name])} is {spell_shape(op.tile(name).shape)}, but "
                f"`{op.name}` transposes only multiples of {side}x{side}"
            )
            yield Fault("tile-shape", message, name)


_WHOLE_FRACTALS = when(
    _is_row_vector,
    multiple_of(SRC.bytes, FRACTAL_ROWS * BLOCK_BYTES),
    multiple_of(DST.cols * DST.element_bytes, FRACTAL_ROWS * BLOCK_BYTES),
    otherwise=[
        on_a2a3(_transposes_whole_squares),
        on_a5(unless(_is_turned_in_part, _transposes_whole_squares)),
    ],
)
_FROM_FRACTALS = unless(_is_row_vector, laid_out("src", "NZ ZN"))
_A3_OPERANDS = all_of(
    _between(MAT, LEFT, unless(_is_row_vector, laid_out("dst", "ZZ"))),
    _between(MAT, RIGHT, laid_out("dst", "ZN")),
)
_A5_OPERANDS = all_of(
    _between(MAT, LEFT, laid_out("dst", "NZ")), _between(MAT, RIGHT, laid_out("dst", "ZN"))
)


def _fills_mx_scales(op: Site) -> bool:
    dst = op.tile("dst")
    return dst.element.text == "!pto.f8E8M0" and dst.layout in ("ZZ", "NN")


# Whole tiles

_A3_MOVE = on_a2a3(
    _between(
        MAT,
        BIAS,
        element_table("src dst", ("f16 f32", "f32"), (INT32, INT32)),
        equal(SRC.rows, 1),
        multiple_of(SRC.bytes, _BIAS_UNIT),
    ),
    _between(VEC, VEC, same_element_size("src dst")),
)
_A5_SOURCE = all_of(
    element_types("dst", _A5_CUBE_TYPES), same_element("src dst"), laid_out("src", "ND NZ ZN ZZ")
)
_A5_MOVE = on_a5(
    _between(
        MAT,
        BIAS,
        element_table("src dst", ("f16 bf16 f32", "f32"), (INT32, INT32)),
        equal(SRC.rows, 1),
        multiple_of(DST.bytes, _BIAS_UNIT),
        at_most(DST.bytes, _TABLE_BYTES),
    ),
    _between(MAT, SCALING, unless(_fills_mx_scales, at_most(DST.bytes, _TABLE_BYTES))),
    _to_cube(_A5_SOURCE),
    _A5_OPERANDS,
    _between(VEC, MAT, _A5_SOURCE),
    _between(VEC, VEC, element_bytes("dst", 1, 2, 4)),
)


def _a5_boxes_rows(op: Site) -> bool:
    return _layouts(op) in (("ND", "NZ"), ("ND", "ZN"))


def _a5_reorders_rightly(op: Site) -> bool:
    """Tiles that have only their first element in common agree on it in any layout."""
    common = tuple(map(min, op.tile("src").shape, op.tile("dst").shape))
    return _a5_boxes_rows(op) or common == (1, 1)


_A5_BOXING = when(
    _a5_boxes_rows,
    element_types("dst", f"f16 bf16 f32 int8 {INT32} fp8 hif8 fp4"),
    when(
        lambda op: op.tile("dst").layout == "ZN" and not holds_fp4("dst")(op),
        multiple_of(SRC.rows * SRC.element_bytes, BLOCK_BYTES),
        multiple_of(SRC.cols, FRACTAL_ROWS),
    ),
)


def _is_copied_by_rows(tile: TileType) -> bool:
    """Whether the first bytes of the valid rows, as ND would have them, cover the valid part."""
    is_whole = all(v in (None, size) for v, size in zip(tile.valid, tile.shape, strict=True))
    return is_whole or _order(tile) == "ND" or tile.cols == 1


_ROWS_COVER_IT = require(
    "src dst",
    "tile-layout",
    "all of it to be valid, unless it is in layout ND",
    _is_copied_by_rows,
    lambda tile: f"{tile.layout} and valid in {spell_shape(tile.valid)}",
    of=TileType,
)
_VEC_TO_MAT = (
    works_only(_between(VEC, MAT, laid_out("src", "ND NZ")), otherwise=_NOTHING),
    works_only(_between(VEC, MAT, _SAME_ORDER), otherwise=_SAME_BYTES),
)
MOVE = (
    *TO_TILE,
    compiles_only(
        _A3_MOVE,
        _A5_MOVE,
        on_a5(_between(VEC, VEC, _A5_BOXING)),
        _to_cube(unless(holds_fp4("src"), _WHOLE_FRACTALS)),
        _between(
            MAT,
            SCALING,
            same_element("src dst"),
            when(
                _fills_mx_scales,
                _SAME_LAYOUT,
                otherwise=[
                    element_types("dst", "int64"),
                    equal(SRC.rows, 1),
                    multiple_of(DST.bytes, _SCALING_UNIT),
                ],
            ),
        ),
    ),
    works_only(_to_cube(_FROM_FRACTALS), otherwise=_MISREADS),
    works_only(on_a2a3(_A3_OPERANDS), otherwise="fills it in that layout all the same"),
    works_only(
        _between(VEC, VEC, on_a2a3(_SAME_ORDER), on_a5(unless(_a5_reorders_rightly, _SAME_ORDER))),
        otherwise=_SAME_BYTES,
    ),
    works_only(
        _between(
            VEC,
            VEC,
            on_a2a3(_ROWS_COVER_IT),
            on_a5(unless(_a5_reorders_rightly, row_major("src dst"), _ROWS_COVER_IT)),
        ),
        otherwise="copies other elements",
    ),
    *_VEC_TO_MAT,
)

# Parts of tiles


def _within_vec(part: Extents, whole: Extents) -> Rule:
    """What `textract` and `tinsert` ask of two tiles in vec."""
    is_paired = unless(
        lambda op: op.tile(part.name).valid == (1, 1) or op.element(part.name).bytes > 1,
        require(
            part.name,
            "valid-shape",
            "a static and even number of valid columns for 8-bit elements",
            lambda tile: tile.valid[1] is not None and tile.valid[1] % 2 == 0,
            lambda tile: f"valid in {spell_shape(tile.valid)}",
            of=TileType,
        ),
    )
    return _between(
        VEC,
        VEC,
        agree("src dst", "tile-layout", "blayout", lambda tile: tile.blayout, of=TileType),
        at_most(part.cols, whole.cols),
        on_a2a3(
            unless(lambda op: op.tile("src").blayout == ROW_MAJOR, _SAME_LAYOUT),
            at_most(part.rows, whole.rows),
            is_paired,
        ),
        on_a5(
            element_types("dst", f"{_A5_CUBE_TYPES} {INT32}"),
            when(lambda op: op.tile("src").layout == "ND", at_most(part.rows, whole.rows)),
        ),
    )


_AT_BLOCK = multiple_of(COL * SRC.element_bytes, BLOCK_BYTES)


def _window_limits(part: Extents, whole: Extents) -> tuple[Limit, ...]:
    return (
        *TO_TILE,
        compiles_only(_within_vec(part, whole)),
        works_only(
            _between(
                VEC, VEC, when(lambda op: _layouts(op)[0] in ("DN", "NN"), laid_out("src", "ND NZ"))
            ),
            otherwise=_NOTHING,
        ),
        works_only(
            _between(VEC, VEC, laid_out("src dst", "ND NZ")),
            otherwise="addresses it as plain rows",
        ),
        works_only(
            on_a2a3(
                _between(VEC, VEC, unless(lambda op: op.tile(part.name).valid == (1, 1), _AT_BLOCK))
            ),
            otherwise=_ELSEWHERE,
        ),
    )


_AT_FRACTAL = when(
    _is_row_vector,
    multiple_of(COL * SRC.element_bytes, FRACTAL_ROWS * BLOCK_BYTES),
    otherwise=[
        when(
            lambda op: op.tile("src").layout == "NZ",
            multiple_of(ROW, FRACTAL_ROWS),
            _AT_BLOCK,
            otherwise=[
                multiple_of(ROW * SRC.element_bytes, BLOCK_BYTES),
                multiple_of(COL, FRACTAL_ROWS),
            ],
        )
    ],
)
EXTRACT = (
    *_window_limits(DST, SRC),
    compiles_only(
        on_a2a3(_to_cube(element_types("dst", _A3_CUBE_TYPES))),
        on_a5(
            unless(
                lambda op: route(op) == (VEC, VEC) or from_acc(op),
                element_types("dst", _A5_CUBE_TYPES),
            )
        ),
        _to_cube(_FROM_FRACTALS, unless(holds_fp4("src"), _WHOLE_FRACTALS)),
        _between(MAT, SCALING, when(_fills_mx_scales, _SAME_LAYOUT)),
    ),
    works_only(_to_cube(unless(holds_fp4("src"), _AT_FRACTAL)), otherwise=_ELSEWHERE),
    works_only(
        _between(MAT, SCALING, element_types("dst", "e8m0"), laid_out("dst", "ZZ NN")),
        otherwise=_NOTHING,
    ),
    *_VEC_TO_MAT,
)
INSERT = (
    *_window_limits(SRC, DST),
    compiles_only(_between(VEC, MAT, element_types("dst", f"{_A5_CUBE_TYPES} {INT32}"))),
    works_only(_between(VEC, MAT, _SAME_ORDER), otherwise=_SAME_BYTES),
)
