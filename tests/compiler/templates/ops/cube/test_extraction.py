import ml_dtypes
import numpy as np
import pytest

from tests.compiler.simulator.tile_kernels import numbers, zeros
from tests.compiler.templates.ops.cube.kernels import MULTIPLY, Kernel, exact

ELEMENTS = [np.float16, ml_dtypes.bfloat16, np.float32, np.int8, ml_dtypes.float8_e4m3fn]


@pytest.mark.parametrize("order", ["NZ", "ZN"])
@pytest.mark.parametrize("dtype", ELEMENTS)
def test_windows_of_both_operands_are_multiplied(dtype, order):
    a, b = numbers(96, 128, dtype), numbers(128, 96, dtype, seed=1)
    k = Kernel()
    k.staged("a", a, order)
    k.staged("b", b, order)
    k.operands(32, 64, 32, dtype)
    k.index("row", 32)
    k.extract("a", 64, 32, "left")
    k.extract("b", "row", 64, "right")
    k.add(MULTIPLY)
    out = k.store("acc", zeros(32, 32, np.int32 if dtype == np.int8 else np.float32))
    k.run()
    assert np.array_equal(out, exact(a[64:, 32:96], b[32:96, 64:]))


def test_one_row_is_multiplied_as_a_vector():
    a, b = numbers(1, 512, np.float16), numbers(256, 32, np.float16, seed=1)
    k = Kernel()
    k.staged("a", a, "ND")
    k.staged("b", b)
    k.operands(1, 256, 32, np.float16)
    k.extract("a", 0, 256, "left")
    k.add("pto.tmov ins(<b>) outs(<right>)", MULTIPLY.replace("tmatmul", "tgemv"))
    out = k.store("acc", zeros(1, 32))
    k.run()
    assert np.array_equal(out, exact(a[:, 256:], b))


def extraction(scalar, order, row, col, options=""):
    k = Kernel()
    k.tile("src", "mat", (128, 256), scalar, order)
    k.tile("dst", "left", (64, 128), scalar, options=options)
    k.extract("src", row, col, "dst")
    return k


@pytest.mark.parametrize(
    ("scalar", "order", "options", "expected"),
    [
        ("f16", "NZ", "", [4, 8, 4, 8, 8, 4]),
        ("f16", "ZN", "", [8, 4, 8, 4, 16, 4]),
        ("f32", "ZN", "", [8, 8, 8, 8, 16, 4]),
        ("f16", "NZ", "valid=20x40, compact=1", [4, 8, 2, 3, 8, 2]),
        ("i8", "ZN", "valid=20x32, compact=1", [8, 2, 2, 1, 16, 2]),
        ("!pto.f4E2M1x2", "NZ", "", [4, 2, 4, 2, 8, 4]),
        ("!pto.f4E2M1x2", "ZN", "valid=64x64, compact=1", [8, 1, 4, 1, 16, 4]),
    ],
)
def test_controls_count_blocks_of_the_source(scalar, order, options, expected):
    assert extraction(scalar, order, 64, 128, options).controls() == [expected]


@pytest.mark.parametrize(
    ("scalar", "order", "row", "col", "unit"),
    [
        ("f16", "NZ", 8, 0, 16),
        ("i8", "NZ", 0, 16, 32),
        ("i8", "ZN", 16, 0, 32),
        ("f32", "ZN", 0, 8, 16),
    ],
)
def test_an_offset_inside_a_fractal_is_refused(scalar, order, row, col, unit):
    code, message = extraction(scalar, order, row, col).refusal()
    assert code == "alignment"
    assert message.endswith(f"multiple of {unit}")


@pytest.mark.parametrize(
    ("offset", "is_refused"),
    [
        ("arith.muli %i, %c16", False),
        ("arith.muli %i, %c8", True),
        ("arith.addi %whole, %c4", True),
        ("arith.addi %unknown, %c4", False),
        ("arith.subi %i, %i", False),
    ],
)
def test_a_computed_offset_is_refused_where_it_must_miss_the_fractals(offset, is_refused):
    k = extraction("f16", "NZ", "row", 0)
    k.index("unknown", 12)
    k.body[:0] = [
        "scf.for %i = %c0 to %c4 step %c1 {",
        "%whole = arith.muli %unknown, %c32 : index",
        f"%row = {offset} : index",
    ]
    k.add("}")
    if is_refused:
        assert k.refusal()[0] == "alignment"
    else:
        assert "pto.load_cbuf_to_ca" in k.lowered()
