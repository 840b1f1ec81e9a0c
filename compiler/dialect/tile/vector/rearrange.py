"""Ops that pad, transpose and join tiles."""

from compiler.chip import BLOCK_BYTES, FRACTAL_ROWS, Pipe, Space
from compiler.dialect import enums
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.indexing import Padding, indexed
from compiler.dialect.kinds import CONV_TILE, TILE, TILE_LIKE
from compiler.dialect.properties import enum
from compiler.dialect.routines import (
    PLAIN,
    REORDERS,
    Room,
    Routine,
    Scratch,
    by_isa,
    compiles_only,
    flags,
    works_only,
)
from compiler.dialect.rules import (
    describe,
    element_types,
    forbids,
    full_precision,
    given,
    in_space,
    on_a2a3,
    on_a5,
    require,
    same_element,
    same_element_size,
    same_type,
    when,
)
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import TILE_LEVEL, Trait
from compiler.dialect.tile.measures import (
    DST,
    SRC,
    SRC0,
    SRC1,
    Extents,
    at_least,
    at_most,
    equal,
    scratch_bytes,
)
from compiler.dialect.tile.rules import element_bytes, in_vec, laid_out, row_major, two_dimensional
from compiler.dialect.tile.scratch import (
    like,
    most_valid,
    only_on_a2a3,
    placeholder,
    scratch_tile,
    untouched,
)
from compiler.dialect.tile.signatures import ANY_TILE, NUMBERS, ins_outs, ins_outs_syntax
from compiler.dialect.tile.vector.library import block_of, covers, scalar_unit_on_a3
from compiler.dialect.types import (
    PAD_VALUES,
    ROW_MAJOR,
    ConvTileType,
    TileType,
    element_of,
    space_of,
)
from compiler.rounding import round_up
from compiler.wording import in_bytes

REARRANGE = TILE_LEVEL.family("Padding, transposing and joining", pipe=Pipe.V)


def _pads_in_mat(op: OpLike) -> bool:
    return space_of(op["src"].type) is space_of(op["dst"].type) is Space.MAT


def _pad_value_is_the_tiles(op: Site) -> Faults:
    if (found := op.attr("padValue")) != (wanted := PAD_VALUES[op.tile("dst").pad]):
        message = f"`padValue` is {found}, but {describe('dst', op['dst'])} is padded with {wanted}"
        yield Fault("attribute-value", message, "padValue", instead=enums.PAD_VALUE.spell(wanted))


def _is_one_tile(op: Site) -> bool:
    return op["src"] is op["dst"]


def _pads_one_tile(op: Site) -> Faults:
    if not _is_one_tile(op):
        yield Fault("operand-value", f"in mat, `{op.name}` needs one tile as src and dst", "src")


def _lacks_only_whole_blocks(op: Site) -> Faults:
    """A2/A3 pads down to the valid rows of `dst`, and in a block only where the pads differ."""
    tile = op.tile("dst")
    rows, cols = tile.valid
    if rows != tile.rows or cols is None or cols * element_of(tile).bytes % BLOCK_BYTES:
        message = f"`{op.name}` needs a dst of its own, with another `pad` than {op['src']} has"
        yield Fault("operand-value", message, "dst")


def _padding_on_a3(op: OpLike) -> Routine:
    """The scalar unit pads the rest of a block of bytes."""
    src, dst = op["src"].type, op["dst"].type
    if not (isinstance(src, TileType) and isinstance(dst, TileType)) or _pads_in_mat(op):
        return PLAIN
    pads_bytes = op.element("src").bytes == 1 and src.pad != dst.pad
    return Routine(flags=flags("V>S")) if pads_bytes else PLAIN


_PADDING_LIMITS = [
    compiles_only(
        when(
            _pads_in_mat,
            laid_out("dst", "NZ"),
            require(
                "dst",
                "tile-layout",
                "pad=1 in mat",
                lambda tile: PAD_VALUES[tile.pad] == "zero",
                lambda tile: f"declared with pad={tile.pad}",
                of=TileType,
            ),
            otherwise=[on_a2a3(full_precision("dst"))],
        )
    ),
    works_only(when(_pads_in_mat, _pads_one_tile), otherwise="pads dst, and never copies src"),
    works_only(
        on_a2a3(
            when(lambda op: _is_one_tile(op) and not _pads_in_mat(op), _lacks_only_whole_blocks)
        ),
        otherwise="pads neither the rows below nor the rest of a 32-byte block",
    ),
]

REARRANGE.op(
    "tfillpad",
    "Copies the valid part of `src`, and fills the rest of `dst` with the pad value of its type.",
    routine=by_isa(a2a3=_padding_on_a3, a5=PLAIN),
    indexing=indexed("src:RC dst:RC", sized_by="src", padding=Padding.FILLED),
    library=_PADDING_LIMITS,
    operands={"src": TILE_LIKE.read, "dst": TILE_LIKE.write},
    attributes={"padValue": enum(enums.PAD_VALUE).optional},
    syntax="ins($src : !src) outs($dst : !dst) {attrs}",
    pipe=lambda op: Pipe.MTE2 if _pads_in_mat(op) else Pipe.V,
    rules=[
        forbids("mode", "any more: it follows from the shapes and addresses"),
        two_dimensional("src dst"),
        same_element_size("src dst"),
        element_bytes("src", 1, 2, 4),
        at_least(DST.rows, SRC.rows),
        at_least(DST.cols, SRC.cols),
        when(lambda op: op.shape("src") != op.shape("dst"), in_vec("src dst")),
        when(_pads_in_mat, same_type("src dst")),
        require(
            "dst",
            "tile-layout",
            "a pad value: pad=1 (zero), 2 (max) or 3 (min)",
            lambda type: not isinstance(type, TileType) or type.pad,
            lambda _: "declared with pad=0",
        ),
        given("padValue", in_space("dst", Space.MAT), _pad_value_is_the_tiles),
    ],
)


_LONGEST_STRIDE = 255  # in blocks


def _rows_per_step(op: OpLike) -> int:
    return BLOCK_BYTES if op.element("src").bytes == 1 else FRACTAL_ROWS


def _transposes_by_blocks(op: OpLike) -> bool:
    """Whether the rows of a `ttrans` suit A2/A3's block instruction, which works in `tmp`."""
    src, dst = op.tile("src"), op.tile("dst")
    if isinstance(src, ConvTileType):
        return True
    return dst.strides[0] % _rows_per_step(op) == 0 and src.cols % block_of(op, "src") == 0


def _needs_whole_scratch(op: OpLike) -> bool:
    """Whether ptoas asks for a `tmp` as large as `src`. The library needs it for long rows too."""
    row_blocks, rest = divmod(op.tile("src").cols, block_of(op, "src"))
    is_aligned = op.tile("dst").cols % _rows_per_step(op) == 0 and not rest
    return is_aligned and row_blocks <= _LONGEST_STRIDE


def _room_to_transpose(op: OpLike, rows: int, cols: int) -> Room:
    whole_steps = round_up(cols, block_of(op, "src")), round_up(rows, _rows_per_step(op))
    return Room(*whole_steps, is_packed=True)


def _whole_steps(op: OpLike) -> TileType:
    src = op.tile("src")
    rows = max(src.rows, round_up(most_valid(src)[0], _rows_per_step(op)))
    return scratch_tile(rows, src.cols, op.element("src"), most_valid(src))


def _transposing_scratch(op: OpLike) -> Scratch:
    if isinstance(op["src"].type, ConvTileType):
        return like("src")
    if _transposes_by_blocks(op):
        return Scratch(_whole_steps, room=_room_to_transpose)
    return untouched(like("src")) if _needs_whole_scratch(op) else placeholder("src")


def _fills_transposed(op: OpLike) -> bool:
    return all(map(covers, op.valid_shape("src")[::-1], op.valid_shape("dst")))


def _line_bytes(tile: TileType) -> int:
    return element_of(tile).bytes * (tile.cols if tile.blayout == ROW_MAJOR else tile.rows)


REARRANGE.op(
    "ttrans",
    "Transposes a tile.",
    indexing=indexed("src:RC dst:CR", sized_by="src"),
    operands={"src": ANY_TILE.read, "tmp": ANY_TILE.scratch.optional, "dst": ANY_TILE.write},
    syntax=ins_outs_syntax("src", "tmp"),
    traits=Trait.LOOSE_SEGMENTS,
    routine=scalar_unit_on_a3(lambda op: not _transposes_by_blocks(op)),
    scratch=only_on_a2a3(_transposing_scratch, placeholder("src")),
    fills_result=_fills_transposed,
    in_place=REORDERS,
    rules=[
        same_element("src dst tmp"),
        element_types("src", NUMBERS),
        on_a2a3(
            row_major("src"),
            when(_needs_whole_scratch, scratch_bytes(SRC.bytes)),
        ),
        scratch_bytes(BLOCK_BYTES),
        on_a5(
            require(
                "src dst",
                "alignment",
                f"a multiple of {BLOCK_BYTES} bytes",
                lambda tile: CONV_TILE.accepts(tile) or _line_bytes(tile) % BLOCK_BYTES == 0,
                lambda tile: f"{tile.blayout} with lines of {in_bytes(_line_bytes(tile))}",
                of=TileType,
            )
        ),
    ],
)

_COUNTS = Extents("src0_idx"), Extents("src1_idx")
_JOINED = "dst src0 src1 src0_idx src1_idx"
CONCAT = REARRANGE.family(
    rules=[
        same_element("src0 src1 dst"),
        in_vec(_JOINED),
        on_a5(row_major(_JOINED)),
        *(equal(tile.v_row, DST.v_row) for tile in (SRC0, SRC1, *_COUNTS)),
    ]
)


def _joining_on_a3(op: OpLike) -> Routine:
    """If `src0` ends inside a block, the scalar unit copies `src1`, and sets no flag afterwards."""
    cols, waits = op.valid_shape("src0")[1], flags("V>S MTE2>S")
    if cols is None:
        return Routine(last_pipe=Pipe.ALL, flags=waits)
    return Routine(last_pipe=Pipe.S, flags=waits) if cols % block_of(op, "src0") else PLAIN


def _fills_joined(op: OpLike) -> bool:
    left, right, room = (op.valid_shape(name)[1] for name in ("src0", "src1", "dst"))
    return covers((left or 0) + (right or 0), room)


CONCAT.op(
    "tconcat",
    "Joins two tiles side by side.",
    **ins_outs(src0=TILE.read, src1=TILE.read),
    routine=by_isa(a2a3=_joining_on_a3, a5=PLAIN),
    fills_result=_fills_joined,
    rules=[element_types("dst", NUMBERS), at_most(SRC0.v_col + SRC1.v_col, DST.cols)],
)
CONCAT.op(
    "tconcatidx",
    "Joins two tiles side by side, taking from each row as many elements as its index tile says.",
    **ins_outs(src0=TILE.read, src1=TILE.read, src0_idx=TILE.read, src1_idx=TILE.read),
    # On A2/A3 the scalar unit reads the counts, with no wait for the vector unit.
    routine=by_isa(a2a3=Routine(first_pipe=Pipe.S, flags=flags("MTE2>S S>V V>S S>MTE3")), a5=PLAIN),
    fills_result=False,
    rules=[
        element_types("dst", "f16 bf16 f32 i8 i16 i32"),
        same_element("src0_idx src1_idx"),
        element_types("src0_idx", "i8 i16 i32"),
        *(at_least(tile.v_col, 1) for tile in _COUNTS),
    ],
)
