import pytest

from tests.compiler.pipeline.cleanup.bodies import body


@pytest.mark.parametrize(
    ("op", "lhs", "rhs", "result"),
    [
        ("addi", 127, 1, -128),
        ("divsi", -7, 2, -3),
        ("floordivsi", -7, 2, -4),
        ("ceildivsi", 7, 2, 4),
        ("remsi", -7, 2, -1),
        ("divui", -2, 2, 127),
        ("shrui", -128, 7, 1),
        ("shrsi", -128, 7, -1),
        ("maxui", -1, 1, -1),
    ],
)
def test_constants_fold_with_the_width_and_sign_of_their_op(op, lhs, rhs, result):
    text = f"%a = arith.constant {lhs} : i8\n%b = arith.constant {rhs} : i8\n%r = arith.{op} %a, %b : i8"
    assert (
        body(text, "canonicalize", type="i8")[0] == f"%c{result}_i8 = arith.constant {result} : i8"
    )


def test_division_by_zero_is_left_alone():
    text = "%a = arith.constant 0 : index\n%r = arith.divsi %a, %a : index"
    assert "%0 = arith.divsi %c0, %c0 : index" in body(text, "canonicalize")


def test_constant_terms_are_merged_and_cancel():
    text = """%a = arith.constant 3 : index
    %b = arith.constant -3 : index
    %s = arith.addi %a, %x : index
    %r = arith.addi %s, %b : index"""
    assert body(text, "canonicalize") == ["return %arg0 : index"]


def test_a_cast_through_a_narrower_type_stays():
    text = "%a = arith.index_cast %x : index to i16\n%r = arith.index_cast %a : i16 to index"
    assert len(body(text, "canonicalize")) == 3


def test_a_bitcast_between_integers_is_left_alone():
    assert len(body("%r = arith.bitcast %x : i32 to i32", "canonicalize", type="i32")) == 2


@pytest.mark.parametrize(
    ("statements", "result"),
    [
        ("%r = arith.andi %x, %x : index", "%arg0"),
        ("%r = arith.subi %x, %x : index", "%c0"),
        ("%s = arith.addi %x, %n : index\n%r = arith.subi %s, %x : index", "%arg1"),
        ("%s = arith.addi %x, %n : index\n%r = arith.subi %s, %n : index", "%arg0"),
        ("%one = arith.constant 1 : index\n%r = arith.remsi %x, %one : index", "%c0"),
    ],
)
def test_identities(statements, result):
    assert body(statements, "canonicalize")[-1] == f"return {result} : index"


def test_floats_fold_to_the_precision_of_their_type():
    text = """%big = arith.constant 2048.0 : f16
    %i = arith.constant 1 : i32
    %one = arith.sitofp %i : i32 to f16
    %r = arith.addf %big, %one : f16"""
    assert body(text, "canonicalize", type="f16")[0] == "%cst = arith.constant 2.048000e+03 : f16"
