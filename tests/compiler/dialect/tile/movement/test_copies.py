"""Copies between tiles."""

import pytest

from compiler.chip import Pipe
from tests.compiler.dialect.tile.examples import Example, accepts, refuses

ACC = "acc 32x32xf32 NZ fractal=1024"
SPLIT = "accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_m>"
AXIS0 = "grpAxis = #pto<mx_group_axis axis0>"
MOV = Example("tmov ins(%src : *) outs(%dst : *)", src="mat 32x32xf16 NZ", dst="right 32x32xf16 ZN")
QUANTISE = Example(
    "tmov ins(%src : *, %fp : *) outs(%dst : *)",
    src=ACC,
    fp="scaling 1x32xui64",
    dst="vec 32x32xi8",
)
PACK = QUANTISE.but(src="vec 32x32xui8", fp="vec 1x128xui8", dst="vec 32x32xui8 ZZ fractal=32")
EXTRACT = Example(
    "textract ins(%src, %row, %col, %q : *) outs(%dst : *)",
    src="mat 64x64xf16 NZ",
    row="32 : index",
    col="index",
    dst="right 32x32xf16 ZN",
)
INSERT = Example(
    "tinsert ins(%src, %row, %col : *) outs(%dst : *)",
    src=ACC,
    row="index",
    col="32 : index",
    dst="mat 64x64xf16 NZ",
)
SCALED_INSERT = INSERT.but(
    statement="tinsert ins(%src, %row, %col : * pre_quant %q : *) outs(%dst : *)", q="i64"
)

ACCEPTED = [
    MOV,
    MOV.but(src="vec 16x32xf16", dst="mat 32x32xf16 NZ"),
    MOV.but(src=ACC, dst="vec 16x32xf32", attrs=SPLIT),
    QUANTISE,
    QUANTISE.but(fp="i64"),
    PACK,
    PACK.but(attrs=AXIS0, fp="vec 1x32xui8"),
    EXTRACT,
    EXTRACT.but(arch="a3", src=ACC, row="0 : index", q="i64", dst="mat 32x32xi8 NZ"),
    EXTRACT.but(
        statement="textract ins(%src, %row, %col : * fp %fp : *) outs(%dst : *)",
        src=ACC,
        row="index",
        fp="scaling 1x32xui64",
        dst="vec 32x32xi8",
    ),
    INSERT,
    INSERT.but(src="vec 32x64xf16 valid=32x32"),
    SCALED_INSERT,
]
REFUSED = [
    (MOV.but(dst="right 16x32xf16 ZN"), "tile-shape"),
    (MOV.but(dst="vec 32x32xf16"), "from mat `pto.tmov` reaches left, right, bias or scaling"),
    (MOV.but(arch="a3", src="vec 32x32xf16", dst="mat 32x32xf16"), "memory-space"),
    (MOV.but(attrs=SPLIT), "unless it goes from acc to vec"),
    (MOV.but(attrs=AXIS0), "attribute-value"),
    (QUANTISE.but(attrs=SPLIT), "attribute-value"),
    (QUANTISE.but(src="acc 32x32xf32"), "tile-layout"),
    (PACK.but(arch="a3"), "memory-space"),
    (PACK.but(fp="vec 1x96xui8"), "needs at least 128"),
    (PACK.but(statement="tmov ins(%src : *, %src : *) outs(%dst : *)"), "operand-value"),
    (PACK.but(src="vec 8x32xui8", dst="vec 16x32xui8 valid=8x32 ZZ fractal=32"), "at least 512"),
    (PACK.but(attrs=AXIS0, src="vec 1x1024xui8"), "at least 2"),
    (EXTRACT.but(row="48 : index"), "index_row + dst.rows is 80, but `pto.textract` needs at most"),
    (EXTRACT.but(row="-1 : index"), "operand-value"),
    (EXTRACT.but(dst="right 32x32xbf16 ZN"), "element-type"),
    (EXTRACT.but(src="mat 64x64xf16"), "tile-layout"),
    (EXTRACT.but(q="i64"), "only to a tile in acc"),
    (INSERT.but(col="33 : index"), "operand-value"),
    (INSERT.but(attrs="tinsertMode = #pto.tinsert_mode<split2>"), "attribute-value"),
    (INSERT.but(src="vec 32x32xf16", dst="vec 64x64xf16 NZ"), "tile-layout"),
    (INSERT.but(arch="a3", dst="mat 64x64xf16 NZ fractal=1024"), "fractal=512"),
    (SCALED_INSERT.but(arch="a3"), "element-type"),
]


test_accepted_and_reads_back = accepts(ACCEPTED)
test_refused = refuses(REFUSED)


def test_packing_exponents_writes_its_source_and_scratch() -> None:
    assert QUANTISE.written() == {"dst"}
    assert PACK.written() == {"src", "fp", "dst"}
    assert PACK.but(attrs=AXIS0).written() == {"dst"}


@pytest.mark.parametrize(
    ("example", "pipe"),
    [
        (MOV, Pipe.MTE1),
        (MOV.but(dst="scaling 32x32xf16"), Pipe.FIX),
        (QUANTISE, Pipe.FIX),
        (PACK, Pipe.V),
        (EXTRACT, Pipe.MTE1),
        (INSERT.but(src="vec 32x32xf16"), Pipe.MTE3),
    ],
    ids=str,
)
def test_the_pipe_follows_from_the_route(example: Example, pipe: Pipe) -> None:
    assert example.parsed().pipe(example.chip) is pipe
