"""Ops that spread one value over each row or each column of a tile."""

from collections.abc import Iterable

from compiler.chip import BLOCK_BYTES, LIBRARY_SCRATCH, REGISTER_BYTES
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.indexing import Indexing, indexed
from compiler.dialect.kinds import TILE, TILE_LIKE
from compiler.dialect.routines import (
    PLAIN,
    IgnoresExtents,
    InPlace,
    Routine,
    Scratch,
    ScratchUse,
    by_isa,
)
from compiler.dialect.rules import (
    all_of,
    compatible,
    describe,
    element_types,
    full_precision,
    given,
    needs,
    on_a2a3,
    same_element,
    when,
)
from compiler.dialect.site import Fault, Faults, Rule, Site
from compiler.dialect.spec import Trait
from compiler.dialect.tile.measures import (
    DST,
    SRC,
    SRC0,
    SRC1,
    Extents,
    Measure,
    equal,
    not_empty,
    scratch_bytes,
)
from compiler.dialect.tile.rules import (
    blayout_is,
    elements_by_isa,
    has_work,
    in_vec,
    nd_vec,
    row_major,
    same_shape,
    same_valid_shape,
    unboxed,
)
from compiler.dialect.tile.scratch import most_valid, only_on_a2a3, scratch_tile
from compiler.dialect.tile.signatures import (
    FLOATS,
    NUMBERS,
    NUMBERS_BUT_BF16,
    VECTOR_OP,
    WIDE_NUMBERS,
    high_precision,
    ins_outs,
    ins_outs_syntax,
    ins_tmp_outs,
    precision,
)
from compiler.dialect.tile.vector import costs
from compiler.dialect.tile.vector.library import (
    ONE_REPEAT_PER_ROW,
    SIGNED_ON_A3,
    block_of,
    scalar_unit_on_a3,
)
from compiler.dialect.tile.vector.spreading import Sized, spreads_src0
from compiler.dialect.types import COL_MAJOR, ROW_MAJOR, TileType, spell_shape
from compiler.rounding import ceil_div, round_up

_REREADS = InPlace(broadcasts=True)
_ELEMENTWISE = InPlace(is_safe=True, broadcasts=True)

_COPY = VECTOR_OP.family(
    **ins_outs(src=TILE.read),
    rules=[
        full_precision("src dst"),
        nd_vec("dst"),
        same_element("src dst"),
        element_types("dst", NUMBERS),
    ],
)

# Columns

_COPY.family("Column broadcasts").op(
    "tcolexpand",
    "Copies the first row of `src` into every row of `dst`.",
    indexing=indexed("src:1C dst:RC", sized_by="dst"),
    rules=[nd_vec("src"), equal(DST.v_col, SRC.v_col)],
    cost=(costs.FILL,),
)

_BY_COLUMN = VECTOR_OP.family(
    "Column broadcasts",
    operands={"src0": TILE_LIKE.read, "src1": TILE_LIKE.read, "dst": TILE_LIKE.write},
    syntax=ins_outs_syntax("src0", "src1"),
    facts=[IgnoresExtents("src1"), ONE_REPEAT_PER_ROW],
    indexing=indexed("src0:RC src1:1C dst:RC", sized_by="dst"),
    in_place=_REREADS,
    rules=[
        same_shape("src0 dst"),
        when(
            lambda op: all(isinstance(op[name].type, TileType) for name in ("src0", "dst")),
            same_valid_shape("src0 dst"),
        ),
        row_major("src0 src1 dst"),
        equal(SRC1.v_col, DST.v_col),
    ],
)
_COLUMN_ARITHMETIC = _BY_COLUMN.family(
    library=[SIGNED_ON_A3],
    rules=[elements_by_isa("src0 src1 dst", a2a3=WIDE_NUMBERS, a5=NUMBERS_BUT_BF16)],
    cost=costs.with_one_row(costs.TWO_SOURCES),
)
_COLUMN_ARITHMETIC.op(
    "tcolexpandadd", "Adds the row `src1` to every row of `src0`.", in_place=_ELEMENTWISE
)
_COLUMN_ARITHMETIC.op(
    "tcolexpandsub", "Subtracts the row `src1` from every row of `src0`.", in_place=_ELEMENTWISE
)
_COLUMN_ARITHMETIC.op(
    "tcolexpandmul", "Multiplies every row of `src0` by the row `src1`.", in_place=_ELEMENTWISE
)
_COLUMN_ARITHMETIC.op(
    "tcolexpandmax", "Takes the larger of each element and its column's value in the row `src1`."
)
_COLUMN_ARITHMETIC.op(
    "tcolexpandmin", "Takes the smaller of each element and its column's value in the row `src1`."
)
_BY_COLUMN.op(
    "tcolexpanddiv",
    "Divides every row of `src0` by the row `src1`.",
    in_place=_ELEMENTWISE,
    attributes=precision("div"),
    rules=[elements_by_isa("src0 src1 dst", a2a3=FLOATS, a5=NUMBERS_BUT_BF16)],
    cost=costs.division(costs.DIVIDE),
)
_BY_COLUMN.op(
    "tcolexpandexpdif",
    "Computes `exp(x - c)` for each element, where `c` is its column's value in the row `src1`.",
    rules=[element_types("src0 src1 dst", FLOATS)],
    cost=costs.with_one_row(costs.TWO_SOURCES, costs.TRANSCENDENTAL),
)

# Rows


def _widens_to_blocks(op: OpLike) -> bool:
    """Whether a `trowexpand` is one instruction on A2/A3, in which each value fills a block."""
    src, dst = op.tile("src"), op.tile("dst")
    line = (1, dst.rows) if src.blayout == ROW_MAJOR else (dst.rows, 1)
    is_whole = src.valid == src.shape == line and dst.valid == dst.shape
    return is_whole and op.element("src").bytes > 1 and dst.cols == block_of(op, "dst")


_COPY.family("Row broadcasts").op(
    "trowexpand",
    "Fills each row of `dst` with the first element of that row of `src`.",
    indexing=indexed("src:R1 dst:RC", sized_by="dst"),
    routine=scalar_unit_on_a3(lambda op: not _widens_to_blocks(op)),
    in_place=_REREADS,
    rules=[
        in_vec("src"),
        unboxed("src"),
        when(has_work, equal(DST.v_row, SRC.v_row), not_empty(SRC), not_empty(DST)),
    ],
    cost=(costs.SPREAD_ROWS, costs.FILL),
)


_ORDERS = (SRC0, SRC1), (SRC1, SRC0)  # the source that is whole, and the one that is spread


def _one_per_row(spread: Extents) -> Rule:
    """The values to spread: a column, or row-major with each value repeated to fill a block."""
    block = Measure("one block", lambda op: BLOCK_BYTES // op.element(spread.name).bytes)
    return all_of(
        equal(spread.v_row, DST.v_row),
        when(
            lambda op: op.tile(spread.name).blayout == ROW_MAJOR,
            equal(spread.v_col, block),
            otherwise=[equal(spread.v_col, 1)],
        ),
    )


def _spread_sources(op: Site) -> list[Extents]:
    """The sources that can be the one to spread, because the other is as large as `dst`."""
    wanted = op.tile("dst").valid
    return [spread for full, spread in _ORDERS if compatible(op.tile(full.name).valid, wanted)]


def _one_source_is_full(op: Site) -> Faults:
    if not _spread_sources(op):
        src0, src1, dst = (
            f"{describe(name, op[name])} has {spell_shape(op.tile(name).valid)}"
            for name in ("src0", "src1", "dst")
        )
        message = f"one source must have the valid shape of dst, but {src0}, {src1} and {dst}"
        yield Fault("valid-shape", message, "src0")


def _spreads_a_column(op: Site) -> Iterable[Fault]:
    spread = _spread_sources(op)[0]
    return all_of(blayout_is(spread.name, COL_MAJOR), equal(spread.v_col, 1))(op)


_ROWS_PER_STEP, _MOST_STEPS, _STEPS_PER_PASS = 8, 32, 30


def _block_scratch_bytes(op: Site) -> int:
    """A2/A3 first widens each value of the column to a block. Long columns take passes."""
    rows = op.tile("dst").valid[0]
    if rows is None:
        return _MOST_STEPS * REGISTER_BYTES
    is_one_pass = rows < _MOST_STEPS * _ROWS_PER_STEP
    return (ceil_div(rows, _ROWS_PER_STEP) if is_one_pass else _STEPS_PER_PASS) * REGISTER_BYTES


_BLOCK_SCRATCH = on_a2a3(
    given(
        "tmp",
        _one_source_is_full,
        _spreads_a_column,
        in_vec("tmp"),
        same_element("dst tmp"),
        scratch_bytes(Measure("a block for each row of dst", _block_scratch_bytes)),
    )
)
_SPREADS = {
    spread: all_of(
        row_major(full.name),
        _one_per_row(spread),
        on_a2a3(given("tmp", blayout_is(spread.name, COL_MAJOR))),
    )
    for full, spread in _ORDERS
}


def _spreads_either_source(op: Site) -> list[Fault]:
    attempts = [list(_SPREADS[spread](op)) for spread in _spread_sources(op)]
    return attempts[0] if all(attempts) else []


_EITHER_ORDER = all_of(
    same_element("dst tmp"),
    when(has_work, not_empty(DST), _one_source_is_full, _spreads_either_source),
)


def _widens_a_column(op: OpLike) -> bool:
    """Whether the values to spread are a column, which A2/A3 first widens to a block a row."""
    return any(op.tile(name).blayout == COL_MAJOR for name in ("src0", "src1"))


def _room_for_blocks(op: OpLike) -> TileType:
    return scratch_tile(1, len(LIBRARY_SCRATCH) // op.element("dst").bytes, op.element("dst"))


_ROOM_FOR_BLOCKS = Scratch(_room_for_blocks, ScratchUse.OPTIONAL, is_asked_for=False)


def _row_broadcast(op: OpLike) -> Routine:
    if op.has("tmp") or not _widens_a_column(op):
        return PLAIN
    rows = round_up(most_valid(op.tile("dst"))[0], _ROWS_PER_STEP)
    return Routine(hidden=[LIBRARY_SCRATCH[: max(rows, 1) * BLOCK_BYTES]])


_SPREADING = {
    True: indexed("src0:R1 src1:RC dst:RC", sized_by="dst"),
    False: indexed("src0:RC src1:R1 dst:RC", sized_by="dst"),
}


def _row_indexing(op: OpLike) -> Indexing | None:
    """Where only run-time extents tell which source is spread, it is the narrower tile."""
    first, second, dst = (
        Sized(op.tile(name), op.tile(name).valid) for name in ("src0", "src1", "dst")
    )
    if (is_swapped := spreads_src0(first, second, dst)) is not None:
        return _SPREADING[is_swapped]
    widths = first.type.cols, second.type.cols
    return None if widths[0] == widths[1] else _SPREADING[widths[0] < widths[1]]


_BY_ROW = VECTOR_OP.family(
    "Row broadcasts",
    indexing=_row_indexing,
    **ins_tmp_outs(src0=TILE.read, src1=TILE.read),
    scratch=only_on_a2a3(lambda op: _ROOM_FOR_BLOCKS if _widens_a_column(op) else None),
    routine=by_isa(a2a3=_row_broadcast, a5=PLAIN),
    in_place=_REREADS,
    rules=[full_precision("src0 src1 tmp dst"), same_element("src0 src1 dst"), row_major("dst")],
)
_ROW_ARITHMETIC = _BY_ROW.family(
    library=[SIGNED_ON_A3],
    rules=[elements_by_isa("dst", a2a3=WIDE_NUMBERS, a5=NUMBERS_BUT_BF16)],
    cost=(costs.SPREAD_ROWS, costs.TWO_SOURCES),
)
_ROW_ARITHMETIC.op(
    "trowexpandadd",
    "Adds to each row of `src0` that row's value in `src1`.",
    in_place=_ELEMENTWISE,
    rules=[same_valid_shape("src0 dst"), row_major("src0"), _one_per_row(SRC1), _BLOCK_SCRATCH],
)
_ROW_ARITHMETIC.op(
    "trowexpandsub",
    "Subtracts from each row of `src0` that row's value in `src1`.",
    in_place=_ELEMENTWISE,
    rules=[_BLOCK_SCRATCH],
)
_ROW_ARITHMETIC.op(
    "trowexpandmul",
    "Multiplies each row of `src0` by that row's value in `src1`.",
    in_place=_ELEMENTWISE,
    rules=[_BLOCK_SCRATCH],
)
_BY_ROW.op(
    "trowexpanddiv",
    "Divides each row of `src0` by that row's value in `src1`.",
    in_place=_ELEMENTWISE,
    attributes=precision("div"),
    traits=Trait.SHOWS_DEFAULTS,
    rules=[
        elements_by_isa("dst", a2a3=FLOATS, a5=NUMBERS_BUT_BF16),
        high_precision(needs("tmp", "for high precision")),
        _BLOCK_SCRATCH,
    ],
    cost=costs.division(costs.SPREAD_ROWS, costs.DIVIDE),
)
_ROW_BOUND = _ROW_ARITHMETIC.family(rules=[_EITHER_ORDER, when(has_work, _BLOCK_SCRATCH)])
_ROW_BOUND.op("trowexpandmax", "Takes the larger of each element and its row's value in `src1`.")
_ROW_BOUND.op("trowexpandmin", "Takes the smaller of each element and its row's value in `src1`.")
_BY_ROW.op(
    "trowexpandexpdif",
    "Computes `exp(x - r)` for each element, where `r` is its row's value in `src1`.",
    rules=[element_types("dst", FLOATS), _EITHER_ORDER],
    cost=(costs.SPREAD_ROWS, costs.TWO_SOURCES, costs.TRANSCENDENTAL),
)
