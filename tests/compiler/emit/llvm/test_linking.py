import re

import pytest

from compiler.diagnostics import CompileError
from tests.compiler.emit.llvm.harness import assert_assembles, empty_kernel, llvm_of, part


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
