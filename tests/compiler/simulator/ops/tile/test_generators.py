import numpy as np
from numpy.testing import assert_array_equal

from tests.compiler.simulator.tile_kernels import on_tiles, zeros


def test_generators():
    row, lower = zeros(1, 16, np.int32), zeros(8, 16)
    body = "pto.tci ins(<s>) outs(<row>) {descending = true}\npto.ttri ins(<s>) outs(<lower>)"
    on_tiles(body, s=("i32", 2), row=row, lower=lower)
    assert_array_equal(row[0], 2 - np.arange(16))
    assert_array_equal(lower, np.tri(8, 16, 2))


def test_random_bits_are_philox():
    dst = zeros(1, 256, np.uint32)
    on_tiles("pto.trandom ins(<z z z z z z>) outs(<dst>)", z=("i32", 0), dst=dst)
    assert list(dst[0, :4]) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
