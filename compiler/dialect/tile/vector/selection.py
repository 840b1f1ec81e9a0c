"""Comparisons, which give a mask of one bit for each element, and selection by such a mask."""

from collections.abc import Callable

from compiler.chip import REGISTER_BYTES, Pipe
from compiler.dialect.enums import CMP
from compiler.dialect.fields import OpLike
from compiler.dialect.kinds import TILE, TILE_LIKE
from compiler.dialect.properties import enum
from compiler.dialect.routines import (
    PLAIN,
    IgnoresExtents,
    Routine,
    Scratch,
    by_isa,
    compiles_only,
    flags,
    works_only,
)
from compiler.dialect.rules import (
    Elements,
    attribute_in,
    changed_in,
    element_types,
    full_precision,
    on_a2a3,
    on_a5,
    require,
    same_element,
    unless,
    when,
)
from compiler.dialect.site import Site
from compiler.dialect.spec import Trait
from compiler.dialect.tile.measures import DST, SRC, SRC0, Measure, equal, scratch_bytes
from compiler.dialect.tile.rules import (
    elements_by_isa,
    in_vec,
    row_major,
    row_major_vec,
    same_shape,
    same_valid_shape,
)
from compiler.dialect.tile.scratch import only_on_a2a3, placeholder, rows_of, scratch_tile
from compiler.dialect.tile.signatures import (
    NUMBERS,
    NUMBERS_BUT_BF16,
    SCALAR,
    SCRATCH,
    VECTOR_OP,
    WIDE_NUMBERS,
    ins_tmp_outs,
)
from compiler.dialect.tile.vector import costs
from compiler.dialect.tile.vector.library import covers, library_elements
from compiler.dialect.types import I32, element_of
from compiler.rounding import ceil_div

_MASK_BYTES = Measure("a bit for each lane", lambda op: REGISTER_BYTES // op.element("dst").bits)
# The library casts `tmp` to words, so any element type works there.
_SCRATCH_OF_WORDS = require(
    "tmp", "scratch-operand", "4-byte elements", lambda tile: element_of(tile).bytes == 4
)


def _compares_integers(op: Site) -> bool:
    return element_of(op.operands[0].type).is_integer


def _fills_mask(source: str) -> Callable[[OpLike], bool]:
    """A mask's valid part may be longer than one bit for each element."""

    def fills(op: OpLike) -> bool:
        cols = op.valid_shape(source)[1]
        return covers(cols and ceil_div(cols, 8), op.valid_shape("dst")[1])

    return fills


_ONLY_EQUALITY = works_only(
    on_a2a3(when(_compares_integers, attribute_in("cmpMode", ["eq", "ne"]))),
    otherwise="compares integers for equality, whatever the mode; convert them to f32 first",
)

_SELECTION = VECTOR_OP.family("Compare and select")

_SELECTION.op(
    "tcmp",
    "Compares two tiles, and sets one bit of `dst` for each pair of elements.",
    fills_result=_fills_mask("src0"),
    facts=[IgnoresExtents("src1")],
    library=[
        library_elements("src0", a2a3="f16 f32 sint32"),
        compiles_only(on_a5(row_major_vec("src0 src1 dst"))),
        _ONLY_EQUALITY,
    ],
    operands={"src0": TILE.read, "src1": TILE.read, "dst": TILE.write},
    attributes={"cmpMode": enum(CMP).optional},
    syntax="ins($src0, $src1 {attrs} : !*) outs($dst : !*)",
    rules=[
        full_precision("src0 src1 dst"),
        same_element("src0 src1"),
        elements_by_isa("src0", a2a3="f16 f32 int32", a5=NUMBERS),
        element_types("dst", "int8"),
        on_a2a3(
            in_vec("src0 src1 dst"), same_valid_shape("src0 src1"), equal(DST.v_row, SRC0.v_row)
        ),
        on_a5(same_shape("src0 src1 dst")),
    ],
    cost=(costs.COMPARE,),
)
_SELECTION.op(
    "tcmps",
    "Compares each element with a scalar, and sets one bit of `dst` for each.",
    fills_result=_fills_mask("src"),
    library=[
        library_elements("src", a2a3="f16 f32 int16 sint32"),
        compiles_only(
            row_major("dst"),
            on_a2a3(
                unless(
                    lambda op: op.element("src") in Elements("sint32"), element_types("dst", "ui8")
                )
            ),
        ),
        works_only(
            on_a2a3(element_types("src", "f16 f32 int32")), otherwise="compares their bits as f16"
        ),
        _ONLY_EQUALITY,
    ],
    operands={"src": TILE.read, "scalar": SCALAR, "dst": TILE.write},
    attributes={"cmpMode": enum(CMP).defaults_to("eq")},
    syntax="ins($src, $scalar {attrs} : !*) outs($dst : !*)",
    rules=[
        full_precision("src dst"),
        in_vec("src dst"),
        elements_by_isa("src", a2a3=WIDE_NUMBERS, a5=NUMBERS_BUT_BF16),
        equal(DST.v_row, SRC.v_row),
    ],
    cost=(costs.COMPARE,),
)
_SELECTION.family(**ins_tmp_outs(mask=TILE_LIKE.read, src0=TILE.read, src1=TILE.read)).op(
    "tsel",
    "Takes the element of `src0` where its bit in `mask` is set, and of `src1` elsewhere.",
    facts=[IgnoresExtents("mask src0 src1")],
    scratch=only_on_a2a3(Scratch(lambda _: scratch_tile(1, 16, I32)), placeholder("dst", I32)),
    rules=[
        full_precision("src0 src1 tmp dst"),
        row_major_vec("tmp"),
        same_element("src0 src1 dst"),
        row_major("src0 src1 dst"),
        elements_by_isa("dst", a2a3=f"bf16 {WIDE_NUMBERS}", a5=NUMBERS),
        on_a2a3(changed_in("0.58", new=[_SCRATCH_OF_WORDS]), scratch_bytes(_MASK_BYTES)),
    ],
    cost=(costs.SELECT,),
)
_SELECTION.op(
    "tsels",
    "Takes the element of `src` where its bit in `mask` is set, and `scalar` elsewhere.",
    # On A2/A3 the scalar unit first stores `scalar` in `tmp`, and waits for nothing.
    routine=by_isa(a2a3=Routine(first_pipe=Pipe.S, flags=flags("S>V")), a5=PLAIN),
    facts=[IgnoresExtents("mask src")],
    scratch=only_on_a2a3(rows_of("src", 1), placeholder("src")),
    operands={
        "mask": TILE.read,
        "src": TILE.read,
        "tmp": SCRATCH,
        "scalar": SCALAR,
        "dst": TILE.write,
    },
    syntax=[
        "ins($mask, $src, $scalar : !*) outs($dst : !*) {attrs}",
        "ins($mask, $src, $tmp, $scalar : !*) outs($dst : !*) {attrs}",
    ],
    traits=Trait.LOOSE_SEGMENTS,
    rules=[
        full_precision("mask src tmp dst"),
        same_element("src dst"),
        same_valid_shape("src dst"),
        row_major("src dst"),
        elements_by_isa("dst", a2a3=WIDE_NUMBERS, a5=NUMBERS_BUT_BF16),
        on_a2a3(
            same_element("src tmp"),
            row_major("tmp"),
            scratch_bytes(SRC.cols * SRC.element_bytes),
        ),
        on_a5(row_major("mask")),
    ],
    cost=(costs.SELECT,),
)
