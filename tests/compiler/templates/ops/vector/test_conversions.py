import pytest

from tests.compiler.templates.lowering import DN, check


@pytest.mark.parametrize(
    "pair",
    "f32:f16 f32:bf16 f32:f32 f32:i16 f32:i8 f32:i64 f32:f8E4M3FN f16:f32 f16:i8 f16:i16 f16:bf16 "
    "bf16:f32 i8:i32 i8:f32 ui8:f16 i32:ui8 i32:i16 i32:f16 i64:f32 i64:i32 f8E5M2:f32 "
    "i16:ui32".split(),
)
def test_conversions(pair):
    src, dst = (f"4x160x{element}, valid=3x131" for element in pair.split(":"))
    check("pto.tcvt ins(a) outs(dst)", a=src, dst=dst)


@pytest.mark.parametrize("mode", ["ON", "OFF"])
def test_conversions_round_and_saturate_as_asked(mode):
    controls = f"{{rmode = #pto<round_mode FLOOR>, sat_mode = #pto<saturation_mode {mode}>}}"
    given = {"a": [1.7, -1.2, 4e4, -7e4]}
    check(f"pto.tcvt ins(a {controls}) outs(dst)", a="1x16xf32", dst="1x16xi16", given=given)


def test_four_bit_floats_come_in_pairs():
    pairs, values = "2x96x!pto.f4E2M1x2, valid=2x70", "2x192xbf16, valid=2x140"
    check("pto.tcvt ins(a) outs(dst)", a=values, dst=pairs)
    check("pto.tcvt ins(a) outs(dst)", a=pairs, dst=values)


@pytest.mark.parametrize("element", ["i8", "i16"])
def test_dequantise(element):
    column = f"8x1xf32{DN}"
    op = "pto.tdequant ins(a, scale, zero) outs(dst)"
    check(op, a=f"8x96x{element}", scale=column, zero=column, dst="8x96xf32")


@pytest.mark.parametrize("pair", "f32:i8 f32:ui16 bf16:ui8 i32:i8 i16:ui16 ui16:i16".split())
def test_saturation_that_no_instruction_has(pair):
    src, dst = (f"1x96x{element}" for element in pair.split(":"))
    op = "pto.tcvt ins(a {sat_mode = #pto<saturation_mode ON>}) outs(dst)"
    check(op, a=src, dst=dst, given={"a": [1, -3, 127, 200, -300, 40000, -70000]})


@pytest.mark.parametrize(
    ("format", "offset", "byte"), [("SYM", "", "i8"), ("ASYM", ", zero", "ui8")]
)
def test_quantise(format, offset, byte):
    op = f"pto.tquant ins(a, scale{offset}) outs(dst) {{quant_type = #pto<quant_type INT8_{format}>}}"
    column, given = f"8x1xf32{DN}", {"scale": [0.5, 3, 40]}
    check(op, a="8x96xf32", scale=column, zero=column, dst=f"8x96x{byte}", given=given)
