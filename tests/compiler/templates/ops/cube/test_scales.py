import ml_dtypes
import numpy as np
import pytest

from tests.compiler.simulator.tile_kernels import numbers, zeros
from tests.compiler.templates.ops.cube.kernels import Kernel

FP8, SCALE = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e8m0fnu
DEPTH = 512


def scales(lines):
    exponents = np.random.default_rng(lines).integers(125, 130, (lines, DEPTH // 32), np.uint8)
    return exponents.view(SCALE)


def scaled(lines, factors):
    return lines.astype(np.float64) * factors.astype(np.float64).repeat(32, axis=1)


def load_scales(k, operand, factors, order):
    """`factors` has a row for each of the operand's lines."""
    if len(factors) == 1:
        k.view(f"{operand}_gm", factors)
    else:
        boxes = factors.reshape(-1, 16, DEPTH // 64, 2).swapaxes(1, 2).copy()
        k.fractals(f"{operand}_gm", boxes, "mx_a_zz" if order == "ZZ" else "mx_b_nn")
    shape = factors.shape if order == "ZZ" else factors.T.shape
    for name, space in ((f"{operand}_l1", "mat"), (f"{operand}_scale", "scaling")):
        k.tile(name, space, shape, SCALE, order, "fractal=32")
    k.add(
        f"pto.tload ins(<{operand}_gm>) outs(<{operand}_l1>)",
        f"pto.tget_scale_addr ins(<{operand}>) outs(<{operand}_scale>)",
        f"pto.tmov ins(<{operand}_l1>) outs(<{operand}_scale>)",
    )


@pytest.mark.parametrize(("product", "rows"), [("tmatmul", 32), ("tgemv", 1)])
def test_scales_reach_the_multiply(product, rows):
    a, b = numbers(rows, DEPTH, FP8), numbers(DEPTH, 64, FP8, seed=1)
    k, a_scales, b_scales = Kernel(), scales(rows), scales(64)
    k.staged("a", a, "NZ" if rows > 1 else "ND")
    k.staged("b", b)
    k.tile("ahead", "right", (64, 64), FP8, "ZN")  # keeps the operand away from address 0
    k.operands(rows, DEPTH, 64, FP8)
    k.extract("b", 0, 0, "ahead")
    k.add("pto.tmov ins(<a>) outs(<left>)", "pto.tmov ins(<b>) outs(<right>)")
    k.add("scf.for %trip = %c0 to %c2 step %c1 {")
    load_scales(k, "left", a_scales, "ZZ")
    load_scales(k, "right", b_scales, "NN")
    k.add("}", f"pto.{product}.mx ins(<left left_scale right right_scale>) outs(<acc>)")
    out = k.store("acc", zeros(rows, 64))
    k.extract("b", 0, 0, "ahead")
    k.run()
    assert np.array_equal(out, scaled(a, a_scales) @ scaled(b.T, b_scales).T)
