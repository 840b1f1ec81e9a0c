import pytest

from compiler.diagnostics import Span
from compiler.emit.llvm.builder import InstructionBuilder
from compiler.emit.llvm.values import constant, integer
from tests.compiler.emit.llvm.harness import kernel_ir


def test_a_word_with_a_computed_field_costs_one_shift_and_one_or():
    ir = kernel_ir("pto.set_loop_size_outtoub %n, #5:i64 : i64, i64", "%n: i64")
    assert "%1 = shl i64 %0, 21\n  %2 = or i64 %1, 5\n" in ir


@pytest.mark.parametrize(("by", "bits"), [(70, 1 << 70), (2**100, 0)])
def test_a_wide_constant_shift_folds(by, bits):
    one = constant(integer(128), 1)
    assert InstructionBuilder([], Span(0, 0)).binary("shl", one, by).bits == bits
