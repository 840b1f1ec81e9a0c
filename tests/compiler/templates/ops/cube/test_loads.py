import numpy as np
import pytest

from tests.compiler.simulator.tile_kernels import numbers, zeros
from tests.compiler.templates.ops.cube.kernels import MULTIPLY, Kernel, exact


@pytest.mark.parametrize("order", ["NZ", "ZN"])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
def test_either_view_layout_fills_either_fractal_order(layout, order):
    a, b = numbers(20, 40, np.float16), numbers(40, 24, np.float16, seed=1)
    k = Kernel()
    k.staged("a", layout(a), order, (64, 64))
    k.staged("b", layout(b), order, (64, 64))
    k.tile("left", "left", (32, 48), "f16", options="valid=20x40")
    k.tile("right", "right", (48, 32), "f16", "ZN", "valid=40x24")
    k.tile("acc", "acc", (32, 32), "f32", options="valid=20x24")
    k.extract("a", 0, 0, "left")
    k.extract("b", 0, 0, "right")
    k.add(MULTIPLY)
    out = k.store("acc", zeros(20, 24))
    k.run()
    assert np.array_equal(out, exact(a, b))
