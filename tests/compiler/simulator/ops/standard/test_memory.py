import numpy as np

from tests.compiler.simulator.tile_kernels import result_of


def test_a_subview_of_a_memref():
    body = """%part = memref.subview %m[1, 2] [2, 2] [1, 1] : memref<4x4xf32> to memref<2x2xf32, strided<[4, 1], offset: 6>>
              %r = memref.load %part[%c1, %c1] : memref<2x2xf32, strided<[4, 1], offset: 6>>"""
    assert result_of(body, "f32", "%m: memref<4x4xf32>", np.arange(16, dtype=np.float32)) == 11
