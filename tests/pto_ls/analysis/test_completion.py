import pytest

from compiler.dialect.registry import all_ops
from pto_ls.analysis.completion import complete
from pto_ls.analysis.signature_help import signature_help
from pto_ls.analysis.text.op_syntax import snippet
from tests.support import at_cursor, kernel

TILE, VIEW, REG = (
    "!pto.tile_buf<vec, 8x8xf32>",
    "!pto.partition_tensor_view<8x8xf32>",
    "!pto.vreg<64xf32>",
)
ARGUMENTS = (
    f"%t: {TILE}, %v: {VIEW}, %r: {REG}, %m: !pto.mask<b32>, %p: !pto.ptr<f32, ub>, %n: index"
)


def typing(line):
    helper = "func.func private @helper(%size: index) -> index { return %size : index }\n"
    return at_cursor(
        helper
        + kernel(f"pto.barrier <PIPE_ALL>\n{line}$0\n%later = arith.constant 1 : index", ARGUMENTS)
    )


def labels(line):
    return [item.label for item in complete(*typing(line)).items]


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("pto.tad", "pto.tadd"),
        ("tload", "pto.tload"),
        ("%x = arith.addi", "arith.addi"),
        ("pto.tload ins(%", "%v"),
        ("pto.tadd ins(%t, ", "%t"),
        ("pto.tadd ins(%t, %t : ", f"{TILE}, {TILE}"),
        ("pto.tadd ins(%t, %t :", f"{TILE}, {TILE}"),
        (f"pto.tload ins(%v : {VIEW}) outs(%t : ", TILE),
        (f"pto.tload ins(%v : {VIEW}) ", "outs"),
        ("%x = pto.vadd %r, %r, %m : ", f"{REG}, {REG}, !pto.mask<b32> -> {REG}"),
        ("%x = pto.vlds %p[%n] : ", "!pto.ptr<f32, ub>"),
        ("%x = arith.muli %n, %n : ", "index"),
        ("%x = func.call @h", "@helper"),
        ("%x = func.call @helper(%n) : ", "(index) -> index"),
        ("%x = pto.alloc_tile : !pto.tile_buf<ve", "vec"),
        ("%x = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf32, bl", "blayout="),
        ("%x = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf32, blayout=c", "col_major"),
        ("%x = pto.vlds %p[%n] {di", "dist"),
        ('%x = pto.vlds %p[%n] {dist = "NO', '"NORM"'),
        ("pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <", "EVENT_ID0"),
        ("pto.barrier #pto.pipe<PIPE_F", "PIPE_FIX"),
        ("%x = arith.cmpi ", "eq"),
    ],
)
def test_the_best_suggestion(line, first):
    assert labels(line)[:1] == [first]


def test_values_are_those_in_scope_and_comments_get_nothing():
    assert set(labels("scf.if %")) == {"%t", "%v", "%r", "%m", "%p", "%n"}
    assert labels("// pto.t") == []


def test_an_op_is_inserted_with_its_syntax():
    ops = all_ops()
    assert (
        snippet(ops["pto.tadd"], True)
        == "pto.tadd ins(${1:%src0}, ${2:%src1} : ${3:types}) outs(${4:%dst} : ${5:types})"
    )
    assert (
        snippet(ops["arith.addi"], True)
        == "${1:%result} = arith.addi ${2:%lhs}, ${3:%rhs} : ${4:type}"
    )


@pytest.mark.parametrize(
    ("line", "parameter"),
    [
        ("pto.tadd ins(", "%src0"),
        ("pto.tadd ins(%t, %", "%src1"),
        ("%x = func.call @helper(", "%size: index"),
    ],
)
def test_signature_help_follows_the_cursor(line, parameter):
    found = signature_help(*typing(line))
    signature = found.signatures[found.form]
    assert signature.label[slice(*signature.parameters[found.parameter][0])] == parameter
