import pytest

from tests.compiler.emit.cpp.harness import TILE, statements, tile
from tests.support import codes, compiled, statement

TYPES = {
    "a": TILE,
    "d": TILE,
    "s": "f32",
    "n": "i32",
    "ints": tile("1x64xi32"),
    "words": tile("4x64xui32"),
    "halves": tile("32x64xui16"),
    "bytes": tile("32x1xui8, blayout=col_major"),
    "counts": tile("32x256xui32"),
}


@pytest.mark.parametrize(
    ("op", "call"),
    [
        ("texp ins(%a : {a}) outs(%d : {d})", "TEXP(d, a);"),
        (
            "texp ins(%a : {a}) outs(%d : {d}) {precisionType = #pto<exp_precision high_precision>}",
            "TEXP<pto::ExpAlgorithm::HIGH_PRECISION>(d, a);",
        ),
        ("tdivs ins(%a, %s : {a}, {s}) outs(%d : {d})", "TDIVS(d, a, s);"),
        ("tdivs ins(%s, %a : {s}, {a}) outs(%d : {d})", "TDIVS(d, s, a);"),
        (
            "tci ins(%n : i32) outs(%ints : {ints}) {descending = true}",
            "TCI<Tile, int32_t, 1>(ints, n);",
        ),
        (
            "thistogram ins(%halves, %bytes : {halves}, {bytes}) outs(%counts : {counts})"
            " {isMSB = false}",
            "THISTOGRAM<HistByte::BYTE_0>(counts, halves, bytes);",
        ),
        (
            "trandom ins(%n, %n, %n, %n, %n, %n : i32, i32, i32, i32, i32, i32) outs(%words : {words})",
            "PTOAS__TRANDOM<10>(words, n, n, n, n, n, n);",
        ),
    ],
)
def test_call(op, call):
    assert statements(f"pto.{op}", **TYPES) == [call]


def test_microscaling_names_its_axis_and_algorithm():
    source = """
        pto.tquant.mx ins(%a : {a}) outs(%d, %e, %peak, %factor : {d}, {e}, {peak}, {factor})
          {quant_type = #pto<quant_type MXFP8>, quantScaleAlg = #pto<quant_scale_alg nv>}
    """
    per_group = tile("1x32xf32")
    types = {"a": tile("16x64xf32"), "d": tile("16x64xui8"), "e": tile("1x32xui8")}
    assert statements(source, **types, peak=per_group, factor=tile("1x64xf32, valid=1x32")) == [
        "TQUANT<1, pto::MxQuantAlg::NvMxFp8E4M3>(d, a, &e, &peak, &factor);"
    ]


def test_two_instructions_for_one_op_are_ordered_on_a3():
    source = statement(
        "pto.taddc ins(%a, %a, %c : {a}, {a}, {c}) outs(%d : {d})", a=TILE, c=TILE, d=TILE
    )
    assert "TADD(d, a, a);\n  pipe_barrier(PIPE_V);\n  TADD(d, d, c);" in compiled(source, "a3")
    assert "TADD(d, a, a);\n  TADD(d, d, c);" in compiled(source, "a5")
    assert codes(source.replace("outs(%d", "outs(%c"), "a5", "pipeline") == ["unsupported"]
