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
