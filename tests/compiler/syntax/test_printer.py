import re

from compiler.syntax.printer import print_op
from tests.support import compiled, example, kernel, module_of, printed, round_trip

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


def test_users_names_survive_and_numbers_are_given_anew():
    text = """\
func.func @f(%n: i32, %arg7: index) {
  %9 = arith.constant 0 : index
  %c0 = arith.constant 1 : index
  %pair:2 = call @g() : () -> (i32, i1)
  %sum, %8 = call @g() : () -> (i32, i1)
  scf.for %row = %9 to %arg7 step %c0 {
    %twice = arith.addi %pair#0, %sum : i32
  }
  %twice = arith.addi %n, %n : i32
  return
}
func.func private @g() -> (i32, i1)
"""
    shown = print_op(module_of(text), named=True)
    assert re.findall(r"%[\w#:]*\w", shown) == (
        "%n %arg0 %c0_0 %c0 %pair:2 %sum %0 %row %c0_0 %arg0 %c0 %twice_1 %pair#0 %sum %twice %n %n"
    ).split(" ")
    assert print_op(module_of(shown), named=True) == shown
    assert "%n" not in print_op(module_of(text), generic=True, named=True)


def test_vpto_is_numbered_unless_names_are_asked_for():
    text = example("add")
    assert "%a: " in compiled(text, output="pto-ir")
    assert "%a: " in compiled(text, backend="vpto", output="vpto", keep_names=True)
    assert "%a: " not in compiled(text, backend="vpto", output="vpto")
