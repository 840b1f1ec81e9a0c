import pytest

from tests.compiler.templates.lowering import check


@pytest.mark.parametrize("element", ["f32", "f16", "i8"])
def test_compare_and_select(element):
    tile, bits = f"3x320x{element}, valid=3x264", "3x320xi8, valid=3x264"
    check(
        "pto.tcmp ins(a, b {cmpMode = #pto<cmp lt>}) outs(dst)", a=tile, b=tile, dst=bits, bits=264
    )
    check("pto.tsel ins(m, a, b) outs(dst)", m=bits, a=tile, b=tile, dst=tile)


def test_compare_and_select_with_a_scalar():
    tile, bits = "3x64xf32", "3x32xui8, valid=3x8"
    check(
        "pto.tcmps ins(a, #2.0:f32 {cmpMode = #pto<cmp ge>}) outs(dst)", a=tile, dst=bits, bits=64
    )
    check("pto.tsels ins(m, a, #2.0:f32) outs(dst)", m=bits, a=tile, dst=tile)
