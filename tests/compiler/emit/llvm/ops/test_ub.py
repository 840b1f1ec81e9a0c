import pytest

from compiler.diagnostics import CompileError
from tests.compiler.emit.llvm.harness import calls, instructions


def on_a3(op, element, *numbers):
    operands = ", ".join(["%p", "%p", *(f"#{number}:i64" for number in numbers)])
    statement = f"pto.ub.{op} {operands} : ub<{element}>, ub<{element}>{', i64' * len(numbers)}"
    return instructions(statement, f"%p: ub<{element}>", arch="a3")


def test_a_float_operand_comes_as_its_bits():
    ir = on_a3("vadds", "f16", 0x3C00, 2, 1, 1, 8, 8)
    assert calls(ir) == [f"VADDS.f16(_, _, _, {2 << 56 | 8 << 40 | 8 << 32 | 1 << 16 | 1})"]
    assert "half 0xH3C00" in ir


def test_signed_halves_go_by_the_unsigned_name_only_where_that_is_harmless():
    assert calls(on_a3("vnot", "i16", 1, 0, 0, 0, 0)) == [f"VNOT.u16(_, _, {1 << 56})"]
    with pytest.raises(CompileError, match="on i16 elements"):
        on_a3("vrelu", "i16", 1, 0, 0, 0, 0)


def test_the_mask_is_set_in_two_halves():
    ir = instructions("pto.ub.set_mask #5:i64, #7:i64 : i64, i64", arch="a3")
    assert calls(ir) == ["MOVEMASK(0, 5)", "MOVEMASK(1, 7)"]
