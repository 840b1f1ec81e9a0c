import pytest

from tests.compiler.emit.llvm.harness import assert_assembles, assert_computes, instructions

PAIRS = [(a, b) for a in (-7, -6, 0, 6, 7, 2**31 - 1) for b in (-3, 3)]


@pytest.mark.parametrize(
    ("statement", "model"),
    [
        ("%r = arith.floordivsi", lambda a, b: a // b),
        ("%r = arith.ceildivsi", lambda a, b: -(-a // b)),
        ("%r = arith.ceildivui", lambda a, b: -(-(a % 2**32) // (b % 2**32))),
        ("%low, %r = arith.mulsi_extended", lambda a, b: a * b >> 32),
        ("%low, %r = arith.mului_extended", lambda a, b: (a % 2**32) * (b % 2**32) >> 32),
    ],
)
def test_arithmetic_that_llvm_lacks(statement, model):
    assert_computes(f"{statement} %a, %b : i32", {pair: model(*pair) for pair in PAIRS})


def test_vector_constants_and_math_functions():
    body = """
        %pair = arith.constant dense<[1.0, 2.0]> : vector<2xf16>
        %root = math.rsqrt %pair : vector<2xf16>
        %sum, %carry = arith.addui_extended %n, %n : i32, i1
    """
    ir = instructions(body, "%n: i32")
    assert "@llvm.sqrt.v2f16(<2 x half> <half 0xH3C00, half 0xH4000>)" in ir
    assert "fdiv <2 x half> <half 0xH3C00, half 0xH3C00>, %1" in ir
    assert "%4 = icmp ult i32 %3, %0" in ir
    assert_assembles(ir)
