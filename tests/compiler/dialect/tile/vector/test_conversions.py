"""Casts, and quantisation to 8-bit integers."""

from tests.compiler.dialect.tile.examples import Example, accepts, refuses

CAST = Example("tcvt ins(%src, %tmp : *) outs(%dst : *)", src="vec 8x80xf32", dst="vec 8x80xi16")
SATURATING = "tcvt ins(%src, %tmp {satmode = #pto<saturation_mode ON>} : *) outs(%dst : *)"
FP4 = CAST.but(src="vec 8x64xbf16", dst="vec 8x32x!pto.f4E2M1x2")
QUANT = Example(
    "tquant ins(%src, %fp, %offset : *) outs(%dst, %tmp : *)",
    "a3",
    "quant_type = #pto<quant_type INT8_SYM>",
    src="vec 8x32xf32",
    fp="vec 8x1xf32 DN",
    dst="vec 8x32xi8",
)
ASYMMETRIC = QUANT.but(attrs="quant_type = #pto<quant_type INT8_ASYM>", offset="vec 8x1xf32 DN")
DEQUANT = Example(
    "tdequant ins(%src, %scale, %scale : *) outs(%dst : *)",
    src="vec 8x32xi8",
    scale="vec 8x1xf32 DN",
    dst="vec 8x32xf32",
)

ACCEPTED = [
    CAST,
    CAST.but(arch="a3", tmp="vec 8x72xf32"),
    CAST.but(arch="a3", statement=SATURATING, tmp="vec 1x8xf32"),
    FP4,
    QUANT.but(tmp="vec 8x32xf32"),
    ASYMMETRIC,
    DEQUANT,
]
REFUSED = [
    (CAST.but(dst="vec 8x96xi16 valid=8x80"), "tile-shape"),
    (CAST.but(dst="vec 8x80xi16 valid=8x64"), "valid-shape"),
    (CAST.but(arch="a3", tmp="vec 8x64xf32"), "needs at least 2304"),
    (CAST.but(arch="a3", src="vec 8x32xf16", dst="vec 8x32xi8", tmp="vec 1x32xi32"), "least 192"),
    (FP4.but(arch="a3"), "element-type"),
    (FP4.but(src="vec 8x64xf32"), "with src of f32, `pto.tcvt` takes fp8 or hif8"),
    (FP4.but(dst="vec 8x64x!pto.f4E2M1x2"), "holds 8x128 values"),
    (QUANT.but(offset="vec 8x1xf32 DN"), "operand-count"),
    (QUANT.but(fp="vec 1x8xf32"), "tile-layout"),
    (QUANT.but(tmp="vec 8x64xf32"), "tile-shape"),
    (QUANT.but(attrs="quant_type = #pto<quant_type MXFP8>"), "attribute-value"),
    (ASYMMETRIC.but(offset=""), "operand-count"),
    (DEQUANT.but(src="vec 8x32xi32"), "element-type"),
]


test_accepted_and_reads_back = accepts(ACCEPTED)
test_refused = refuses(REFUSED)


def test_a_cast_prints_its_modes_even_when_they_are_the_defaults() -> None:
    modes = "{rmode = #pto<round_mode CAST_RINT>, satmode = #pto<saturation_mode OFF>}"
    assert f"ins(%arg0 {modes} : " in CAST.printed()
