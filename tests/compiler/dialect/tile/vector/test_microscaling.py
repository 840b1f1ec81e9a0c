"""Quantisation to the MX formats."""

from tests.compiler.dialect.tile.examples import Example, accepts, refuses

FP8, FP4 = (f"quant_type = #pto<quant_type {name}>" for name in ("MXFP8", "MXFP4_E2M1"))
AXIS0 = "grpAxis = #pto<mx_group_axis axis0>"
ROWS = Example(
    "tquant.mx ins(%src : *) outs(%dst, %exp, %max, %scaling, %zz : *)",
    attrs=FP8,
    src="vec 32x64xf32",
    dst="vec 32x64xui8",
    exp="vec 32x32xui8 valid=32x2",
    max="vec 1x64xf32",
    scaling="vec 1x64xf32",
)
FLAT = ROWS.but(exp="vec 1x64xui8", scaling="vec 1x128xf32 valid=1x64")
COLUMNS = ROWS.but(
    attrs=f"{FP4}, {AXIS0}",
    src="vec 64x64xbf16",
    dst="vec 64x32x!pto.f4E2M1x2",
    exp="vec 2x64xui8",
    max="vec 2x64xbf16",
    scaling="vec 2x64xbf16",
)
INTERLEAVED = COLUMNS.but(attrs=f"{COLUMNS.attrs}, interleave = true", exp="vec 1x128xui8")

ACCEPTED = [
    ROWS,
    FLAT,
    FLAT.but(zz="vec 1x64xui8", attrs=f"{FP8}, storeMode = #pto<vec_store_mode nz>"),
    COLUMNS,
    INTERLEAVED,
]
REFUSED = [
    (ROWS.but(arch="a3"), "wrong-arch"),
    (ROWS.but(attrs=FP4), "element-type"),
    (ROWS.but(attrs=f"{FP8}, interleave = true"), "attribute-value"),
    (ROWS.but(src="vec 32x64xf32 valid=?x64"), "static valid shape"),
    (ROWS.but(max="vec 1x32xf32"), "needs 64 (src.v_row * src.v_col / 32)"),
    (ROWS.but(max="vec 32x8xf32 valid=32x2"), "needs 8 (max.cols)"),
    (ROWS.but(src="vec 32x64xf16", max="vec 1x64xf16", scaling="vec 1x64xf16"), "16-bit source"),
    (FLAT.but(scaling="vec 1x64xf32"), "needs at least 512"),
    (FLAT.but(zz="vec 1x64xui8"), "missing-attribute"),
    (COLUMNS.but(exp="vec 2x96xui8 valid=2x64"), "tile-shape"),
    (INTERLEAVED.but(exp="vec 2x64xui8"), "valid-shape"),
]


test_accepted_and_reads_back = accepts(ACCEPTED)
test_refused = refuses(REFUSED)
