import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.simulator.tile_kernels import DN, Tile, numbers, on_tiles, zeros


@pytest.mark.parametrize(
    ("mode", "wanted"),
    [
        ("RINT", [2, 2, -2]),
        ("ROUND", [2, 3, -3]),
        ("FLOOR", [1, 2, -3]),
        ("TRUNC", [1, 2, -2]),
        ("NONE", [1, 2, -2]),
    ],
)
def test_conversion_rounds_as_told(mode, wanted):
    a, dst = np.resize(np.float32([1.5, 2.5, -2.5]), (1, 8)), zeros(1, 8, np.int32)
    on_tiles(
        f"pto.tcvt ins(%a {{rmode = #pto<round_mode {mode}>}} : {{a}}) outs(<dst>)", a=a, dst=dst
    )
    assert list(dst[0, :3]) == wanted


@pytest.mark.parametrize("is_column", [True, False])
def test_quantisation_saturates(is_column):
    a, factors, dst = numbers(8, 32, low=-99, high=99), numbers(8, 1), zeros(8, 32, np.int8)
    body = "pto.tquant ins(<a k>) outs(<dst>) {quant_type = #pto<quant_type INT8_SYM>}"
    on_tiles(body, a=a, k=Tile(factors, DN) if is_column else factors.T, dst=dst)
    assert_array_equal(dst, np.clip(a * factors, -128, 127))


def test_microscaling_keeps_the_values():
    a = numbers(8, 128) * np.float32(2.0) ** np.arange(-4, 4, dtype=np.float32)[:, None]
    dst, exponents = zeros(8, 128, np.int8), zeros(1, 32, np.uint8)
    body = "pto.tquant.mx ins(<a>) outs(<dst e peak k>) {quant_type = #pto<quant_type MXFP8>}"
    on_tiles(body, a=a, dst=dst, e=exponents, peak=zeros(1, 32), k=Tile(zeros(1, 64), "valid=1x32"))
    scales = 2.0 ** (exponents.astype(int) - 127).reshape(8, 4).repeat(32, axis=1)
    assert_array_equal(dst.view(ml_dtypes.float8_e4m3fn).astype(float) * scales, a)


def test_dequantisation_takes_a_scale_and_an_offset_for_each_row():
    a, scales, offsets, dst = (
        numbers(8, 32, np.int8),
        numbers(8, 1),
        numbers(8, 1, seed=1),
        zeros(8, 32),
    )
    on_tiles(
        "pto.tdequant ins(<a k z>) outs(<dst>)",
        a=a,
        k=Tile(scales, DN),
        z=Tile(offsets, DN),
        dst=dst,
    )
    assert_array_equal(dst, (a - offsets) * scales)


@pytest.mark.parametrize(("arch", "wanted"), [("a3", 2**31 - 1), ("a5", -(2**31))])
def test_only_a5_lets_a_wide_integer_wrap(arch, wanted):
    a, dst = np.full((1, 8), 2.0**31, np.float32), zeros(1, 8, np.int32)
    on_tiles("pto.tcvt ins(<a>) outs(<dst>)", arch, a=a, dst=dst)
    assert dst[0, 0] == wanted
