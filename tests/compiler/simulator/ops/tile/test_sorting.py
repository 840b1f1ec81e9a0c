import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.simulator.tile_kernels import DN, Tile, numbers, on_tiles, zeros


def test_sorting_and_merging():
    values = np.random.default_rng(0).permutation(128).astype(np.float32)[None]
    runs, merged = zeros(1, 256), zeros(1, 256)
    body = "pto.tsort32 ins(<a i>) outs(<runs>)\npto.tmrgsort ins(<runs length>) outs(<merged>)"
    indices = np.arange(128, dtype=np.uint32)[None]
    on_tiles(body, a=values, i=indices, runs=runs, merged=merged, length=("i32", 64))
    assert_array_equal(runs[0, ::2].reshape(4, 32), -np.sort(-values.reshape(4, 32)))
    assert_array_equal(merged[0, 1::2].view(np.uint32), np.argsort(-values[0]))


@pytest.mark.parametrize(
    ("stops", "wanted"), [("false", [9, 8, 7, 6, 5, 3, 2, 1]), ("true", [9, 8, 7, 6, 5, 0, 0, 0])]
)
def test_a_merge_may_stop_when_a_list_runs_out(stops, wanted):
    a, b, dst = zeros(1, 8), zeros(1, 8), zeros(1, 16)
    a[0, ::2], b[0, ::2] = [9, 7, 6, 5], [8, 3, 2, 1]
    body = f"""%n = arith.constant dense<0> : vector<4xi16>
               pto.tmrgsort ins(%a, %b, %tmp {{exhausted = {stops}}} : {{a}}, {{b}}, {{tmp}}) outs(%dst, %n : {{dst}}, vector<4xi16>)"""
    on_tiles(body, a=a, b=b, tmp=zeros(1, 16), dst=dst)
    assert list(dst[0, ::2]) == wanted


def test_a_histogram_is_cumulative_and_filtered():
    a, dst = numbers(32, 64, np.uint16, high=1024), zeros(32, 256, np.uint32)
    high = numbers(32, 1, np.uint8, high=4)
    on_tiles(
        "pto.thistogram ins(<a i>) outs(<dst>) {byte = 0 : i32}", a=a, i=Tile(high, DN), dst=dst
    )
    assert_array_equal(dst[:, 100], ((a >> 8 == high) & (a % 256 <= 100)).sum(axis=1))
