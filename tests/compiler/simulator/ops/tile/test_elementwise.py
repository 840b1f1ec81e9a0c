import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.compiler.simulator.tile_kernels import DN, Tile, numbers, on_tiles, zeros

A, B = numbers(4, 16, low=-9), numbers(4, 16, seed=1)


@pytest.mark.parametrize(
    ("op", "wanted"),
    [
        ("tadd ins(<a b>)", A + B),
        ("tsub ins(<a b>)", A - B),
        ("tdiv ins(<a b>)", A / B),
        ("tmin ins(<a b>)", np.minimum(A, B)),
        ("tfmod ins(<a b>)", np.fmod(A, B)),
        ("tsubc ins(<a b a>)", A - B + A),
        ("taddsc ins(<a s b>)", A + 2 + B),
        ("tmuls ins(<a s>)", A * 2),
        ("tdivs ins(<a s>)", A / 2),
        ("tdivs ins(<s b>)", 2 / B),
        ("tlrelu ins(<a s>)", np.where(A > 0, A, A * 2)),
        ("taxpy ins(<a s>)", A * 2 + 1),
        ("texpands ins(<s>)", np.full(A.shape, 2)),
        ("trsqrt ins(<b>)", B**-0.5),
        ("trelu ins(<a>)", np.maximum(A, 0)),
        ("trowexpand ins(<a>)", A[:, :1].repeat(16, 1)),
        ("tcolexpand ins(<a>)", A[:1].repeat(4, 0)),
    ],
)
def test_each_element_is_computed(op, wanted):
    dst = np.ones(A.shape, np.float32)
    assert on_tiles(f"pto.{op} outs(<dst>)", a=A, b=B, s=("f32", 2), dst=dst) == []
    assert_allclose(dst, wanted, rtol=1e-6)


def test_integer_division_rounds_towards_zero():
    a, b, dst = A.astype(np.int32), B.astype(np.int32), zeros(4, 16, np.int32)
    on_tiles("pto.tdiv ins(<a b>) outs(<dst>)", a=a, b=b, dst=dst)
    assert_array_equal(dst, np.trunc(A / B))


def test_only_the_valid_part_is_written():
    dst = zeros(4, 16)
    a, result = Tile(A, "valid=3x5"), Tile(dst, "valid=3x5")
    on_tiles("pto.tneg ins(<a>) outs(<dst>)", a=a, dst=result)
    assert_array_equal(dst, np.pad(-A[:3, :5], ((0, 1), (0, 11))))


def test_a_column_is_broadcast_along_rows():
    a, column, dst = numbers(8, 16), numbers(8, 1, seed=2), zeros(8, 16)
    assert (
        on_tiles("pto.trowexpandsub ins(<a k>) outs(<dst>)", a=a, k=Tile(column, DN), dst=dst) == []
    )
    assert_array_equal(dst, a - column)


def test_a_block_of_unequal_values_is_repeated():
    block, dst = numbers(4, 8, seed=2), zeros(4, 16)
    found = on_tiles("pto.trowexpandmul ins(<a k>) outs(<dst>)", a=A, k=block, dst=dst)
    assert found == []
    assert_array_equal(dst, A * np.tile(block, 2))


@pytest.mark.parametrize(
    ("op", "precision", "wanted"),
    [
        ("fmod", "default", [0, 2, -1, np.nan]),
        ("fmod", "high_precision", [1, 2, -1, 5]),
        ("rem", "high_precision", [1, 2, 2, 5]),
    ],
)
def test_a_remainder_is_exact_only_with_high_precision(op, precision, wanted):
    a, b = (np.resize(np.float32(row), (1, 8)) for row in ([1e8, 5, -7, 5], [3, 3, 3, np.inf]))
    dst, asked = zeros(1, 8), f"{{precisionType = #pto<{op}_precision {precision}>}}"
    on_tiles(f"pto.t{op} ins(<a b>) outs(<dst>) {asked}", a=a, b=b, dst=dst)
    assert_array_equal(dst[0, :4], wanted)


def test_a_comparison_selects():
    a, b, mask, dst = numbers(4, 32), numbers(4, 32, seed=1), zeros(4, 32, np.uint8), zeros(4, 32)
    body = """pto.tcmp ins(%a, %b {cmpMode = #pto<cmp lt>} : {a}, {b}) outs(<mask>)
              pto.tsel ins(<mask a b tmp>) outs(<dst>)"""
    on_tiles(body, a=a, b=b, mask=mask, tmp=zeros(4, 32), dst=dst)
    assert_array_equal(mask[:, :4], np.packbits(a < b, axis=1, bitorder="little"))
    assert_array_equal(dst, np.minimum(a, b))


def test_a_partial_sum_copies_where_one_side_is_valid():
    dst = zeros(4, 16)
    on_tiles("pto.tpartadd ins(<a b>) outs(<dst>)", a=A, b=Tile(B, "valid=2x16"), dst=dst)
    assert_array_equal(dst, np.vstack([A[:2] + B[:2], A[2:]]))


def test_a_partial_maximum_keeps_the_winners_index():
    i, j = zeros(4, 16, np.int32), np.ones((4, 16), np.int32)
    dst, index = zeros(4, 16), zeros(4, 16, np.int32)
    on_tiles("pto.tpartargmax ins(<a b i j>) outs(<dst k>)", a=A, b=B, i=i, j=j, dst=dst, k=index)
    assert_array_equal(dst, np.maximum(A, B))
    assert_array_equal(index, B > A)
