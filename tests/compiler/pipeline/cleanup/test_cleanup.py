import pytest

from compiler.diagnostics import CompileError
from compiler.pipeline.cleanup.inlining import inline_calls
from compiler.syntax.printer import print_op
from tests.support import compiled, module_of


def body(statements, *passes, type="index"):
    text = f"func.func @f(%x: {type}, %n: index) -> {type} {{\n{statements}\nreturn %r : {type}\n}}"
    return [line.strip() for line in compiled(text, passes=passes).splitlines()[2:-2]]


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


def test_a_loop_of_one_trip_and_a_known_branch_dissolve():
    text = """%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%acc = %x) -> (index) {
      %first = arith.cmpi eq, %i, %c0 : index
      %v = scf.if %first -> (index) { scf.yield %n : index } else { scf.yield %acc : index }
      scf.yield %v : index
    }"""
    assert body(text, "canonicalize") == ["return %arg1 : index"]


def test_a_value_that_a_loop_only_passes_on_is_not_carried():
    text = """%c1 = arith.constant 1 : index
    %same, %r = scf.for %i = %c1 to %n step %c1 iter_args(%a = %x, %b = %x) -> (index, index) {
      %sum = arith.addi %a, %b : index
      scf.yield %a, %sum : index, index
    }"""
    assert "iter_args(%arg3 = %arg0) -> (index)" in body(text, "canonicalize")[1]


def test_cse_reuses_an_outer_value_but_not_one_from_another_branch():
    text = """%c = arith.cmpi eq, %x, %n : index
    %outer = arith.addi %x, %n : index
    %r = scf.if %c -> (index) {
      %a = arith.addi %x, %n : index
      %b = arith.muli %a, %outer : index
      scf.yield %b : index
    } else {
      %b = arith.muli %outer, %outer : index
      scf.yield %b : index
    }"""
    after = "\n".join(body(text, "cse"))
    assert (after.count("arith.addi"), after.count("arith.muli")) == (1, 2)


def test_invariants_leave_a_loop_but_a_guarded_division_stays():
    text = """%c1 = arith.constant 1 : index
    %r = scf.for %i = %c1 to %n step %c1 iter_args(%acc = %x) -> (index) {
      %square = arith.muli %x, %x : index
      %share = arith.divsi %square, %n : index
      scf.yield %share : index
    }"""
    ops = [line.split()[2] for line in body(text, "loop-invariant-code-motion")[:4]]
    assert ops == ["arith.constant", "arith.muli", "scf.for", "arith.divsi"]


HELPERS = """
func.func private @twice(%x: index) -> index {
  %r = arith.addi %x, %x : index
  return %r : index
}
func.func private @outer(%x: index) -> index {
  %r = call @CALLEE(%x) : (index) -> index
  return %r : index
}
func.func @main(%x: index) -> index {
  %r = call @outer(%x) : (index) -> index
  return %r : index
}"""


def test_helpers_are_inlined_through_each_other_and_deleted():
    module = module_of(HELPERS.replace("CALLEE", "twice"))
    inline_calls(module, lambda function: True)
    text = print_op(module)
    assert (text.count("func.func"), text.count("arith.addi"), text.count("call")) == (1, 1, 0)


def test_recursion_is_refused():
    with pytest.raises(CompileError, match="`@outer` calls itself"):
        inline_calls(module_of(HELPERS.replace("CALLEE", "outer")), lambda function: True)


def test_two_readings_of_the_clock_stay_two():
    text = "%a = pto.get_clock32 : i32\n%b = pto.get_clock32 : i32\n%r = arith.subi %b, %a : i32"
    assert "\n".join(body(text, "cse", type="i32")).count("get_clock32") == 2
