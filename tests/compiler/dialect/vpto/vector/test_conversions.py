"""Conversions of registers."""

import pytest

from tests import support
from tests.compiler.dialect.vpto.registers import assert_accepted, codes, function


@pytest.mark.parametrize(
    ("op", "right", "wrong", "code"),
    [
        ('vcvt %vf16, %b16 {{part = "ODD"}} : * -> {}', "vf32", "vbf16", "element-type"),
        ('vcvt %vsi8, %b8 {{part = "{}"}} : * -> vi32', "P3", "ODD", "attribute-value"),
        ('vcvt %vf4E2M1x2, %b8 {{part = "{}"}} : * -> vbf16', "P1", "ODD", "attribute-value"),
        ('vcvt %vi32, %b32 {{rnd = "R"{}}} : * -> vf32', "", ', sat = "SAT"', "attribute-value"),
        ("vcvt %vi16, %b16 {}: * -> vf16", '{rnd = "Z"} ', "", "missing-attribute"),
        (
            'vcvt %vf32, %b32 {{part = "P0", rnd = "{}", sat = "SAT"}} : * -> vhif8',
            "H",
            "R",
            "attribute-value",
        ),
        (
            'vcvt %vi64, %{} {{part = "EVEN", sat = "NOSAT"}} : * -> vi32',
            "b32",
            "b16",
            "mask-granularity",
        ),
        ('vtrc %vbf16, %b16, "{}" : * -> vbf16', "F", "O", "attribute-value"),
        ('vmulscvt %vf32, %f32, %b32, "{}", "ODD" : * -> vf16', "A", "R", "attribute-value"),
        ("vmulconv %vf16, %vf16 : * -> {}", "vi8", "vhif8", "element-type"),
    ],
)
def test_one_change_breaks_a_rule(op, right, wrong, code):
    assert_accepted(f"pto.{op.format(right)}")
    assert codes(f"pto.{op.format(wrong)}") == [code]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pto.vtrc %vf32, %b32, ROUND_Z : * -> vf32", 'pto.vtrc %vf32, %b32, "Z" : * -> vf32'),
        (
            'pto.vcvt %vf32, %b32 {round_mode = "ROUND_R", sat = "RS_ENABLE", part = "PART_ODD"}'
            " : * -> vf16",
            'pto.vcvt %vf32, %b32 {rnd = "R", sat = "SAT", part = "ODD"} : * -> vf16',
        ),
    ],
)
def test_older_spellings_are_read_as_the_present_ones(old, new):
    assert support.printed(function(old)) == support.printed(function(new))


def test_a_missing_conversion_lists_those_that_exist():
    (found,) = support.findings(function("pto.vcvt %vui16, %b16 : * -> vf32"))
    assert found.message == "`pto.vcvt` converts ui16 to ui32 or ui8, not to f32"
