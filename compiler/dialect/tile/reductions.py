"""Ops that reduce each row or each column of a tile to one element."""

from collections.abc import Iterable

from compiler.chip import BLOCK_BYTES, REGISTER_BYTES
from compiler.dialect.kinds import TILE
from compiler.dialect.properties import BOOL
from compiler.dialect.rules import element_types, given, needs, on_a3, on_a5, same_element, when
from compiler.dialect.site import Fault, Site
from compiler.dialect.tile.rules import (
    COLS,
    ROWS,
    VALID_COLS,
    VALID_ROWS,
    all_of,
    elements_by_arch,
    has_work,
    in_vec,
    nd_vec,
    not_empty,
    ordinary,
    row_major,
    row_major_vec,
    scratch_bytes,
    static_valid_shape,
    unboxed,
)
from compiler.dialect.tile.vector_unit import (
    NUMBERS,
    TMP,
    VECTOR_OP,
    WIDE_NUMBERS,
    ins_outs,
    ins_outs_syntax,
    ins_tmp_outs,
)
from compiler.dialect.types import Dim

_WITH_TMP = ins_tmp_outs(src=TILE.read)
_TMP_HOLDS_A_BLOCK = all_of(same_element("src tmp"), scratch_bytes(BLOCK_BYTES))


def _source_rows(op: Site) -> Dim:
    return op.tile("src").valid[0]


def _source_cols(op: Site) -> Dim:
    return op.tile("src").valid[1]


def _tmp_differs_from_source(op: Site) -> bool:
    """Scratch as large as the source always serves a search; other shapes are checked."""
    return op.has("tmp") and op.tile("tmp").valid != op.tile("src").valid


def _repeats(op: Site) -> int | None:
    """How many 256-byte vector steps cover a row of the source."""
    cols = _source_cols(op)
    return None if cols is None else -(-cols * op.element("src").bytes // REGISTER_BYTES)


def _search_cols(op: Site) -> Dim:
    """A search keeps a value and an index for each step, then one more value, in whole blocks."""
    if (repeats := _repeats(op)) is None:
        return None
    block = BLOCK_BYTES // op.element("src").bytes
    return sum(-(-count // block) * block for count in (2 * repeats, repeats))


_TMP_HOLDS_SEARCH = VALID_COLS.at_least("tmp", _search_cols, "for the partial results of a row")

# Rows

_ROW_REDUCTION = VECTOR_OP.family(
    "Row reductions",
    **_WITH_TMP,
    rules=[
        ordinary("src tmp dst"),
        nd_vec("src"),
        in_vec("tmp dst"),
        unboxed("dst"),
        when(lambda op: op.tile("dst").layout == "DN", COLS.among("dst", 1)),
        element_types("src", WIDE_NUMBERS),
        on_a3(_TMP_HOLDS_A_BLOCK),
    ],
)
_ONE_PER_ROW = all_of(not_empty("src"), VALID_ROWS.same("src dst"), VALID_COLS.among("dst", 1))

_ROW_VALUE = _ROW_REDUCTION.family(rules=[same_element("src dst"), when(has_work, _ONE_PER_ROW)])
_ROW_VALUE.op("trowsum", "Adds up each row, giving one column.")
_ROW_VALUE.op("trowprod", "Multiplies the elements of each row, giving one column.")
_ROW_VALUE.op("trowmax", "Takes the largest element of each row, giving one column.")
_ROW_VALUE.op("trowmin", "Takes the smallest element of each row, giving one column.")

_TMP_COVERS_ROWS = VALID_ROWS.at_least("tmp", _source_rows, "as many as src")
_PAIRS_IN_A_COLUMN = all_of(
    COLS.among("tmp", 1),
    VALID_COLS.among("tmp", 1),
    VALID_ROWS.at_least("tmp", lambda op: 2 * (_source_rows(op) or 0), "two for each row of src"),
)
_PAIRS_IN_ROWS = all_of(nd_vec("tmp"), _TMP_COVERS_ROWS, VALID_COLS.at_least("tmp", 2))
_LONG_ROWS = all_of(row_major("tmp"), ROWS.same("src tmp"), _TMP_COVERS_ROWS, _TMP_HOLDS_SEARCH)


def _row_search_scratch(op: Site) -> Iterable[Fault]:
    """A row that fits one vector step needs room for only a value and its index."""
    if _repeats(op) not in (0, 1):
        return _LONG_ROWS(op)
    return _PAIRS_IN_A_COLUMN(op) if op.tile("tmp").layout == "DN" else _PAIRS_IN_ROWS(op)


_ROW_INDEX = _ROW_REDUCTION.family(
    rules=[
        _ONE_PER_ROW,
        element_types("dst", "int32"),
        on_a3(when(_tmp_differs_from_source, _row_search_scratch)),
        on_a5(row_major("tmp")),
    ]
)
_ROW_INDEX.op("trowargmax", "Finds the column of the largest element of each row.")
_ROW_INDEX.op("trowargmin", "Finds the column of the smallest element of each row.")

# Columns

_COLUMN_REDUCTION = VECTOR_OP.family(
    "Column reductions",
    **ins_outs(src=TILE.read),
    rules=[ordinary("src tmp dst"), nd_vec("src dst"), when(has_work, VALID_COLS.same("src dst"))],
)
_COLUMN_VALUE = _COLUMN_REDUCTION.family(rules=[same_element("src tmp dst")])
_COLUMN_VALUE.op(
    "tcolprod",
    "Multiplies the elements of each column, giving one row.",
    rules=elements_by_arch("src", a3=WIDE_NUMBERS, a5=f"bf16 {WIDE_NUMBERS}"),
)

_OF_NUMBERS = _COLUMN_VALUE.family(
    rules=[
        *elements_by_arch("src", a3=WIDE_NUMBERS, a5=NUMBERS),
        on_a5(when(has_work, not_empty("src"))),
    ]
)
_OF_NUMBERS.op("tcolmax", "Takes the largest element of each column, giving one row.")
_OF_NUMBERS.op("tcolmin", "Takes the smallest element of each column, giving one row.")


def _pairwise_sum_bytes(op: Site) -> int:
    """The first round of a pairwise sum leaves half of the rows."""
    rows, cols = _source_rows(op) or 0, _source_cols(op) or 0
    return -(-rows // 2) * cols * op.element("src").bytes


_OF_NUMBERS.op(
    "tcolsum",
    "Adds up each column, giving one row: in order or, with `isBinary`, pairwise in `tmp`.",
    operands={"src": TILE.read, "tmp": TMP, "dst": TILE.write},
    attributes={"isBinary": BOOL.optional},
    syntax=[ins_outs_syntax("src"), "ins($src, $tmp {attrs} : !*) outs($dst : !*)"],
    rules=[
        given(
            "tmp",
            needs("isBinary", "when it has `tmp`"),
            nd_vec("tmp"),
            when(
                lambda op: op.attr("isBinary"),
                static_valid_shape("src", "to size `tmp`"),
                COLS.at_least("tmp", _source_cols, "the valid columns of src"),
                scratch_bytes(_pairwise_sum_bytes),
            ),
        )
    ],
)

_COLUMN_INDEX = _COLUMN_REDUCTION.family(
    **_WITH_TMP,
    rules=[
        VALID_ROWS.among("dst", 1),
        not_empty("src"),
        element_types("src", NUMBERS),
        element_types("dst", "int32"),
        row_major_vec("tmp"),
        on_a3(
            _TMP_HOLDS_A_BLOCK,
            when(_tmp_differs_from_source, VALID_ROWS.nonzero("tmp"), _TMP_HOLDS_SEARCH),
        ),
    ],
)
_COLUMN_INDEX.op("tcolargmax", "Finds the row of the largest element of each column.")
_COLUMN_INDEX.op("tcolargmin", "Finds the row of the smallest element of each column.")
