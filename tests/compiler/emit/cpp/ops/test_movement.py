import pytest

from compiler.diagnostics import CompileError
from tests.compiler.emit.cpp.harness import TILE, WINDOW, statements, tile

NZ = "blayout=col_major, slayout=row_major"
TYPES = {
    "a": TILE,
    "d": TILE,
    "w": WINDOW,
    "i": "index",
    "ix": tile("8x64xi32"),
    "even": tile("8x32xf32"),
    "wide": tile("8x128xf32, pad=1"),
    "exponents": tile("32x32xui8"),
    "spare": tile("1x128xui8"),
    "packed": tile("32x32xui8, slayout=row_major, fractal=32"),
    "acc": tile(f"16x16xf32, {NZ}, fractal=1024", "acc"),
    "mat": tile(f"16x16xf16, {NZ}", "mat"),
}
EVEN = "{maskPattern = #pto.mask_pattern<P0101>}"


@pytest.mark.parametrize(
    ("op", "call"),
    [
        ("tmov ins(%a : {a}) outs(%d : {d})", "TMOV(d, a);"),
        (
            "tmov ins(%acc : {acc}) outs(%mat : {mat}) {reluPreMode = #pto<relu_pre_mode normal_relu>}",
            "TMOV<Tile, Tile, ReluPreMode::NormalRelu>(mat, acc);",
        ),
        ("tstore ins(%a : {a}) outs(%w : {w})", "TSTORE(w, a);"),
        (
            "tfillpad ins(%a : {a}) outs(%wide : {wide})",
            "TFILLPAD<pto::TFillPadMode::Expand>(wide, a);",
        ),
        (
            "tfillpad ins(%wide : {wide}) outs(%wide : {wide})",
            "TFILLPAD<pto::TFillPadMode::InPlace>(wide, wide);",
        ),
        ("tgather ins(%a, %ix : {a}, {ix}) outs(%d : {d})", "TGATHER(d, a, ix);"),
        (
            f'tgather ins(%a, {EVEN} : {{a}}, "row") outs(%even : {{even}})',
            "TGATHER<Tile, Tile, MaskPattern::P0101>(even, a);",
        ),
        (
            f'tscatter ins(%even, {EVEN} : {{even}}, "row") outs(%d : {{d}})',
            "TSCATTER<MaskPattern::P0101>(d, even);",
        ),
        (
            "tmov ins(%exponents : {exponents}, %spare : {spare}) outs(%packed : {packed})",
            "TMOV(packed, exponents, spare);",
        ),
        (
            "mscatter ins(%a, %ix : {a}, {ix}) outs(%w : {w})"
            " {coalesce = #pto<coalesce elem>, scatterAtomicOp = #pto<scatter_atomic_op add>}",
            "MSCATTER<pto::Coalesce::Elem, pto::ScatterAtomicOp::Add, pto::ScatterOOB::Undefined>"
            "(w, a, ix);",
        ),
        (
            "mscatter ins(%a, %ix : {a}, {ix}) outs(%w : {w})",
            "MSCATTER<pto::Coalesce::Elem>(w, a, ix);",
        ),
    ],
)
def test_call(op, call):
    assert statements(f"pto.{op}", **TYPES) == [call]


def test_padding_that_the_library_cannot_take_is_refused():
    with pytest.raises(CompileError, match="with explicit padding"):
        statements("pto.tload ins(%w : {w}) outs(%d : {d}) left_padding_num = %i : index", **TYPES)


def test_a_quantisation_scalar_is_passed_as_the_library_takes_it():
    acc = "!pto.tile_buf<acc, 32x32xi32, blayout=col_major, slayout=row_major, fractal=1024>"
    (call,) = statements(
        "pto.tstore ins(%c : {c}, %q : i64) outs(%o : {o})",
        c=acc,
        q="i64",
        o="!pto.partition_tensor_view<32x32xf16>",
    )[-1:]
    assert call.endswith(", c, (uint64_t)q);")


def test_a_quantising_window_selects_its_overload_by_casts():
    text = "pto.textract ins(%acc, %i, %i, %s : {acc}, index, index, i64) outs(%mat : {mat})"
    assert statements(text, **TYPES, s="i64") == [
        "TEXTRACT(mat, acc, (uint64_t)s, (uint16_t)i, (uint16_t)i);"
    ]


def test_a_window_into_vec_keeps_its_relu():
    text = (
        "pto.textract ins(%acc, %i, %i : {acc}, index, index) outs(%v : {v})"
        " {reluPreMode = #pto<relu_pre_mode normal_relu>}"
    )
    (call,) = statements(text, **TYPES, v=tile("16x16xf32"))
    assert "SingleModeVec0, ReluPreMode::NormalRelu>" in call
