"""Padding, transposing and joining."""

from compiler.targets.a3 import A3
from tests.compiler.dialect.tile.examples import Example, accepts, refuses

PAD = Example("tfillpad ins(%src : *) outs(%dst : *)", src="vec 8x8xf32", dst="vec 8x16xf32 pad=1")
MAT_PAD = PAD.but(src="mat 16x16xf16 NZ pad=1", dst="mat 16x16xf16 NZ pad=1")
TRANSPOSE = Example(
    "ttrans ins(%src, %tmp : *) outs(%dst : *)", src="vec 16x8xf32", dst="vec 8x16xf32"
)
CONCAT = Example(
    "tconcat ins(%a, %b : *) outs(%dst : *)", a="vec 8x8xf32", b="vec 8x16xf32", dst="vec 8x24xf32"
)
INDEXED = CONCAT.but(statement="tconcatidx ins(%a, %b, %i, %i : *) outs(%dst : *)", i="vec 8x8xi32")

ACCEPTED = [
    PAD,
    MAT_PAD.but(attrs="padValue = #pto.pad_value<zero>"),
    TRANSPOSE,
    TRANSPOSE.but(tmp="vec 1x8xf32"),
    CONCAT,
    INDEXED,
]
REFUSED = [
    (PAD.but(dst="vec 8x16xf32"), "pad=0"),
    (PAD.but(src="vec 16x8xf32"), "tile-shape"),
    (PAD.but(attrs='mode = "expand"'), "attribute-value"),
    (MAT_PAD.but(src="mat 16x16xf16 NZ"), "operand-type"),
    (MAT_PAD.but(attrs="padValue = #pto.pad_value<max>"), "is padded with zero"),
    (TRANSPOSE.but(arch="a3", tmp="vec 1x8xf32"), "needs at least 512"),
    (TRANSPOSE.but(src="vec 16x8xf16", dst="vec 8x16xf16"), "lines of 16 bytes"),
    (CONCAT.but(dst="vec 8x16xf32"), "src0.v_col + src1.v_col is 24"),
    (CONCAT.but(a="vec 4x8xf32"), "valid-shape"),
    (INDEXED.but(i="vec 8x8xui32"), "element-type"),
]


test_accepted_and_reads_back = accepts(ACCEPTED)
test_refused = refuses(REFUSED)


def test_only_the_block_transposition_works_in_tmp() -> None:
    assert TRANSPOSE.but(tmp="vec 16x8xf32").written(A3) == {"tmp", "dst"}
    assert TRANSPOSE.but(tmp="vec 16x8xf32", dst="vec 8x24xf32").written(A3) == {"dst"}
