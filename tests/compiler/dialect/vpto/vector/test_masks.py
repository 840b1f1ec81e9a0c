"""Making and combining masks."""

import pytest

from tests.compiler.dialect.vpto.registers import assert_accepted, codes


@pytest.mark.parametrize(
    ("op", "right", "wrong", "code"),
    [
        ('pset_b16 "{}" : b16', "PAT_VL8", "PAT_VL7", "attribute-value"),
        ("plt_b8 %i32 : * -> {}, i32", "b8", "b32", "operand-type"),
        ("pintlv_b32 %b32, %{} : * -> b32, b32", "b32", "b8", "operand-type"),
        ("pand %b8, %b16, %{} : * -> b32", "b32", "vi32", "operand-type"),
        ('ppack %b32, "LOWER" : * -> {}', "b16", "b8", "mask-granularity"),
        ('punpack %b16, "HIGHER" : * -> {}', "b16", "b8", "mask-granularity"),
    ],
)
def test_one_change_breaks_a_rule(op, right, wrong, code):
    assert_accepted(f"pto.{op.format(right)}")
    assert codes(f"pto.{op.format(wrong)}") == [code]
