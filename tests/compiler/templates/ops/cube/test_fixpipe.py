import numpy as np
import pytest

from tests.compiler.simulator.tile_kernels import zeros
from tests.compiler.templates.ops.cube.kernels import (
    MULTIPLY,
    ON_FIRST_CORE,
    PRODUCT,
    A,
    B,
    Kernel,
    in_fractals,
    multiplied,
)

# The vector core waits until the cube is done.
TO_VECTOR = "pto.set_intra_block <PIPE_FIX>, 0 }", "pto.wait_intra_block <PIPE_MTE3>, 0"


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("order", "CF")
def test_stores_convert_and_lay_out(order, dtype):
    k = multiplied()
    out = k.store("acc", np.zeros((32, 48), dtype, order))
    k.run()
    assert np.array_equal(out, PRODUCT)


def test_a_store_adds_after_relu():
    k = multiplied()
    modes = (
        "{atomicType = #pto<atomic_type atomic_add>, reluPreMode = #pto<relu_pre_mode normal_relu>}"
    )
    out = k.store("acc", zeros(32, 48) + 1, modes)
    k.run()
    assert np.array_equal(out, np.maximum(PRODUCT, 0) + 1)


def test_a_store_quantises_by_a_scalar():
    k, out = multiplied(), zeros(32, 48, np.int8)
    k.view("out", out)
    k.add(
        f"%scale = arith.constant {np.float32(0.5).view(np.uint32)} : i64",
        "pto.tstore ins(%acc : {acc}, %scale : i64) outs(<out>)",
    )
    k.run()
    assert np.array_equal(out, np.rint(PRODUCT / 2))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_window_of_the_accumulator_feeds_the_next_product(dtype):
    k, identity = multiplied(), np.eye(32, dtype=dtype)
    k.staged("eye", identity)
    k.tile("part", "mat", (16, 32), dtype)
    k.tile("left2", "left", (16, 32), dtype)
    k.tile("right2", "right", (32, 32), dtype, "ZN")
    k.tile("acc2", "acc", (16, 32), "f32")
    k.extract("acc", 5, 16, "part")
    k.add(
        "pto.tmov ins(<part>) outs(<left2>)",
        "pto.tmov ins(<eye>) outs(<right2>)",
        "pto.tmatmul ins(<left2 right2>) outs(<acc2>)",
    )
    out = k.store("acc2", zeros(16, 32))
    k.run()
    assert np.array_equal(out, PRODUCT[5:21, 16:])


def test_an_accumulator_is_inserted_into_a_vector_tile():
    k = multiplied()
    k.body.insert(0, "pto.section.cube {")
    k.tile("big", "vec", (40, 64), "f32", "ND")
    k.insert("acc", 3, 8, "big")
    k.add(TO_VECTOR[0], ON_FIRST_CORE, TO_VECTOR[1])
    out = k.store("big", zeros(40, 64))
    k.add("} }")
    k.run()
    assert np.array_equal(out[3:35, 8:56], PRODUCT)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_fractals_in_a_vector_tile_are_32_bytes_wide(dtype):
    k, wanted = multiplied(), in_fractals(PRODUCT.astype(dtype))
    k.body.insert(0, "pto.section.cube {")
    k.tile("boxed", "vec", (32, 48), dtype)
    k.fractals("out", out := np.zeros_like(wanted))
    k.insert("acc", 0, 0, "boxed")
    k.add(TO_VECTOR[0], ON_FIRST_CORE, TO_VECTOR[1], "pto.tstore ins(<boxed>) outs(<out>) } }")
    k.run()
    assert np.array_equal(out, wanted)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_fractals_go_from_and_to_global_memory_as_they_are(dtype):
    k, wanted = Kernel(), in_fractals(PRODUCT.astype(dtype))
    k.fractals("a_gm", in_fractals(A))
    k.fractals("out", out := np.zeros_like(wanted))
    k.tile("a", "mat", A.shape, A.dtype)
    k.staged("b", B)
    k.operands(32, 32, 48, np.float16)
    k.add("pto.tload ins(<a_gm>) outs(<a>)", "pto.tmov ins(<a>) outs(<left>)")
    k.add("pto.tmov ins(<b>) outs(<right>)", MULTIPLY, "pto.tstore ins(<acc>) outs(<out>)")
    k.run()
    assert np.array_equal(out, wanted)


def test_a_column_inside_a_fractal_of_the_accumulator_is_refused():
    k = multiplied()
    k.tile("part", "mat", (16, 16), "f16")
    k.extract("acc", 0, 8, "part")
    assert k.refusal()[0] == "alignment"


@pytest.mark.parametrize("op", ["tmov", "textract"])
def test_the_first_core_gets_the_first_half(op):
    k, wanted = multiplied(), PRODUCT[:16]
    k.body.insert(0, "pto.section.cube {")
    k.tile("half", "vec", wanted.shape, "f32", "ND")
    if op == "tmov":
        k.add("pto.tmov ins(<acc>) outs(<half>)")
    else:
        k.extract("acc", 0, 0, "half")
    k.body[-1] += " {accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_m>}"
    k.add(TO_VECTOR[0], ON_FIRST_CORE, TO_VECTOR[1])
    out = k.store("half", zeros(*wanted.shape))
    k.add("} }")
    k.run()
    assert np.array_equal(out, wanted)
