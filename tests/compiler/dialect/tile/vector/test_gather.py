"""Gathers and scatters within the vector memory."""

from tests.compiler.dialect.tile.examples import Example, accepts, refuses


def masked(name: str, axis: str = ', "row"') -> str:
    return f"{name} ins(%src, {{maskPattern = #pto.mask_pattern<P0101>}} : *{axis}) outs(%dst : *)"


GATHER = Example(
    "tgather ins(%src, %idx, %tmp : *) outs(%dst : *)",
    src="vec 8x32xf32",
    idx="vec 8x16xi32",
    dst="vec 8x16xf32",
)
COMPARE = GATHER.but(
    statement="tgather ins(%src, %k, %tmp : *) outs(%dst, %count : *)",
    k="f32",
    tmp="vec 8x32xui8",
    dst="vec 8x16xi32",
    count="vec 1x8xi32",
)
BLOCKS = GATHER.but(statement="tgatherb ins(%src, %idx : *) outs(%dst : *)")
SCATTER = GATHER.but(
    statement="tscatter ins(%src, %idx : *) outs(%dst : *)", src="vec 8x16xf32", dst="vec 8x32xf32"
)

ACCEPTED = [
    GATHER,
    GATHER.but(arch="a3", tmp="vec 8x16xi32"),
    GATHER.but(statement=masked("tgather")),
    COMPARE,
    BLOCKS,
    SCATTER,
    SCATTER.but(statement=masked("tscatter")),
]
REFUSED = [
    (GATHER.but(arch="a3"), "needs `tmp`"),
    (GATHER.but(idx="vec 8x16xi32 valid=8x8"), "valid-shape"),
    (GATHER.but(statement=masked("tgather", "")), "missing-attribute"),
    (GATHER.but(statement=masked("tgather"), dst="vec 8x8xf32"), "16 (dst.v_col * the mask's"),
    (COMPARE.but(k="f16"), "element-type"),
    (COMPARE.but(attrs="cmpMode = #pto<cmp lt>"), "attribute-value"),
    (BLOCKS.but(dst="vec 8x16xi64"), "element-type"),
    (SCATTER.but(idx="vec 8x16xi16"), "with src of f32"),
    (SCATTER.but(statement=masked("tscatter", ', "col"')), "valid-shape"),
]


test_accepted_and_reads_back = accepts(ACCEPTED)
test_refused = refuses(REFUSED)
