import numpy as np
import pytest

from tests.compiler.templates.lowering import DN, around, check, lowered

SHAPES = ["4x64x{}", "4x160x{}, valid=3x131", "4x96x{}, valid=?x?"]
PRECISE = "{precisionType = #pto<%s_precision high_precision>}"


def binary(op, tile, suffix="", **options):
    check(f"pto.{op} ins(a, b) outs(dst) {suffix}", a=tile, b=tile, dst=tile, **options)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("element", ["f32", "f16", "i8"])
def test_only_the_valid_part_is_written(shape, element):
    binary("tadd", shape.format(element))


@pytest.mark.parametrize(
    "case",
    "tsub:f32 tmul:i16 tmax:f16 tmin:ui32 tand:i16 tor:i32 tdiv:f32 tdiv:i32 tfmod:f32 tfmod:f16 "
    "tfmod:i16 trem:f32 trem:i32 tprelu:f32 txor:i16".split(),
)
def test_binary(case):
    op, element = case.split(":")
    binary(op, SHAPES[1].format(element))


@pytest.mark.parametrize("op", ["tshl", "tshr"])
def test_shifts(op):
    binary(op, "2x64xi32", given={"b": range(7)})
    check(f"pto.{op}s ins(a, #2:i16) outs(dst)", a="2x64xi16", dst="2x64xi16")


@pytest.mark.parametrize(
    "call",
    [
        *(f"{op} ins(a)" for op in "tabs tneg trelu texp tlog tsqrt trsqrt trecip".split()),
        *(f"{op} ins(a, #2.5:f32)" for op in "tadds tsubs tmuls tmaxs tlrelu tdivs tfmods".split()),
        "tdivs ins(#2.5:f32, a)",
        "texpands ins(#2.5:f32)",
    ],
)
def test_one_source(call):
    tile = SHAPES[2].format("f32")
    check(f"pto.{call} outs(dst)", a=tile, dst=tile, rtol=1e-6)


def test_contiguous_tiles_take_one_flat_loop():
    def loops(tile):
        return lowered(around("pto.tabs ins(a) outs(a)", a=tile)).count("scf.for")

    assert loops("8x128xf32") == 1
    assert loops("8x128xf32, valid=?x128") == 1
    assert loops("8x128xf32, valid=8x100") == 2
    assert loops("8x128xf32, valid=8x?") == 2


@pytest.mark.parametrize(
    ("element", "extremes"), [("f32", [1e-42, -3e-39, 2e38]), ("f16", [6e-8, -3e-5, 6e4])]
)
def test_precise_division_of_special_values(element, extremes):
    values = np.array([0.0, -1.5, 3.0, 7.1, np.inf, np.nan, *extremes])
    given = {"a": np.repeat(values, values.size), "b": values}
    binary("tdiv", f"1x96x{element}", PRECISE % "div", given=given, rtol=1e-9)


@pytest.mark.parametrize("name", ["exp", "log", "sqrt", "rsqrt"])
def test_precise_functions(name):
    op = f"pto.t{name} ins(a{', tmp' * (name == 'rsqrt')}) outs(dst) {PRECISE % name}"
    check(
        op,
        a="1x8xf32",
        tmp="1x8xf32",
        dst="1x8xf32",
        given={"a": [1e-42, 3e-39, 2.0, -88.0]},
        rtol=1e-6,
    )


@pytest.mark.parametrize("name", ["sub", "div", "max", "expdif"])
@pytest.mark.parametrize("element", ["f32", "f16"])
def test_broadcasts(name, element):
    wide = f"16x160x{element}, valid=5x131"
    column, row = f"16x1x{element}, valid=5x1{DN}", f"1x160x{element}, valid=1x131"
    check(f"pto.trowexpand{name} ins(a, b) outs(dst)", a=wide, b=column, dst=wide, rtol=1e-2)
    check(f"pto.tcolexpand{name} ins(a, b) outs(dst)", a=wide, b=row, dst=wide, rtol=1e-2)


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (f"8x1xf32{DN}", "8x96xf32"),
        (f"8x1xf32, valid=?x1{DN}", "8x96xf32, valid=?x?"),
        ("8x8xf32, valid=?x1", "8x96xf32, valid=?x?"),
    ],
)
def test_the_narrow_operand_may_come_first(narrow, wide):
    op = "pto.trowexpandsub ins(a, b) outs(dst)"
    check(op, a=narrow, b=wide, dst="8x96xf32", valid=(8, 96))


def test_spreading():
    check("pto.trowexpand ins(a) outs(dst)", a="4x8xf32, valid=4x1", dst="4x72xf32")
    check("pto.tcolexpand ins(a) outs(dst)", a="1x72xf32", dst="4x72xf32")


@pytest.mark.parametrize("name", ["sum", "prod", "max", "min", "argmax", "argmin"])
@pytest.mark.parametrize(("element", "cols"), [("f32", 20), ("f32", 131), ("f16", 256), ("i16", 9)])
def test_reductions(name, element, cols):
    src, result = f"8x256x{element}, valid=5x{cols}", "i32" if "arg" in name else element
    given = (
        {"a": [1, -1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]}
        if name == "prod"
        else None
    )
    options = {"a": src, "given": given or {"a": np.arange(2048) * 37 % 23 - 11}}
    check(f"pto.trow{name} ins(a) outs(dst)", dst=f"8x16x{result}, valid=5x1", **options)
    check(f"pto.tcol{name} ins(a) outs(dst)", dst=f"1x256x{result}, valid=1x{cols}", **options)


@pytest.mark.parametrize("rows", [1, 2, 7, 12])
def test_a_binary_column_sum_rounds_as_a_tree(rows):
    op = "pto.tcolsum ins(a, tmp {isBinary = true}) outs(dst)"
    check(op, a=f"{rows}x16xf16", tmp=f"{rows}x16xf16", dst="1x16xf16")


@pytest.mark.parametrize("name", ["add", "mul", "max", "min"])
@pytest.mark.parametrize(("a", "b"), [("4x90", "2x90"), ("4x20", "4x90"), ("?x?", "4x90")])
def test_partial(name, a, b):
    tile = "4x96xf32, valid={}".format
    check(f"pto.tpart{name} ins(a, b) outs(dst)", a=tile(a), b=tile(b), dst=tile("4x90"))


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


@pytest.mark.parametrize(
    ("axis", "format", "scaling", "src", "dst", "groups"),
    [
        (0, "MXFP8", "nv", "64x96xf32", "64x96xi8", "2x96x{}"),
        (1, "MXFP8", "ocp", "32x96xf32", "32x96xi8", "1x192x{}, valid=1x96"),
        (0, "MXFP4_E2M1", "ocp", "32x128xbf16", "32x64x!pto.f4E2M1x2", "1x128x{}"),
        (0, "MXFP4_E2M1", "ocp", "32x128xf16", "32x64x!pto.f4E2M1x2", "1x128x{}"),
        (1, "MXFP4_E2M1", "ocp", "32x128xbf16", "32x64x!pto.f4E2M1x2", "1x128x{}"),
    ],
)
def test_microscaling(axis, format, scaling, src, dst, groups):
    element, one = src.rpartition("x")[2], groups.format
    op = (
        f"pto.tquant.mx ins(a) outs(dst, exp, peak, factor) {{grpAxis = #pto<mx_group_axis axis{axis}>, "
        f"quantScaleAlg = #pto<quant_scale_alg {scaling}>, quant_type = #pto<quant_type {format}>}}"
    )
    check(op, a=src, dst=dst, exp=one("ui8"), peak=one(element), factor=one(element))


@pytest.mark.parametrize("element", ["ui16", "ui32"])
@pytest.mark.parametrize("op", ["tdiv", "tfmod"])
def test_unsigned_division_uses_every_bit(op, element):
    top = 2 ** (int(element[2:]) - 1)
    values = np.array([1, 2, 3, 7, 1000, top - 1, top, top + 1, 2 * top - 2, 2 * top - 1])
    given = {"a": np.repeat(values - 1, values.size), "b": values}
    binary(op, f"1x112x{element}", given=given)
    binary(op, f"1x112x{element}", given={**given, "a": np.repeat(values, values.size)})


@pytest.mark.parametrize("element", ["i8", "ui8"])
def test_division_of_bytes(element):
    tile, given = f"2x256x{element}, valid=2x255", {"a": range(256), "b": [1, 3, 255, 128, 77]}
    op = "pto.tcolexpanddiv ins(a, b) outs(dst)"
    check(op, a=tile, b=f"1x256x{element}, valid=1x255", dst=tile, given=given)


def test_the_exponents_of_two_groups_are_interleaved():
    op = (
        "pto.tquant.mx ins(a) outs(dst, exp, peak, factor) {grpAxis = #pto<mx_group_axis axis0>, "
        "interleave = true, quant_type = #pto<quant_type MXFP8>}"
    )
    groups, given = "4x96xf16", {"a": np.arange(128 * 96) // 1500 * 37.0 % 11 * 90 + 1}
    check(
        op,
        a="128x96xf16",
        dst="128x96xi8",
        exp="2x192xui8",
        peak=groups,
        factor=groups,
        given=given,
    )


def test_exponents_are_also_written_in_boxes():
    op = (
        "pto.tquant.mx ins(a) outs(dst, exp, peak, factor, zz) "
        "{quant_type = #pto<quant_type MXFP8>, storeMode = #pto<vec_store_mode nz>}"
    )
    groups, given = "1x128x{}".format, {"a": 2.0 ** (np.arange(4096) // 32 % 61)}
    tiles = {"exp": groups("ui8"), "peak": groups("f32"), "factor": "1x256xf32, valid=1x128"}
    check(op, a="32x128xf32", dst="32x128xi8", zz=groups("ui8"), given=given, **tiles)
