"""Sorting, merging of sorted runs, and the histogram behind radix selection."""

from collections.abc import Iterable

from compiler.chip import BLOCK_BYTES, MOST_REPEATS, SORTED_RUN
from compiler.dialect.attributes import TRUE
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import INTEGER, TILE, TILE_LIKE, Kind
from compiler.dialect.properties import BOOL, INT32
from compiler.dialect.routines import PLAIN, REORDERS, Room, Routine, Scratch, compiles_only, flags
from compiler.dialect.rules import (
    A5_ONLY,
    all_of,
    attribute_in,
    constant_in,
    element_types,
    full_precision,
    given,
    multiples_of,
    needs,
    on_a2a3,
    require,
    same_element,
    when,
)
from compiler.dialect.site import Fault, Faults, Site
from compiler.dialect.spec import Trait
from compiler.dialect.tile.measures import (
    DST,
    SRC,
    TMP,
    Extents,
    Measure,
    among,
    at_least,
    equal,
    scratch_bytes,
)
from compiler.dialect.tile.rules import (
    blayout_is,
    in_vec,
    nd_vec,
    row_major_vec,
    two_dimensional,
    unboxed,
)
from compiler.dialect.tile.scratch import most_valid, scratch_tile
from compiler.dialect.tile.signatures import FLOATS, SCRATCH, VECTOR_OP, ins_outs
from compiler.dialect.tile.vector import costs
from compiler.dialect.types import (
    COL_MAJOR,
    Dim,
    TileType,
    VectorType,
    element_of,
    narrowed,
    shape_of,
)
from compiler.rounding import round_up

_SORTING = VECTOR_OP.family("Sorting")


_LONGEST_COPIED_ROW = MOST_REPEATS * BLOCK_BYTES  # in elements


def _room_for_last_run(op: OpLike, rows: int, cols: int) -> Room | None:
    """A last run that is not full is padded in scratch, and a short row is copied there whole."""
    padded = round_up(cols, SORTED_RUN) if cols <= _LONGEST_COPIED_ROW else SORTED_RUN
    return Room(1, padded) if cols % SORTED_RUN else None


def _whole_runs(op: OpLike) -> TileType:
    src = op.tile("src")
    cols = round_up(src.cols, SORTED_RUN)
    return scratch_tile(src.rows, cols, op.element("src"), most_valid(src))


def _sorting_scratch(op: OpLike) -> Scratch | None:
    """With no scratch, the library leaves out a last run that is not full."""
    if any(cols is None or cols % SORTED_RUN for _, cols in op.valid_shapes("src")):
        return Scratch(_whole_runs, room=_room_for_last_run)
    return None


_SORTING.family(**ins_outs(src=TILE.read, idx=TILE.read, tmp=SCRATCH)).op(
    "tsort32",
    "Sorts each run of 32 elements, largest first, into pairs of a value and its entry in `idx`.",
    library=[compiles_only(element_types("idx", "ui32"))],
    scratch=_sorting_scratch,
    in_place=REORDERS,
    traits=Trait.LOOSE_SEGMENTS,
    rules=[
        full_precision("src idx tmp dst"),
        row_major_vec("src idx tmp dst"),
        same_element("src dst"),
        element_types("src", FLOATS),
        element_types("idx", "int32"),
        on_a2a3(scratch_bytes(SRC.bytes)),
    ],
    cost=(costs.SORT,),
)

_EXHAUSTED = "[={exhausted = $exhausted} | =]"  # always printed, but need not be written
_FOUR_COUNTS = Kind(
    "vector<4xi16>",
    lambda type: (
        isinstance(type, VectorType)
        and type.shape == (4,)
        and element_of(type).is_integer
        and element_of(type).bits == 16
    ),
)


_RUN_STEP = 64
_SOURCE, _MERGED = Extents("srcs"), Extents("dsts")


def _source_count(op: Site) -> Faults:
    count = len(op.all("srcs"))
    if count not in ((1,) if op.has("block_len") else (2, 3, 4)):
        message = f"`{op.name}` merges one source with a block length, or 2 to 4 without; found"
        yield Fault("operand-count", f"{message} {count}")


def _merged_cols(op: Site) -> Dim:
    widths = [shape_of(source.type)[1] for source in op.all("srcs")]
    return None if None in widths else sum(filter(None, widths))


def _room_for_merge(op: OpLike) -> TileType:
    cols = max(
        sum(narrowed(src.type, TileType).cols for src in op.all("srcs")), op.tile("dsts").cols
    )
    return scratch_tile(1, cols, op.element("srcs"))


_SORTING.op(
    "tmrgsort",
    "Merges sorted runs of value and index pairs: every four runs of `block_len` elements in one "
    "tile, or two to four whole tiles, of which `excuted` counts the pairs taken.",
    # The scalar unit waits for the merge, to read how far it got in each source.
    routine=lambda op: Routine(flags=flags("V>S")) if op.attr("exhausted") else PLAIN,
    library=[compiles_only(element_types("dsts", FLOATS), row_major_vec("srcs tmp dsts"))],
    scratch=lambda op: None if op.has("block_len") else Scratch(_room_for_merge),
    in_place=REORDERS,
    fills_result=False,
    operands={
        "srcs": TILE_LIKE.read.variadic,
        "block_len": INTEGER.optional,
        "dsts": TILE_LIKE.write,
        "tmp": TILE_LIKE.scratch.optional,
        "excuted": _FOUR_COUNTS.write.optional,
    },
    attributes={"exhausted": BOOL.defaults_to(False)},
    syntax=[
        "ins($srcs, $block_len : !*) outs($dsts : !*) {attrs}",
        f"ins($srcs, $tmp {_EXHAUSTED} : !*) outs($dsts, $excuted : !*) {{attrs}}",
        f"ins($srcs no_tmp {_EXHAUSTED} : !*) outs($dsts, $excuted : !*) {{attrs}}",
    ],
    rules=[
        _source_count,
        same_element("srcs tmp dsts"),
        two_dimensional("srcs tmp dsts"),
        require(
            "srcs tmp dsts",
            "tile-shape",
            "a single row",
            lambda type: shape_of(type)[0] in (1, None),
        ),
        given(
            "block_len",
            element_types("srcs", FLOATS),
            equal(_MERGED.cols, _SOURCE.cols),
            constant_in("block_len", multiples_of(_RUN_STEP, start=_RUN_STEP)),
            otherwise=[
                needs("excuted", "to merge several tiles"),
                at_least(TMP.cols, _MERGED.cols),
                at_least(TMP.cols, Measure("all sources together", _merged_cols)),
            ],
        ),
    ],
    cost=(costs.MERGE,),
)

_BINS = 256
_TOP_BYTE = 3
IDX = Extents("idx")


def histogram_byte(op: OpLike) -> int:
    """The byte that `thistogram` counts. `isMSB` is the older way to choose byte 1 or 0."""
    older = op.attributes.get("isMSB")
    return int(older == TRUE) if older and BOOL.accepts(older) else int(op.attr("byte"))


def _byte_chosen_once(op: Site) -> Faults:
    if op.has("byte") and op.attr("byte") != histogram_byte(op):
        message = f"`byte` is {op.attr('byte')}, but `isMSB` means {histogram_byte(op)}; keep one"
        yield Fault("attribute-value", message, "byte")


_ONE_FILTER_PER_ROW = all_of(
    attribute_in("byte", (0, 1)),
    blayout_is("idx", COL_MAJOR),
    unboxed("idx"),
    equal(IDX.rows, SRC.rows),
    equal(IDX.v_row, SRC.v_row),
    equal(IDX.cols, 1),
    among(IDX.v_col, 0, 1),
)


def _filter_shape(op: Site) -> Iterable[Fault]:
    """`idx` holds the higher bytes that an element must have to be counted."""
    if op.element("src").bits == 16:
        return _ONE_FILTER_PER_ROW(op)
    if not (higher_bytes := _TOP_BYTE - histogram_byte(op)):
        return ()
    one_row_per_byte = all_of(
        nd_vec("idx"),
        equal(IDX.cols, SRC.cols),
        equal(IDX.v_col, SRC.v_col),
        equal(IDX.rows, higher_bytes),
        among(IDX.v_row, 0, higher_bytes),
    )
    return one_row_per_byte(op)


_SORTING.family(**ins_outs(src=TILE.read, idx=TILE.read)).op(
    "thistogram",
    "Counts, for each row, the elements whose chosen byte is at most 0, 1, ... 255. Only elements "
    "whose higher bytes match `idx` count.",
    library=[
        compiles_only(
            element_types("src", "ui16 ui32"),
            element_types("idx", "ui8"),
            element_types("dst", "ui32"),
        )
    ],
    attributes={"byte": INT32.defaults_to(1, implied=True)},
    hints=["isMSB"],
    rules=[
        A5_ONLY,
        _byte_chosen_once,
        attribute_in("byte", range(_TOP_BYTE + 1)),
        full_precision("src idx dst"),
        nd_vec("src dst"),
        in_vec("idx"),
        element_types("src", "int16 int32"),
        element_types("idx", "int8"),
        element_types("dst", "int32"),
        equal(DST.rows, SRC.rows),
        equal(DST.v_row, SRC.v_row),
        _filter_shape,
        at_least(DST.cols, _BINS, "(one for each bin)"),
        when(DST.v_col.read, at_least(DST.v_col, _BINS, "(one for each bin)")),
    ],
)
