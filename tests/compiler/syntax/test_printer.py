from tests.support import kernel, printed, round_trip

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
