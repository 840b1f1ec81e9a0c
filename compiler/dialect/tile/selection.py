"""Comparisons, which give a mask of one bit for each element, and selection by such a mask."""

from compiler.dialect.enums import CMP
from compiler.dialect.kinds import TILE
from compiler.dialect.properties import enum
from compiler.dialect.rules import element_types, on_a3, on_a5, require, same_element
from compiler.dialect.spec import Trait
from compiler.dialect.tile.rules import (
    VALID_ROWS,
    elements_by_arch,
    in_vec,
    ordinary,
    row_major,
    row_major_vec,
    same_shape,
    same_valid_shape,
    scratch_bytes,
)
from compiler.dialect.tile.vector_unit import (
    NUMBERS,
    NUMBERS_BUT_BF16,
    SCALAR,
    TILE_LIKE,
    TMP,
    TMP_IDLE_ON_A5,
    VECTOR_OP,
    WIDE_NUMBERS,
    ins_tmp_outs,
)
from compiler.dialect.types import element_of

_SELECTION = VECTOR_OP.family("Compare and select")

_SELECTION.op(
    "tcmp",
    "Compares two tiles, and sets one bit of `dst` for each pair of elements.",
    operands={"src0": TILE.read, "src1": TILE.read, "dst": TILE.write},
    attributes={"cmpMode": enum(CMP).optional},
    syntax="ins($src0, $src1 {attrs} : !*) outs($dst : !*)",
    rules=[
        ordinary("src0 src1 dst"),
        same_element("src0 src1"),
        *elements_by_arch("src0", a3="f16 f32 int32", a5=NUMBERS),
        element_types("dst", "int8"),
        on_a3(in_vec("src0 src1 dst"), same_valid_shape("src0 src1"), VALID_ROWS.same("src0 dst")),
        on_a5(same_shape("src0 src1 dst")),
    ],
)
_SELECTION.op(
    "tcmps",
    "Compares each element with a scalar, and sets one bit of `dst` for each.",
    operands={"src": TILE.read, "scalar": SCALAR, "dst": TILE.write},
    attributes={"cmpMode": enum(CMP).defaults_to("eq")},
    syntax="ins($src, $scalar {attrs} : !*) outs($dst : !*)",
    rules=[
        ordinary("src dst"),
        in_vec("src dst"),
        *elements_by_arch("src", a3=WIDE_NUMBERS, a5=NUMBERS_BUT_BF16),
        VALID_ROWS.same("src dst"),
    ],
)
_SELECTION.family(**ins_tmp_outs(mask=TILE_LIKE.read, src0=TILE.read, src1=TILE.read)).op(
    "tsel",
    "Takes the element of `src0` where its bit in `mask` is set, and of `src1` elsewhere.",
    rules=[
        ordinary("src0 src1 tmp dst"),
        row_major_vec("tmp"),
        same_element("src0 src1 dst"),
        row_major("src0 src1 dst"),
        *elements_by_arch("dst", a3=f"bf16 {WIDE_NUMBERS}", a5=NUMBERS),
        on_a3(
            require(
                "tmp",
                "scratch-operand",
                "4-byte elements",
                lambda tile: element_of(tile).bytes == 4,
                lambda tile: f"a tile of {tile.element}",
            ),
            # The mask bits of one 256-byte vector step.
            scratch_bytes(lambda op: 32 // op.element("dst").bytes),
        ),
    ],
)
_SELECTION.op(
    "tsels",
    "Takes the element of `src` where its bit in `mask` is set, and `scalar` elsewhere.",
    operands={"mask": TILE.read, "src": TILE.read, "tmp": TMP, "scalar": SCALAR, "dst": TILE.write},
    syntax=[
        "ins($mask, $src, $scalar : !*) outs($dst : !*) {attrs}",
        "ins($mask, $src, $tmp, $scalar : !*) outs($dst : !*) {attrs}",
    ],
    traits=Trait.LOOSE_SEGMENTS,
    rules=[
        ordinary("mask src tmp dst"),
        same_element("src dst"),
        same_valid_shape("src dst"),
        row_major("src dst"),
        *elements_by_arch("dst", a3=WIDE_NUMBERS, a5=NUMBERS_BUT_BF16),
        on_a3(
            same_element("src tmp"),
            row_major("tmp"),
            scratch_bytes(lambda op: op.tile("src").cols * op.element("src").bytes),
        ),
        on_a5(row_major("mask")),
    ],
    facts=[TMP_IDLE_ON_A5],
)
