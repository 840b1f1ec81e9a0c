import numpy as np

import pto_ls
from tests.compiler.pipeline.vpto.lowering import lowered


def test_memref_windows_become_pointer_offsets():
    whole, part = "memref<4x8xf32>", "memref<2x2xf32, strided<[16, 1], offset: ?>>"
    body = f"""
        %part = memref.subview %m[%row, 3] [2, 2] [2, 1] : {whole} to {part}
        %x = memref.load %part[#1:index, #1:index] : {part}
        memref.store %x, %m[#0:index, #0:index] : {whole}
    """
    text, data = lowered(body, f"%m: {whole}, %row: index"), np.arange(32, dtype=np.float32)
    assert "memref" not in text
    pto_ls.run(pto_ls.parse(text, "a5"), "kernel", data, 1)
    assert data[0] == 3 * 8 + 4


def test_a_reinterpreted_memref_counts_from_its_allocation():
    whole, tail = "memref<32xf32>", "memref<8xf32, strided<[1], offset: 4>>"
    rows, open = "memref<2x4xf32, strided<[8, 1], offset: 2>>", "strided<[8, 1], offset: ?>>"
    cast = f"memref<?x4xf32, {open}"
    body = f"""
        %tail = memref.subview %m[4] [8] [1] : {whole} to {tail}
        %rows = memref.reinterpret_cast %tail to offset: [2], sizes: [2, 4], strides: [8, 1]
          : {tail} to {rows}
        %open = memref.cast %rows : {rows} to {cast}
        %count = memref.dim %open, #0:index : {cast}
        %x = memref.load %open[#1:index, %count] : {cast}
        memref.store %x, %m[#0:index] : {whole}
    """
    data = np.arange(32, dtype=np.float32)
    pto_ls.run(pto_ls.parse(lowered(body, f"%m: {whole}"), "a5"), "kernel", data)
    assert data[0] == 2 + 8 + 2
