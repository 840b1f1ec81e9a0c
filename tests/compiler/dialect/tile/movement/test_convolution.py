import pytest

from tests.compiler.emit.cpp.harness import lines
from tests.support import codes, kernel, round_trip

CONFIG = (
    "#pto.conv_tile_config<fmap_h=8, fmap_w=6, pad_list=1x0x2x0, filter_h=3, filter_w=2, "
    "dilation_h=1, dilation_w=1, stride_h=2, stride_w=1, pad_value=7 : i32, channel_size=16, "
    "repeat_stride=0, repeat_time=1, repeat_mode=0, dst_stride=5, dst_mposition=0, transpose=false>"
)
MAP = "!pto.conv_tile_buf<mat, 1x1x8x6x16xf16, layout=#pto.conv_layout<nc1hwc0>>"
LEFT = "!pto.tile_buf<left, 16x96xf16, slayout=row_major>"
UNROLL = kernel(
    f"""
    %map = pto.alloc_tile {{config = {CONFIG}}} : {MAP}
    %left = pto.alloc_tile : {LEFT}
    pto.set_fmatrix %map {{fmatrixMode = #pto.fmatrix_mode<b_manual>}} : {MAP}
    pto.timg2col %left, %map, pos_k = %k : {LEFT}, {MAP}
    """,
    "%k: index",
)


def test_the_type_and_its_configuration_read_back():
    assert f"{{config = {CONFIG}}} : {MAP}" in round_trip(UNROLL)


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("b_manual", "b_auto", "attribute-value"),
        ("nc1hwc0", "nchw", "tile-layout"),
        ("16x96xf16", "16x96xbf16", "element-type"),
        ("1x0x2x0", "1x0x2", "invalid-type"),
        ("stride_h=2", "stride_h=256", "invalid-type"),
        ("fmap_h=8, ", "", "invalid-type"),
        ("7 : i32", "seven", "invalid-type"),
        ("1x1x8x6x16", "?x1x8x6x16", "invalid-type"),
    ],
)
def test_mistakes(old, new, code):
    assert set(codes(UNROLL.replace(old, new))) == {code}


def test_other_ops_refuse_a_convolution_tile():
    add = f"pto.tadd ins(%m, %m : {MAP}, {MAP}) outs(%m : {MAP})"
    assert set(codes(kernel(add, f"%m: {MAP}"))) == {"operand-type"}


def test_moving_one_verifies_but_is_not_compiled():
    view = "!pto.partition_tensor_view<1x1x8x6x16xf16>"
    text = kernel(f"pto.tload ins(%v : {view}) outs(%m : {MAP})", f"%v: {view}, %m: {MAP}")
    assert codes(text) == []
    assert codes(text, stage="pipeline") == ["unsupported"]


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_cpp(arch):
    found = lines(UNROLL, arch)
    type = (
        "ConvTile<TileType::Mat, half, 768, pto::Layout::NC1HWC0, "
        "pto::ConvTileShape<1, 1, 8, 6, 16>>"
    )
    setup = {"map.SetFmapW(6);", "map.SetPadList(2, 2);", "map.SetPadValue((half)7);"}
    assert {f"{type} map;", *setup} <= set(found)
    assert ("map.SetDstStride(5);" in found) == (arch == "a5")
    assert f"SETFMATRIX<{type}, pto::SetFmatrixMode::FMATRIX_B_MANUAL>(map);" in found
    assert any(line.endswith("FMATRIX_A_MANUAL>(left, map, 0, k);") for line in found)
