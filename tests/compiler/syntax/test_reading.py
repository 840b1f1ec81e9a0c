import pytest

from compiler.chip import Arch
from compiler.syntax.grammar import SyntaxFaultError
from compiler.syntax.pieces import Pieces
from compiler.syntax.terms import Vocabulary, read_term
from tests.support import kernel, printed, round_trip


def cut(text):
    return [piece.text[piece.lead :] for piece in Pieces(text).items[:-1]]


@pytest.mark.parametrize(
    "statements",
    [
        ["%a = arith.constant 1 : index", "%b:2, %c =\n  test.op %a\n  : index"],
        ["scf.if %c {", "scf.yield", "} else {", "scf.yield", "} {pto.note}"],
        ["func.func @f() attributes {\n pto.kernel\n} {", "return", "}"],
        ['"scf.for"(%a) ({', "^bb0(%i: index):", '"scf.yield"() : () -> ()', "}) : (index) -> ()"],
        ["cf.br ^next(%a : i32)", "^next(%b: i32):", "return"],
        ["pto.tload ins(%a : T", "pto.tabs ins(%a,", "%b = arith.addi %a, %a : i32"],
        ["!t = i32", '#l = loc("a.py":1:2)', "module {}"],
    ],
)
def test_text_is_cut_where_statements_start(statements):
    assert cut("\n".join(statements)) == statements


def test_only_five_dashes_divide_programs():
    assert cut("module {}\n// ----------\n// -----\nmodule {}") == [
        "module {}",
        "// -----",
        "module {}",
    ]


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
    assert read_term(written, Vocabulary(Arch.A5, {})).text == canonical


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
        read_term(written, Vocabulary(Arch.A3, {}))
    assert written[slice(*raised.value.diagnostic.span)] == underlined
    assert message in raised.value.diagnostic.message


# As mlir-opt 19 prints it.
STANDARD = """\
module attributes {pto.target_arch = "a3"} {
  func.func private @declared(i32 {pto.note}) -> (i32, i1)
  func.func @f(%arg0: i32, %arg1: memref<8xf32>) -> i32 {
    %c0 = arith.constant 0 : index
    %c0_0 = arith.constant 0 : index
    %c-2_i32 = arith.constant -2 : i32
    %true = arith.constant true
    %cst = arith.constant 1.500000e+00 : f32
    %0:2 = call @declared(%arg0) : (i32) -> (i32, i1)
    %1 = arith.addi %0#0, %c-2_i32 overflow<nsw> : i32
    %2 = scf.for %arg2 = %arg0 to %1 step %1 iter_args(%arg3 = %cst) -> (f32)  : i32 {
      %5 = arith.mulf %arg3, %cst fastmath<fast> : f32
      scf.yield %5 : f32
    }
    scf.if %0#1 {
      memref.store %2, %arg1[%c0] : memref<8xf32>
    }
    %3 = scf.while (%arg2 = %1) : (i32) -> i32 {
      %5 = arith.cmpi slt, %arg2, %arg0 : i32
      scf.condition(%5) %arg2 : i32
    } do {
    ^bb0(%arg2: i32):
      scf.yield %arg2 : i32
    }
    %subview = memref.subview %arg1[%c0_0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: ?>>
    cf.cond_br %true, ^bb1(%3 : i32), ^bb1(%1 : i32)
  ^bb1(%4: i32):  // 2 preds: ^bb0, ^bb0
    return %4 : i32
  }
}
"""


def test_mlirs_own_ops_print_as_mlir_prints_them():
    assert round_trip(STANDARD) == STANDARD


def test_switches_and_foreign_generic_ops_survive():
    body = """
    %r = scf.index_switch %i -> index
    case 2 { scf.yield %i : index }
    default { scf.yield %i : index }
    cf.switch %n : i32, [default: ^end, 7: ^end]
    ^end:
    """
    assert "7: ^bb1" in round_trip(kernel(body, "%i: index, %n: i32"))
    assert '"other.op"(%arg0) {x = 1 : i64} : (i32) -> ()' in printed(
        kernel('"other.op"(%n) {x = 1} : (i32) -> ()', "%n: i32")
    )
