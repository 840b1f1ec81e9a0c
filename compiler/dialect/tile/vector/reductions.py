"""Ops that reduce each row or each column of a tile to one element."""

from compiler.chip import BLOCK_BYTES, REGISTER_BYTES
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.indexing import SUMS, TAKES_MAXIMUM, TAKES_MINIMUM, indexed
from compiler.dialect.kinds import TILE
from compiler.dialect.properties import BOOL
from compiler.dialect.routines import Room, Scratch, Varying
from compiler.dialect.rules import (
    all_of,
    element_types,
    full_precision,
    given,
    needs,
    on_a2a3,
    on_a5,
    same_element,
    when,
    where,
)
from compiler.dialect.site import Site
from compiler.dialect.tile.measures import (
    DST,
    SRC,
    TMP,
    Measure,
    at_least,
    equal,
    not_empty,
    scratch_bytes,
)
from compiler.dialect.tile.rules import (
    elements_by_isa,
    has_work,
    in_vec,
    nd_vec,
    row_major,
    row_major_vec,
    static_valid_shape,
    unboxed,
)
from compiler.dialect.tile.scratch import like, most_valid, only_on_a2a3, placeholder, scratch_tile
from compiler.dialect.tile.signatures import (
    NUMBERS,
    SCRATCH,
    VECTOR_OP,
    WIDE_NUMBERS,
    ins_outs,
    ins_outs_syntax,
    ins_tmp_outs,
)
from compiler.dialect.tile.vector import costs
from compiler.dialect.tile.vector.library import (
    SIGNED_NUMBERS,
    SIGNED_ON_A3,
    block_of,
    covers,
    lanes_of,
    library_elements,
    scalar_unit_on_a3,
)
from compiler.dialect.types import F32, Dim, TileType
from compiler.rounding import ceil_div, round_up

_WITH_TMP = ins_tmp_outs(src=TILE.read)
_TMP_HOLDS_A_BLOCK = all_of(same_element("src tmp"), scratch_bytes(BLOCK_BYTES))


def _tmp_differs_from_source(op: Site) -> bool:
    """Scratch as large as the source always serves a search; other shapes are checked."""
    return op.has("tmp") and op.tile("tmp").valid != op.tile("src").valid


_REPEATS = (SRC.v_col * SRC.element_bytes).blocks(REGISTER_BYTES)  # the steps that cover a row


def _search_cols(op: Site) -> Dim:
    """A search keeps a value and an index for each step, then one more value, in whole blocks."""
    if (repeats := _REPEATS.read(op)) is None:
        return None
    block = BLOCK_BYTES // op.element("src").bytes
    return round_up(2 * repeats, block) + round_up(repeats, block)


_TMP_HOLDS_SEARCH = at_least(TMP.v_col, Measure("the partial results of a row", _search_cols))

# Rows

_ROW_REDUCTION = VECTOR_OP.family(
    "Row reductions",
    library=[library_elements("src", a2a3=SIGNED_NUMBERS)],
    indexing=indexed("src:RC dst:R1", sized_by="src"),
    **_WITH_TMP,
    scratch=only_on_a2a3(like("src"), placeholder("src")),
    rules=[
        full_precision("src tmp dst"),
        nd_vec("src"),
        in_vec("tmp dst"),
        unboxed("dst"),
        when(lambda op: op.tile("dst").layout == "DN", equal(DST.cols, 1)),
        element_types("src", WIDE_NUMBERS),
        on_a2a3(_TMP_HOLDS_A_BLOCK),
    ],
)
_ONE_PER_ROW = all_of(not_empty(SRC), equal(DST.v_row, SRC.v_row), equal(DST.v_col, 1))

# With these static f32 shapes a row reduction first reduces each block to one element.
_REDUCED_BY_BLOCKS = ((64, 128), (32, 256), (16, 512), (8, 1024))


def _partial_results(*, in_pairs: bool) -> Varying[Scratch | None]:
    """A2/A3 folds a long row of floats into one vector step: step by step, or pairs at once."""

    def room(op: OpLike, rows: int, cols: int) -> Room | None:
        src, dst, lanes = op.tile("src"), op.tile("dst"), lanes_of(op, "src")
        if not op.element("src").is_float or cols <= lanes:
            return None
        is_tuned = src.valid == src.shape in _REDUCED_BY_BLOCKS and src.element == F32
        if is_tuned and dst.layout == "DN" and dst.valid[1] == 1:
            return Room(rows, cols // block_of(op, "src"), is_packed=True)
        return Room(rows, max(cols // lanes // 2 if in_pairs else 1, 1) * lanes)

    return only_on_a2a3(like("src")._replace(room=room), placeholder("src"))


_ROW_VALUE = _ROW_REDUCTION.family(
    routine=scalar_unit_on_a3(lambda op: op.element("src").is_integer),
    library=[library_elements("src", a5=SIGNED_NUMBERS)],
    rules=[same_element("src dst"), when(has_work, _ONE_PER_ROW)],
)
_ROW_VALUE.op(
    "trowsum",
    "Adds up each row, giving one column.",
    scratch=_partial_results(in_pairs=True),
    cost=(costs.FOLD_ROWS, costs.REDUCE_ROWS),
    facts=[SUMS],
)
_ROW_VALUE.op(
    "trowprod",
    "Multiplies the elements of each row, giving one column.",
    routine=scalar_unit_on_a3(),
)
_ROW_BOUND = _ROW_VALUE.family(
    scratch=_partial_results(in_pairs=False), cost=(costs.FOLD_ROWS, costs.REDUCE_ROWS)
)
_ROW_BOUND.op(
    "trowmax", "Takes the largest element of each row, giving one column.", facts=[TAKES_MAXIMUM]
)
_ROW_BOUND.op(
    "trowmin", "Takes the smallest element of each row, giving one column.", facts=[TAKES_MINIMUM]
)


# A row that fits one vector step needs room for only a value and its index.
_ROOM_FOR_PAIRS = when(
    lambda op: op.tile("tmp").layout == "DN",
    equal(TMP.cols, 1),
    equal(TMP.v_col, 1),
    at_least(TMP.v_row, SRC.v_row * 2),
    otherwise=[nd_vec("tmp"), at_least(TMP.v_row, SRC.v_row), at_least(TMP.v_col, 2)],
)
_ROW_SEARCH_SCRATCH = when(
    lambda op: _REPEATS.read(op) in (0, 1),
    _ROOM_FOR_PAIRS,
    otherwise=[
        row_major("tmp"),
        equal(TMP.rows, SRC.rows),
        at_least(TMP.v_row, SRC.v_row),
        _TMP_HOLDS_SEARCH,
    ],
)


_ROW_INDEX = _ROW_REDUCTION.family(
    routine=scalar_unit_on_a3(lambda op: not covers(lanes_of(op, "src"), op.valid_shape("src")[1])),
    rules=[
        _ONE_PER_ROW,
        element_types("dst", "int32"),
        on_a2a3(when(_tmp_differs_from_source, _ROW_SEARCH_SCRATCH)),
        on_a5(row_major("tmp")),
    ],
)
_ROW_INDEX.op("trowargmax", "Finds the column of the largest element of each row.")
_ROW_INDEX.op("trowargmin", "Finds the column of the smallest element of each row.")

# Columns

_COLUMN_REDUCTION = VECTOR_OP.family(
    "Column reductions",
    indexing=indexed("src:RC dst:1C", sized_by="src"),
    **ins_outs(src=TILE.read),
    rules=[
        full_precision("src tmp dst"),
        nd_vec("src dst"),
        when(has_work, equal(DST.v_col, SRC.v_col)),
    ],
)
_COLUMN_VALUE = _COLUMN_REDUCTION.family(
    library=[SIGNED_ON_A3], rules=[same_element("src tmp dst")], cost=(costs.FOLD_COLUMNS,)
)
_COLUMN_VALUE.op(
    "tcolprod",
    "Multiplies the elements of each column, giving one row.",
    rules=[elements_by_isa("src", a2a3=WIDE_NUMBERS, a5=f"bf16 {WIDE_NUMBERS}")],
)

_OF_NUMBERS = _COLUMN_VALUE.family(
    rules=[
        elements_by_isa("src", a2a3=WIDE_NUMBERS, a5=NUMBERS),
        on_a5(when(has_work, not_empty(SRC))),
    ]
)
_OF_NUMBERS.op(
    "tcolmax", "Takes the largest element of each column, giving one row.", facts=[TAKES_MAXIMUM]
)
_OF_NUMBERS.op(
    "tcolmin", "Takes the smallest element of each column, giving one row.", facts=[TAKES_MINIMUM]
)


def _half_the_rows(op: OpLike) -> TileType:
    rows, cols = most_valid(op.tile("src"))
    return scratch_tile(ceil_div(rows, 2), cols, op.element("src"))


_PAIRWISE_SUMS = Scratch(_half_the_rows, room=lambda _, rows, cols: Room(rows // 2, cols))

_OF_NUMBERS.op(
    "tcolsum",
    "Adds up each column, giving one row: in order or, with `isBinary`, pairwise in `tmp`.",
    facts=[SUMS],
    scratch=lambda op: _PAIRWISE_SUMS if op.attr("isBinary") else None,
    operands={"src": TILE.read, "tmp": SCRATCH, "dst": TILE.write},
    attributes={"isBinary": BOOL.optional},
    syntax=[ins_outs_syntax("src"), "ins($src, $tmp {attrs} : !*) outs($dst : !*)"],
    rules=[
        given(
            "tmp",
            needs("isBinary", "when it has `tmp`"),
            nd_vec("tmp"),
            where(
                "isBinary",
                True,
                when(lambda op: op.version, static_valid_shape("src", "to size `tmp`")),
                at_least(TMP.cols, SRC.v_col),
                # The first round leaves half of the rows.
                scratch_bytes(SRC.v_row.blocks(2) * SRC.v_col * SRC.element_bytes),
            ),
        )
    ],
)


def _room_for_search(op: OpLike, rows: int, cols: int) -> Room:
    """A step each of row numbers and of best values; for 16 bits, also of the best rows."""
    step = min(round_up(cols, block_of(op, "src")), lanes_of(op, "src"))
    return Room(3 if op.element("src").bits == 16 else 2, step, is_packed=True)


def _search_state(op: OpLike) -> TileType:
    src = op.tile("src")
    rows = max(src.rows, _room_for_search(op, *src.shape).rows)
    return scratch_tile(rows, src.cols, op.element("src"), most_valid(src))


_COLUMN_INDEX = _COLUMN_REDUCTION.family(
    **_WITH_TMP,
    library=[library_elements("src", a2a3="f16 f32 ui16 ui32")],
    scratch=only_on_a2a3(Scratch(_search_state, room=_room_for_search), placeholder("src")),
    rules=[
        equal(DST.v_row, 1),
        not_empty(SRC),
        element_types("src", NUMBERS),
        element_types("dst", "int32"),
        row_major_vec("tmp"),
        on_a2a3(
            _TMP_HOLDS_A_BLOCK,
            when(_tmp_differs_from_source, at_least(TMP.v_row, 1), _TMP_HOLDS_SEARCH),
        ),
    ],
)
_COLUMN_INDEX.op("tcolargmax", "Finds the row of the largest element of each column.")
_COLUMN_INDEX.op("tcolargmin", "Finds the row of the smallest element of each column.")
