import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.simulator.tile_kernels import (
    NZ,
    ZN,
    Tile,
    numbers,
    on_tiles,
    zeros,
)

A, B = numbers(32, 64, np.float16), numbers(64, 32, np.float16, seed=1)
PRODUCT = A.astype(np.float32) @ B.astype(np.float32)
TYPES = {
    "left": f"!pto.tile_buf<left, 32x32xf16, {NZ}>",
    "right": f"!pto.tile_buf<right, 32x32xf16, {ZN}>",
    "acc": f"!pto.tile_buf<acc, 32x32xf32, {NZ}, fractal=1024>",
}
MULTIPLY = """
%left = pto.alloc_tile : {left}
%right = pto.alloc_tile : {right}
%acc = pto.alloc_tile : {acc}
pto.textract ins(%a, %c0, %c0 : {a}, index, index) outs(<left>)
pto.textract ins(%b, %c0, %c0 : {b}, index, index) outs(<right>)
pto.tmatmul ins(<left right>) outs(<acc>)
pto.textract ins(%a, %c0, %c32 : {a}, index, index) outs(<left>)
pto.textract ins(%b, %c32, %c0 : {b}, index, index) outs(<right>)
pto.tmatmul.acc ins(<acc left right>) outs(<acc>)
"""


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_a_product_is_accumulated_over_k(arch):
    out = np.ones((32, 32), np.float32)
    store = "pto.tstore ins(<acc>) outs(<out_view>) {atomicType = #pto<atomic_type atomic_add>}"
    operands = {"a": Tile(A, NZ, "mat"), "b": Tile(B, NZ, "mat"), "out": Tile(out, space="gm")}
    assert on_tiles(MULTIPLY + store, arch, TYPES, **operands) == []
    assert_array_equal(out, PRODUCT + 1)


def test_an_accumulator_is_scaled_and_rectified_on_its_way_out():
    out, word = zeros(32, 32, np.int8), int(np.float32(0.5).view(np.uint32))
    store = "pto.tstore ins(%acc : {acc}, %q : i64) outs(<out_view>) {reluPreMode = #pto<relu_pre_mode normal_relu>}"
    operands = {"a": Tile(A - 4, NZ, "mat"), "b": Tile(B, NZ, "mat"), "out": Tile(out, space="gm")}
    on_tiles(MULTIPLY + store, "a5", TYPES, q=("i64", word), **operands)
    assert_array_equal(out, np.clip(np.rint((A - 4.0) @ B.astype(float) / 2), 0, 127))


@pytest.mark.parametrize(("mode", "shape"), [("m", (16, 32)), ("n", (32, 16))])
@pytest.mark.parametrize(
    "move", ["tmov ins(<acc>)", "textract ins(%acc, %c0, %c0 : {acc}, index, index)"]
)
def test_the_first_vector_core_gets_the_first_half(move, mode, shape):
    half = zeros(*shape)
    split = (
        f"pto.{move} outs(<half>) {{accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_{mode}>}}"
    )
    on_tiles(MULTIPLY + split, "a5", TYPES, a=Tile(A, NZ, "mat"), b=Tile(B, NZ, "mat"), half=half)
    assert_array_equal(half, PRODUCT[: shape[0], : shape[1]])


def test_a_split_extraction_halves_the_source_whatever_the_destination_holds():
    whole = zeros(32, 32)
    split = """pto.textract ins(%acc, %c0, %c0 : {acc}, index, index) outs(<whole>)
               {accToVecMode = #pto.acc_to_vec_mode<dual_mode_split_m>}"""
    on_tiles(MULTIPLY + split, "a5", TYPES, a=Tile(A, NZ, "mat"), b=Tile(B, NZ, "mat"), whole=whole)
    assert_array_equal(whole, np.vstack([PRODUCT[:16], zeros(16, 32)]))


def test_boxes_lie_column_by_column():
    flat = zeros(128, 16, np.float16)
    body = """%at = arith.constant 0 : i64
              %boxed = pto.alloc_tile addr = %at : {boxed}
              %plain = pto.alloc_tile addr = %at : {flat}
              pto.tmov ins(<a>) outs(<boxed>)
              pto.tmov ins(%plain : {flat}) outs(<flat>)"""
    on_tiles(body, types={"boxed": f"!pto.tile_buf<vec, 32x64xf16, {NZ}>"}, a=A, flat=flat)
    assert_array_equal(flat, np.vstack(np.hsplit(A, 4)))


@pytest.mark.parametrize("binds_first", [True, False])
def test_each_group_of_a_microscaled_product_has_its_scale(binds_first):
    a, b = (numbers(*shape, ml_dtypes.float8_e4m3fn) for shape in ((16, 64), (64, 32)))
    by_row, by_column = (2.0 ** numbers(*shape, low=-2, high=3) for shape in ((16, 2), (2, 32)))
    zz, nn = (f"blayout={o}_major, slayout={o}_major, fractal=32" for o in ("row", "col"))
    types = {
        "left": f"!pto.tile_buf<left, 16x64xf8E4M3FN, {NZ}>",
        "right": f"!pto.tile_buf<right, 64x32xf8E4M3FN, {ZN}>",
        "left_scale": f"!pto.tile_buf<scaling, 16x2x!pto.f8E8M0, {zz}>",
        "right_scale": f"!pto.tile_buf<scaling, 2x32x!pto.f8E8M0, {nn}>",
        "acc": f"!pto.tile_buf<acc, 16x32xf32, {NZ}, fractal=1024>",
    }
    moves = zip(["a", "b", "a_scale", "b_scale"], types, strict=False)
    fill = [f"pto.tmov ins(<{source}>) outs(<{target}>)" for source, target in moves]
    bind = [f"pto.tget_scale_addr ins(<{side}>) outs(<{side}_scale>)" for side in ("left", "right")]
    body = [
        *(f"%{name} = pto.alloc_tile : {{{name}}}" for name in types),
        *(bind + fill if binds_first else fill + bind),
        "pto.tmatmul.mx ins(<left left_scale right right_scale>) outs(<acc>)",
        "pto.tstore ins(<acc>) outs(<out_view>)",
    ]
    out = zeros(16, 32)
    operands = {
        "a": Tile(a, NZ, "mat"),
        "b": Tile(b, NZ, "mat"),
        "a_scale": Tile(by_row.astype(ml_dtypes.float8_e8m0fnu), zz, "mat"),
        "b_scale": Tile(by_column.astype(ml_dtypes.float8_e8m0fnu), nn, "mat"),
        "out": Tile(out, space="gm"),
    }
    assert on_tiles("\n".join(body), "a5", types, **operands) == []
    wanted = a.astype(float) * by_row.repeat(32, 1) @ (b.astype(float) * by_column.repeat(32, 0))
    assert_array_equal(out, wanted)


@pytest.mark.parametrize(("mode", "rounded"), [("round_even", 1), ("round_away", 1 + 2**-10)])
def test_tf32_rounds_the_factors(mode, rounded):
    types = {name: type.replace("f16", "f32") for name, type in TYPES.items()}
    ties, out = np.full((32, 32), 1 + 2**-11, np.float32), zeros(32, 32)
    body = f"""%left = pto.alloc_tile : {{left}}
    %right = pto.alloc_tile : {{right}}
    %acc = pto.alloc_tile : {{acc}}
    pto.tmov ins(<a>) outs(<left>)
    pto.tmov ins(<b>) outs(<right>)
    pto.tmatmul ins(<left right>) outs(<acc>) {{tf32_mode = #pto<tf32_mode {mode}>}}
    pto.tstore ins(<acc>) outs(<out_view>)"""
    a, b = (Tile(array, NZ, "mat") for array in (ties, np.eye(32, dtype=np.float32)))
    assert on_tiles(body, "a5", types, a=a, b=b, out=Tile(out, space="gm")) == []
    assert (out == rounded).all()
