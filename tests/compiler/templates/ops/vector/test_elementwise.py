import pytest

from tests.compiler.templates.lowering import around, binary, check, lowered

SHAPES = ["4x64x{}", "4x160x{}, valid=3x131", "4x96x{}, valid=?x?"]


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


@pytest.mark.parametrize("name", ["add", "sub"])
def test_three_terms(name):
    tiles = dict.fromkeys(["a", "b", "dst"], SHAPES[2].format("f32"))
    check(f"pto.t{name}c ins(a, b, c) outs(dst)", c=tiles["a"], **tiles)
    check(f"pto.t{name}sc ins(a, #2.5:f32, b) outs(dst)", **tiles)


def test_a_scaled_tile_is_added():
    check("pto.taxpy ins(a, #2.5:f32) outs(dst)", a="2x72xf32", dst="2x72xf32")


def test_relu_keeps_unsigned_integers():
    check("pto.trelu ins(a) outs(dst)", a="1x8xui32", dst="1x8xui32", given={"a": [1, 2**31]})


@pytest.mark.parametrize("element", ["f16", "f32"])
def test_a_scalar_is_converted_to_the_tiles_type(element):
    tile = f"2x32x{element}"
    check("pto.tlrelu ins(a, #0.5:f32) outs(dst)", a=tile, dst=tile)
