import pytest

from compiler.diagnostics import CompileError
from compiler.dialect.registry import all_ops
from compiler.emit.llvm.module import emit_llvm
from compiler.emit.llvm.ops import LOWERINGS
from compiler.targets.a5 import A5
from tests.compiler.emit.llvm.harness import (
    F32,
    assert_assembles,
    calls,
    empty_kernel,
    kernel_ir,
    llvm_of,
    on_register,
    part,
)
from tests.support import codes, kernel, module_of


def test_every_lowering_belongs_to_a_declared_op():
    assert set(LOWERINGS) <= set(all_ops())


def test_each_kind_of_core_gets_a_module():
    ir = kernel_ir(
        "pto.section.cube {\n pto.barrier <PIPE_M>\n}\n"
        "pto.section.vector {\n pto.barrier <PIPE_MTE2>\n}"
    )
    _, vector, cube = ir.split("; ModuleID")
    assert (calls(vector), calls(cube)) == (["BARRIER(4)"], ["BARRIER(2)"])
    assert '!{ptr @kernel_mix_aiv, !"kernel", i32 1}' in vector
    assert '"target-cpu"="dav-c310-cube"' in cube
    assert_assembles(ir)


def test_simt_entries_keep_their_convention_and_their_registers():
    ir = llvm_of("""
        func.func @threads() attributes {pto.simt_entry, pto.simt_max_threads = 512 : i32} {
          %old = pto.resume {slot = 2 : i64} : i64
          %x = pto.get_tid_x : i32
          pto.keep %x {slot = 0 : i64} : i32
          pto.keep %old {slot = 4 : i64} : i64
          return
        }
        func.func @kernel() attributes {pto.kernel} {
          %one = arith.constant 1 : i32
          %many = arith.constant 32 : i32
          pto.simt_launch @threads<<<%many, %one, %one>>>() : () -> ()
          return
        }
    """)
    for wanted in (
        "define linkonce_odr simt_entry void @threads() #1",
        "attributes #1 = { noinline ",
        "call simt_entry void @threads()",
        '"={TPERL3}"()',
        '"={TPER4},={TPERL4},0,1"(i32 ',
        '!"simt-max-registers", i32 64',
        '!"kernel_with_simt"',
    ):
        assert wanted in ir
    assert f"store.vfsimt.info({1 << 32 | 1 << 16 | 32})" in calls(ir)
    assert_assembles(ir)


def test_a_malformed_release_is_refused():
    with pytest.raises(CompileError, match=r"must look like 9\.0\.0"):
        kernel_ir("", cann_version="nine")


def test_each_line_knows_its_statement():
    function = empty_kernel("k").replace("return", "pto.barrier <PIPE_ALL>\n return")
    source = f"module {{\n{part('vector', function)}}}"
    text, spans = emit_llvm(module_of(source, "a5"), A5)
    origins = dict(zip(text.splitlines(), spans, strict=True))
    assert source[slice(*origins["  call void @llvm.hivm.BARRIER(i64 6)"])].startswith(
        "pto.barrier"
    )
    assert source[slice(*origins["  ret void"])] == "return"


def test_an_op_with_no_intrinsic_is_unsupported():
    with pytest.raises(CompileError, match=r"does not support `pto\.vintlvv2` in LLVM IR"):
        on_register(f'pto.vintlvv2 %v, %v, "LOWER" : {F32}, {F32}', F32, F32)


def test_the_check_reports_what_has_no_llvm_ir_unless_vpto_is_asked_for():
    text = kernel("pto.fence.barrier_all #pto.fence_scope<local_memory>")
    assert codes(text, "a5", "pipeline", backend="vpto") == ["unsupported"]
    assert codes(text, "a5", "pipeline", backend="vpto", output="vpto") == []
