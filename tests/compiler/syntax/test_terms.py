import pytest

from compiler.syntax.grammar import SyntaxFaultError
from compiler.syntax.terms import Vocabulary, read_term
from compiler.targets.a3 import A3
from compiler.targets.a5 import A5

LONG = "!pto.tile_buf<loc=left, dtype=f16, rows=16, cols=32, v_row=-1, v_col=32, blayout=row_major, slayout=row_major, fractal=512, pad=1>"


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        (
            LONG,
            "!pto.tile_buf<left, 16x32xf16, valid=?x32, blayout=col_major, slayout=row_major, pad=1>",
        ),
        ("!pto.tile_buf<vec, 8 x 8 x f32, valid=0x8>", "!pto.tile_buf<vec, 8x8xf32, valid=0x8>"),
        (
            "!pto.multi_tile_buf<vec, 8x8xi8, count=2>",
            "!pto.multi_tile_buf<!pto.tile_buf<vec, 8x8xi8>, count=2>",
        ),
        ("!pto.ptr<f32, vec>", "!pto.ptr<f32, ub>"),
        (
            "memref<4x?xf32,strided<[?,1],offset:?>,6>",
            "memref<4x?xf32, strided<[?, 1], offset: ?>, 6>",
        ),
        ("(i32) -> (i1)", "(i32) -> i1"),
        ("255 : i8", "-1 : i8"),
        ("0.000001 : f32", "9.99999997E-7 : f32"),
        ("0.1 : f16", "9.997550e-02 : f16"),
        ("0xFF800000 : f32", "0xFF800000 : f32"),
        ("dense<[1, 1]> : vector<2xi32>", "dense<1> : vector<2xi32>"),
        ('{b = [1, 2.5], a, "c-d" = "é\\n"}', '{a, b = [1, 2.500000e+00], "c-d" = "\\C3\\A9\\0A"}'),
        ("#pto<pipe<PIPE_V>>", "#pto.pipe<PIPE_V>"),
    ],
)
def test_types_and_attributes_get_mlirs_spelling(written, canonical):
    assert read_term(written, Vocabulary(A5, {})).text == canonical


@pytest.mark.parametrize(
    ("written", "underlined", "message"),
    [
        ("!pto.tile_buf<vecc, 8x8xf32>", "vecc", "did you mean `vec`"),
        (LONG.replace("v_col", "vcol"), "vcol", "did you mean `v_col`"),
        ("!pto.tile_buf<vec, 8x8xf32, fractal=64>", "64", "32, 512 or 1024"),
        ("256 : i8", "256", "-128 to 255"),
        ("!pto.ptr<f32", "2", "ends too early"),
    ],
)
def test_a_bad_type_is_underlined_at_the_fault(written, underlined, message):
    with pytest.raises(SyntaxFaultError) as raised:
        read_term(written, Vocabulary(A3, {}))
    assert written[slice(*raised.value.diagnostic.span)] == underlined
    assert message in raised.value.diagnostic.message
