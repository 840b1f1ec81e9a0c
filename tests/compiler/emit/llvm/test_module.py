import re

import pytest

from compiler.chip import Arch
from compiler.diagnostics import CompileError
from compiler.emit.llvm.module import emit_llvm
from tests.compiler.emit.llvm.harness import assert_assembles, calls, kernel_ir, llvm_of
from tests.support import module_of


def part(kind, functions):
    return f"module attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}} {{\n{functions}\n}}\n"


def empty_kernel(name):
    return f"func.func @{name}() attributes {{pto.kernel}} {{\n return\n}}\n"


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


def test_a_vector_scope_is_a_marked_loop():
    ir = kernel_ir('pto.vecscope {\n pto.sprclr "AR"\n}')
    (loop,) = re.findall(r"br label %aivscope\.\d+, !llvm\.loop (!\d+)", ir)
    (mark,) = re.findall(rf"{loop} = distinct !\{{{loop}, (!\d+)\}}", ir)
    assert f'{mark} = !{{!"llvm.loop.aivector_scope"}}' in ir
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


def test_a_name_stays_a_name():
    ir = llvm_of(empty_kernel(r'"a\22() {\0A}; é"'))
    assert r'define void @"a\22() {\0A}; \C3\A9_mix_aiv"()' in ir
    assert_assembles(ir)


def test_helpers_of_two_modules_may_share_a_name_but_kernels_may_not():
    def with_helper(name):
        return part(
            "vector",
            "func.func private @help() attributes {no_inline} {\n pto.trap\n return\n}\n"
            + empty_kernel(name).replace("return", "func.call @help() : () -> ()\n return"),
        )

    ir = llvm_of(f"module {{\n{with_helper('a')}{with_helper('b')}}}")
    assert len(set(re.findall(r"call void (@help\S*)\(", ir))) == 2
    assert_assembles(ir)
    with pytest.raises(CompileError, match="both be exported as 'a_mix_aiv'"):
        llvm_of(f"module {{\n{with_helper('a')}{with_helper('a')}}}")


def test_each_line_knows_its_statement():
    function = empty_kernel("k").replace("return", "pto.barrier <PIPE_ALL>\n return")
    source = f"module {{\n{part('vector', function)}}}"
    text, spans = emit_llvm(module_of(source, "a5"), Arch.A5)
    origins = dict(zip(text.splitlines(), spans, strict=True))
    assert source[slice(*origins["  call void @llvm.hivm.BARRIER(i64 6)"])].startswith(
        "pto.barrier"
    )
    assert source[slice(*origins["  ret void"])] == "return"
