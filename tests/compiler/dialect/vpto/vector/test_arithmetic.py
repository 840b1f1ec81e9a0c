"""Arithmetic and comparisons on registers."""

import pytest

from tests.compiler.dialect.vpto.registers import assert_accepted, codes


@pytest.mark.parametrize(
    ("op", "right", "wrong", "code"),
    [
        ("vabs %vf32, %b32 : * -> {}", "vf32", "vf16", "operand-type"),
        ("vexp %{0}, %b8 : * -> {0}", "vf16", "vhif8", "element-type"),
        ("vrelu %{0}, %b32 : * -> {0}", "vsi32", "vui32", "element-type"),
        ("vadd %vf32, %{}, %b32 : * -> vf32", "vf32", "vi32", "operand-type"),
        ("vxor %{0}, %{0}, %b8 : * -> {0}", "vf8E5M2", "vbf16x2", "element-type"),
        ("vshl %vui16, %{}, %b16 : * -> vui16", "vsi16", "vi16", "element-type"),
        ("vshr %vi32, %{}, %b32 : * -> vi32", "vsi32", "vsi16", "element-type"),
        ("vadds %vui8, %{}, %b8 : * -> vui8", "i8", "si8", "element-type"),
        ("vmuls %vi8, %{}, %b8 : * -> vi8", "i8", "ui8", "element-type"),
        ("vshls %vi32, %{}, %b32 : * -> vi32", "i16", "i32", "operand-type"),
        ("vmull %{0}, %{0}, %b32 : * -> {0}, {0}", "vui32", "vui16", "element-type"),
        ("vaddcs %vi32, %vi32, %b32, %b32 : * -> {}, b32", "vi32", "vui32", "operand-type"),
        ("vaxpy %vf16, %vf16, %f16, %{} : * -> vf16", "b16", "b32", "mask-granularity"),
        ('vexpdif %vf16, %vf16, %b16, "ODD" : * -> {}', "vf32", "vf16", "element-type"),
        ("vmadd %{0}, %{0}, %{0}, %b16 : * -> {0}", "vbf16", "vi16", "element-type"),
        ('vcmp %vf32, %vf32, %b32, "{}" : * -> b32', "le", "leq", "attribute-value"),
        ('vcmps %vf32, %{}, %b32, "ne" : * -> b32', "f32", "f16", "element-type"),
    ],
)
def test_one_change_breaks_a_rule(op, right, wrong, code):
    assert_accepted(f"pto.{op.format(right)}")
    assert codes(f"pto.{op.format(wrong)}") == [code]
