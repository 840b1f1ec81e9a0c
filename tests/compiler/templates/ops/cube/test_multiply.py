import numpy as np
import pytest

import pto_ls
from tests.compiler.simulator.tile_kernels import numbers, zeros
from tests.compiler.templates.ops.cube.kernels import (
    MULTIPLY,
    PRODUCT,
    Kernel,
    exact,
    multiplied,
)


@pytest.mark.parametrize("compact", ["", ", compact=1"])
@pytest.mark.parametrize("dtype", [np.float16, np.int8])
@pytest.mark.parametrize("order", ["NZ", "ZN"])
def test_a_valid_part_much_smaller_than_its_tile(order, dtype, compact):
    a, b = numbers(64, 64, dtype), numbers(64, 64, dtype, seed=1)
    out = zeros(10, 40, np.int32 if dtype == np.int8 else np.float32)
    k = Kernel()
    k.staged("a", a, order)
    k.staged("b", b, order)
    k.tile("left", "left", (64, 64), dtype, options=f"valid=10x50{compact}")
    k.tile("right", "right", (64, 64), dtype, "ZN", f"valid=50x40{compact}")
    k.tile("acc", "acc", (64, 64), out.dtype, options=f"valid=10x40{compact}")
    k.extract("a", 0, 0, "left")
    k.extract("b", 0, 0, "right")
    k.add(MULTIPLY)
    k.store("acc", out)
    k.run()
    assert np.array_equal(out, exact(a[:10, :50], b[:50, :40]))


@pytest.mark.parametrize("compact", ["", "compact=1"])
@pytest.mark.parametrize(
    ("dtype", "order", "sizes"),
    [
        (np.float16, "NZ", (1, 33, 64)),
        (np.float16, "ZN", (47, 1, 17)),
        (np.float32, "NZ", (17, 9, 1)),
        (np.float32, "ZN", (33, 7, 33)),
        (np.int8, "NZ", (1, 33, 1)),
        (np.int8, "ZN", (35, 63, 15)),
    ],
)
def test_dynamic_shapes_down_to_one_row_or_column(dtype, order, sizes, compact):
    a, b = numbers(64, 64, dtype), numbers(64, 64, dtype, seed=1)
    out, k = zeros(64, 64, np.int32 if dtype == np.int8 else np.float32), Kernel()
    for name, size in zip("mkn", sizes, strict=True):
        k.index(name, size)
    for name, array, valid in (("a", a, "mk"), ("b", b, "kn")):
        k.view(f"{name}_gm", array)
        k.tile(name, "mat", (64, 64), dtype, order, valid=valid)
        k.add(f"pto.tload ins(<{name}_gm>) outs(<{name}>)")
    k.tile("left", "left", (64, 64), dtype, "NZ", compact, "mk")
    k.tile("right", "right", (64, 64), dtype, "ZN", compact, "kn")
    k.tile("acc", "acc", (64, 64), out.dtype, "NZ", compact, "mn")
    k.add("pto.tmov ins(<a>) outs(<left>)", "pto.tmov ins(<b>) outs(<right>)", MULTIPLY)
    k.store("acc", out)
    k.run()
    rows, depth, cols = sizes
    wanted = np.zeros_like(out)
    wanted[:rows, :cols] = exact(a[:rows, :depth], b[:depth, :cols])
    assert np.array_equal(out, wanted)


def test_bias_and_accumulation():
    k, bias = multiplied(), numbers(1, 48)
    k.staged("row", bias, "ND")
    k.tile("bias", "bias", bias.shape, "f32", "ND")
    k.add(
        "pto.tmov ins(<row>) outs(<bias>)",
        "pto.tmatmul.bias ins(<left right bias>) outs(<acc>)",
        "pto.tmatmul.acc ins(<acc left right>) outs(<acc>)",
    )
    out = k.store("acc", zeros(32, 48))
    k.run()
    assert np.array_equal(out, 2 * PRODUCT + bias)


def test_adding_into_another_accumulator_is_unsupported():
    k = multiplied()
    k.tile("other", "acc", (32, 48), "f32")
    k.add("pto.tmatmul.acc ins(<acc left right>) outs(<other>)")
    k.store("acc", zeros(32, 48))
    assert k.refusal()[0] == "unsupported"


@pytest.mark.parametrize("other", [0, 1])
def test_an_accumulator_that_is_chosen_at_run_time_is_checked(other):
    k = multiplied()
    k.tile("spare", "acc", (32, 48), "f32")
    k.index("other", other)
    k.add(
        "%is_other = arith.cmpi ne, %other, %c0 : index",
        "%chosen = arith.select %is_other, %spare, %acc : {acc}",
        "pto.tmatmul.acc ins(<acc left right>) outs(%chosen : {acc})",
    )
    out = k.store("acc", zeros(32, 48))
    if other:
        with pytest.raises(pto_ls.CompileError, match="trap"):
            k.run()
    else:
        k.run()
        assert np.array_equal(out, 2 * PRODUCT)
