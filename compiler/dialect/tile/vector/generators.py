"""Ops that fill a tile from scalars, and those that read or write one element."""

from compiler.chip import Arch, ByIsa, Pipe, Space
from compiler.dialect.fields import OpLike
from compiler.dialect.interfaces.indexing import SAME_PLACE
from compiler.dialect.interfaces.reaches import Element
from compiler.dialect.kinds import I32, INDEX, INTEGER, SIGNED, TILE, TILE_LIKE
from compiler.dialect.properties import BOOL, INT32
from compiler.dialect.routines import (
    PLAIN,
    IgnoresExtents,
    ReadsInPart,
    Room,
    Routine,
    Scratch,
    ScratchUse,
    by_isa,
    compiles_only,
)
from compiler.dialect.rules import (
    A5_ONLY,
    attribute_in,
    element_types,
    full_precision,
    in_space,
    is_element_of,
    on_a2a3,
    when,
)
from compiler.dialect.spec import TILE_LEVEL, Trait
from compiler.dialect.tile.measures import DST, at_least, equal, scratch_bytes
from compiler.dialect.tile.rules import (
    OPERAND_FRACTAL,
    elements_by_isa,
    fractal,
    in_vec,
    nd_vec,
    row_major,
    row_major_vec,
)
from compiler.dialect.tile.scratch import most_valid, only_on_a2a3, scratch_tile
from compiler.dialect.tile.signatures import (
    NUMBERS,
    SCALAR,
    UNSIGNED_SCALARS,
    VECTOR_OP,
    WIDE_NUMBERS,
    ins_outs,
    ins_tmp_outs,
)
from compiler.dialect.tile.vector import costs
from compiler.dialect.tile.vector.library import lanes_of
from compiler.dialect.types import F32, TensorType, TileType, space_of

_GENERATOR = VECTOR_OP.family("Generators", rules=[full_precision("tmp dst")])


def fills_without_gaps(tile: TileType, arch: Arch) -> bool:
    """Whether `texpands` would run the valid parts of the rows together.

    A2/A3 does so where the type states the valid columns, but not where they are `?`.
    """
    rows, cols = most_valid(tile)[0], tile.valid[1]
    has_gaps = rows > 1 and cols is not None and cols < tile.cols
    return ByIsa(a2a3=tile.space is Space.VEC and has_gaps, a5=False)[arch.isa]


_GENERATOR.family(**ins_outs(scalar=SCALAR.or_during(UNSIGNED_SCALARS, SIGNED))).op(
    "texpands",
    "Fills a tile with a scalar.",
    indexing=lambda op: SAME_PLACE if space_of(op["dst"].type) is Space.VEC else None,
    pipe=lambda op: Pipe.MTE2 if space_of(op["dst"].type) is Space.MAT else Pipe.V,
    rules=[
        in_space("dst", Space.VEC, Space.MAT),
        is_element_of("scalar", "dst"),
        elements_by_isa("dst", a2a3=f"bf16 {WIDE_NUMBERS}", a5=NUMBERS),
        on_a2a3(when(lambda op: op.tile("dst").space is Space.VEC, row_major("dst"))),
    ],
    cost=(costs.FILL,),
)

_SCRATCH_FOR_16_BITS, _SCRATCH_FOR_32_BITS, _SCRATCH_FOR_LONG_32_BITS = 1792, 768, 2560
_ON_VECTOR_UNIT = Routine(Pipe.V, Pipe.V)


def _room_to_count(op: OpLike, rows: int, cols: int) -> Room:
    if op.element("dst").bits == 16:
        size = _SCRATCH_FOR_16_BITS
    else:
        size = _SCRATCH_FOR_32_BITS if cols < lanes_of(op, "dst") else _SCRATCH_FOR_LONG_32_BITS
    return Room(1, size // op.element("dst").bytes, is_packed=True)


def _counters(op: OpLike) -> TileType:
    size = _room_to_count(op, *most_valid(op.tile("dst"))).cols * op.element("dst").bytes
    return scratch_tile(1, size // F32.bytes, F32)


_COUNTERS = Scratch(_counters, ScratchUse.OPTIONAL, room=_room_to_count, sized_by="dst")


def _counting_on_a3(op: OpLike) -> Routine:
    """The routine that takes scratch has no unsigned types, so for those we do not call it."""
    return _ON_VECTOR_UNIT if op.has("tmp") and not op.element("dst").is_unsigned else PLAIN


_GENERATOR.family(**ins_tmp_outs(s=INTEGER)).op(
    "tci",
    "Fills a row with consecutive integers that count up from `s`, or down if `descending`.",
    library=[compiles_only(equal(DST.rows, 1))],
    # With scratch it counts on the vector unit, and with none in a scalar loop.
    routine=by_isa(a2a3=_counting_on_a3, a5=lambda op: _ON_VECTOR_UNIT if op.has("tmp") else PLAIN),
    scratch=only_on_a2a3(lambda op: None if op.element("dst").is_unsigned else _COUNTERS),
    attributes={"descending": BOOL.defaults_to(False)},
    pipe=Pipe.S,
    traits=Trait.SHOWS_DEFAULTS,
    rules=[
        element_types("dst", "int16 int32"),
        is_element_of("s", "dst"),
        at_least(DST.cols, 2),
        on_a2a3(
            nd_vec("tmp"),
            element_types("tmp", "f32 int32"),
            fractal("tmp", OPERAND_FRACTAL),
            when(
                lambda op: op.element("dst").bits == 16,
                scratch_bytes(_SCRATCH_FOR_16_BITS),
                otherwise=[scratch_bytes(_SCRATCH_FOR_32_BITS)],
            ),
        ),
    ],
)
_GENERATOR.op(
    "ttri",
    "Writes ones on and below a diagonal (above, if `upperOrLower` is 1), and zeros elsewhere.",
    operands={"diagonal": INTEGER, "dst": TILE.write},
    attributes={"upperOrLower": INT32.defaults_to(0)},
    syntax="ins($diagonal {attrs} : !*) outs($dst : !*)",
    rules=[
        row_major_vec("dst"),
        attribute_in("upperOrLower", (0, 1)),
        elements_by_isa("dst", a2a3=WIDE_NUMBERS, a5=NUMBERS),
    ],
)
_GENERATOR.op(
    "trandom",
    "Fills a tile with pseudo-random bits, from a 64-bit key and a 128-bit counter.",
    operands={
        **dict.fromkeys(["key0", "key1", "counter0", "counter1", "counter2", "counter3"], I32),
        "dst": TILE.write,
    },
    attributes={"rounds": INT32.defaults_to(10)},
    syntax="ins($key0, $key1, $counter0, $counter1, $counter2, $counter3 {attrs} : !*) "
    "outs($dst : !*)",
    rules=[
        A5_ONLY,
        row_major("dst"),
        element_types("dst", "int32"),
        attribute_in("rounds", (7, 10)),
    ],
)

_ONE_ELEMENT = TILE_LEVEL.family("Single elements", pipe=Pipe.S)
_ONE_ELEMENT.op(
    "tgetval",
    "Reads the element at a linear offset, counted in elements.",
    facts=[ReadsInPart(), IgnoresExtents("src")],
    reaches={"src": Element("offset")},
    operands={"src": TILE.read, "offset": INDEX},
    results={"dst": SCALAR},
    syntax="ins($src, $offset : !*) outs : !dst {attrs}",
    rules=[in_vec("src"), is_element_of("dst", "src")],
)
_ONE_ELEMENT.op(
    "tsetval",
    "Writes `val` to the element at a linear offset, counted in elements.",
    facts=[IgnoresExtents("dst")],
    reaches={"dst": Element("offset")},
    fills_result=False,
    operands={"dst": TILE_LIKE.write, "offset": INDEX, "val": SCALAR},
    syntax="ins($offset, $val : !*) outs($dst : !*) {attrs}",
    rules=[when(lambda op: isinstance(op["dst"].type, TensorType), is_element_of("val", "dst"))],
)
