import pytest
from numpy.testing import assert_array_equal

import pto_ls
from tests.compiler.simulator.tile_kernels import expand, numbers, zeros
from tests.support import compiled, kernel

TYPES = {
    "whole": "!pto.tensor_view<?x?xf32>",
    "rows": "!pto.partition_tensor_view<6x64xf32>",
    "part": "!pto.partition_tensor_view<2x64xf32>",
    "out": "!pto.partition_tensor_view<2x64xf32>",
    "tile": "!pto.tile_buf<vec, 2x64xf32>",
}


@pytest.mark.parametrize("lowered", [False, True])
@pytest.mark.parametrize(("policy", "first"), [("default", 3), ("l2_bypass", 4)])
def test_a_window_of_a_window_is_loaded_with_an_offset_in_bytes(policy, first, lowered):
    body = f"""%from = pto.make_tensor_view %x, shape = [%c8, %c64], strides = [%c64, %c1] : {{whole}}
    %to = pto.make_tensor_view %y, shape = [%c2, %c64], strides = [%c64, %c1] : {{whole}}
    %rows = pto.partition_view %from, offsets = [%c1, %c0], sizes = [%c6, %c64] : {{whole}}
    %part = pto.partition_view %rows, offsets = [%c2, %c0], sizes = [%c2, %c64] : {{rows}}
    %out = pto.partition_view %to, offsets = [%c0, %c0], sizes = [%c2, %c64] : {{whole}}
    %tile = pto.alloc_tile : {{tile}}
    pto.tload ins(<part>) outs(<tile>) {{cache_policy = #pto.load_cache_policy<{policy}>}} offset = %bytes : i64
    pto.tstore ins(<tile>) outs(<out>)"""
    parameters = "%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %bytes: i64"
    text = kernel(expand(body, TYPES), parameters, "pto.kernel_kind = #pto.kernel_kind<vector>")
    if lowered:
        text = compiled(text, "a5", backend="vpto", output="vpto")
    x, y = numbers(8, 64), zeros(2, 64)
    assert pto_ls.run(pto_ls.parse(text, "a5"), "kernel", x, y, 256) == []
    assert_array_equal(y, x[first : first + 2])
