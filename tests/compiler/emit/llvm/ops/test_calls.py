from compiler.emit.llvm.module import emit_llvm
from compiler.targets.a5 import A5
from tests.compiler.emit.llvm.harness import assert_assembles, part
from tests.support import module_of


def test_several_results_travel_as_a_struct():
    type = "(i32) -> (i32, i32)"
    functions = f"""
        func.func private @twice(%n: i32) -> (i32, i32) {{ return %n, %n : i32, i32 }}
        func.func @f(%n: i32) -> i32 {{
          %callee = func.constant @twice : {type}
          %r:2 = func.call_indirect %callee(%n) : {type}
          return %r#1 : i32
        }}
    """
    ir = emit_llvm(module_of(f"module {{ {part('vector', functions)} }}"), A5).text
    assert "%2 = insertvalue { i32, i32 } %1, i32 %0, 1\n  ret { i32, i32 } %2" in ir
    assert "%1 = call { i32, i32 } @twice(i32 %0)" in ir
    assert_assembles(ir)
