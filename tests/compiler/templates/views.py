"""A kernel that loads a tile through views and stores it again, around the statements tested."""

import numpy as np

from tests.compiler.templates.lowering import (
    both_results,
    lowered,
    on_vector_core,
    with_constants,
)
from tests.support import kernel

TYPES = {
    "VIEW": "!pto.tensor_view<?x?xf32>",
    "PART": "!pto.partition_tensor_view<4x16xf32>",
    "TILE": "!pto.tile_buf<vec, 4x16xf32>",
    "OPEN": "!pto.tile_buf<vec, 4x16xf32, valid=?x?>",
    "HALF": "!pto.tile_buf<vec, 4x8xf32>",
}
WINDOW = "sizes = [#4, #16] : VIEW -> PART"


def program(body, helper=""):
    """`%tile` is loaded from the top left of `%x` before `body`, and stored at `%y` after it."""
    text = helper + kernel(
        with_constants(f"""
        %view = pto.make_tensor_view %x, shape = [#8, #32], strides = [#32, #1] : VIEW
        %out = pto.make_tensor_view %y, shape = [#4, #16], strides = [#16, #1] : VIEW
        %top = pto.partition_view %view, offsets = [#0, #0], {WINDOW}
        %low = pto.partition_view %view, offsets = [%n, #16], {WINDOW}
        %result = pto.partition_view %out, offsets = [#0, #0], {WINDOW}
        %tile = pto.alloc_tile addr = #0:i64 : TILE
        %open = pto.alloc_tile addr = #0:i64 valid_row = #4 valid_col = #16 : OPEN
        %big = arith.cmpi sgt, %n, #2 : index
        pto.tload ins(%top : PART) outs(%tile : TILE)
        {body}
        pto.tstore ins(%tile : TILE) outs(%result : PART)"""),
        "%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %n: index",
    )
    for name, type in TYPES.items():
        text = text.replace(name, type)
    return on_vector_core(text)


X = np.arange(256, dtype=np.float32).reshape(8, 32)


def result(text, n):
    assert not any(left in lowered(text) for left in ("tile_buf", "tensor_view", "conversion_cast"))
    (_, wanted), (_, found) = both_results(text, X, np.zeros((4, 16), np.float32), n)
    np.testing.assert_array_equal(found, wanted)
    return found
