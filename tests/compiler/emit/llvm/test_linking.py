import re

import pytest

from compiler.diagnostics import CompileError
from compiler.emit.llvm.module import emit_llvm
from compiler.targets.a5 import A5
from tests.compiler.emit.llvm.harness import assert_assembles, empty_kernel, llvm_of, part
from tests.support import module_of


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


def test_a_declaration_stands_for_the_definition_in_another_module():
    caller = "func.func private @help()\n" + empty_kernel("k").replace(
        "return", "func.call @help() : () -> ()\n return"
    )
    helper = "func.func @help() { return }"
    text = f"module {{ {part('vector', caller)} {part('vector', helper)} }}"
    ir = emit_llvm(module_of(text), A5).text
    assert re.findall(r"(\w+) (?:internal )?void @help", ir) == ["call", "define"]


def test_a_function_cannot_pose_as_an_intrinsic():
    with pytest.raises(CompileError, match=r"with the name 'llvm\.trap'"):
        llvm_of(empty_kernel("llvm.trap"))
