"""Reductions of registers, and sorts in memory."""

import pytest

from tests.compiler.dialect.vpto.registers import assert_accepted, codes


@pytest.mark.parametrize(
    ("op", "right", "wrong", "code"),
    [
        ("vcadd %vui8, %b8 : * -> {}", "vui16", "vui8", "element-type"),
        ("vcadd %vi32, %b32 : * -> {}", "vi32", "vi64", "element-type"),
        ("vcgmax %{0}, %b16 : * -> {0}", "vf16", "vbf16", "element-type"),
        ("vcbmin %vf32, %b32 : * -> vf32, {}", "b32", "b16", "operand-type"),
        ("dhistv2 %vui16, %vui8, %{}, %i32 : * -> vui16", "b8", "b16", "mask-granularity"),
        ("vbitsort %ub_f32, %{}, %ub_i32, %1 : *", "ub_f32", "gm_f32", "memory-space"),
        (
            "vmrgsort4 %ub_f32, %ub_f32, %ub_f32, %ub_f32, %{}, %i64, %i64 : *",
            "ub_f32",
            "ub_f16",
            "element-type",
        ),
    ],
)
def test_one_change_breaks_a_rule(op, right, wrong, code):
    assert_accepted(f"pto.{op.format(right)}")
    assert codes(f"pto.{op.format(wrong)}") == [code]
