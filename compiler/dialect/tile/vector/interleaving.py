"""Ops that weave the columns of two tiles together, and take them apart again."""

from compiler.dialect.kinds import TILE
from compiler.dialect.routines import REORDERS
from compiler.dialect.rules import A5_ONLY, element_types, given, same_element
from compiler.dialect.tile.measures import SRC0, Extents, equal, multiple_of
from compiler.dialect.tile.rules import distinct, row_major_vec, same_valid_shape
from compiler.dialect.tile.signatures import NUMBERS, VECTOR_OP
from compiler.versions import added_in

_TILES = "src0 src1 dst0 dst1"
_RESULTS = {"dst0": TILE.write, "dst1": TILE.write}

INTERLEAVING = VECTOR_OP.family(
    "Interleaving",
    lifetime=added_in("0.70"),
    in_place=REORDERS,
    rules=[
        A5_ONLY,
        row_major_vec(_TILES),
        same_element(_TILES),
        element_types("src0", NUMBERS),
        multiple_of(SRC0.v_col, 2),
        given("src1", same_valid_shape(_TILES)),
        distinct("dst0 dst1"),
    ],
)
INTERLEAVING.op(
    "tinterleave",
    "Takes elements from a row of `src0` and of `src1` in turn. The first half of the woven row "
    "goes to `dst0`, and the second to `dst1`.",
    operands={"src0": TILE.read, "src1": TILE.read, **_RESULTS},
    syntax="ins($src0, $src1 : !*) outs($dst0, $dst1 : !*) {attrs}",
)
INTERLEAVING.op(
    "tdeinterleave",
    "Of a row of `src0`, followed by that of `src1` if there is one, puts the even elements in "
    "`dst0` and the odd ones in `dst1`.",
    operands={"src0": TILE.read, "src1": TILE.read.optional, **_RESULTS},
    syntax="ins($src0[?, $src1?] : !*) outs($dst0, $dst1 : !*) {attrs}",
    rules=[
        given(
            "src1",
            otherwise=[
                rule
                for half in map(Extents, _RESULTS)
                for rule in (equal(half.v_row, SRC0.v_row), equal(half.v_col, SRC0.v_col // 2))
            ],
        )
    ],
)
