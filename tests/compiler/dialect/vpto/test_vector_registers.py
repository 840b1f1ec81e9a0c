"""Ops that compute on vector and mask registers."""

import pytest

from tests import support
from tests.compiler.dialect.vpto.registers import assert_accepted, codes, function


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


def test_several_results_are_printed_under_their_roles():
    text = support.round_trip(function("pto.vintlv %vi8, %vi8 : * -> vi8, vi8\n" * 2))
    assert "%low, %high = pto.vintlv" in text
    assert "%low_0, %high_1 = pto.vintlv" in text
