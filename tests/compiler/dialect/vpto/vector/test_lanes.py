"""Filling registers, and moving their lanes."""

import pytest

from tests import support
from tests.compiler.dialect.vpto.registers import assert_accepted, codes, function


@pytest.mark.parametrize(
    ("op", "right", "wrong", "code"),
    [
        ("vbr %{} : * -> vsi16", "i16", "index", "element-type"),
        ('vdup %{}, %b32 {{position = "HIGHEST"}} : * -> vf32', "vf32", "f32", "attribute-value"),
        ("vdup %f16, %{} : * -> vf16", "b16", "b8", "mask-granularity"),
        ('vci %{0} {{order = "DESC"}} : * -> v{0}', "f16", "bf16", "element-type"),
        ("vsel %{0}, %{0}, %b8 : * -> {0}", "vi8", "vhif8", "element-type"),
        ("vusqz %{0}, %b8 : * -> {0}", "vi8", "vui8", "element-type"),
        ("vselr %vf16, %{} : * -> vf16", "vui16", "vui32", "lane-count"),
        ("vintlv %vf32, %vf32 : * -> vf32, {}", "vf32", "vi32", "operand-type"),
        ('vdintlvv2 %vf32, %vf32, "{}" : * -> vf32', "LOWER", "EVEN", "attribute-value"),
        ('vpack %vi32, "HIGHER" : * -> {}', "vui16", "vi16", "element-type"),
        ("vsunpack %vi8, %1 : vi8 -> {}", "vui16", "vi32", "element-type"),
    ],
)
def test_one_change_breaks_a_rule(op, right, wrong, code):
    assert_accepted(f"pto.{op.format(right)}")
    assert codes(f"pto.{op.format(wrong)}") == [code]


def test_several_results_are_printed_under_their_roles():
    text = support.round_trip(function("pto.vintlv %vi8, %vi8 : * -> vi8, vi8\n" * 2))
    assert "%low, %high = pto.vintlv" in text
    assert "%low_0, %high_1 = pto.vintlv" in text
