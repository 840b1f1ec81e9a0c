import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.simulator.tile_kernels import Tile, numbers, on_tiles, zeros

A = np.arange(128, dtype=np.float32).reshape(8, 16)


def test_gather_and_scatter_by_index_are_inverse():
    order = np.random.default_rng(0).permutation(128).astype(np.int32).reshape(8, 16)
    picked, back = zeros(8, 16), zeros(8, 16)
    body = "pto.tgather ins(<a i>) outs(<picked>)\npto.tscatter ins(<picked i>) outs(<back>)"
    on_tiles(body, a=A, i=order, picked=picked, back=back)
    assert_array_equal(picked, order)
    assert_array_equal(back, A)


@pytest.mark.parametrize(
    ("pattern", "axis", "kept"),
    [
        ("P0101", "row", np.s_[:, ::2]),
        ("P1010", "row", np.s_[:, 1::2]),
        ("P0100", "col", np.s_[2::4]),
    ],
)
def test_mask_patterns(pattern, axis, kept):
    picked, back, wanted = zeros(*A[kept].shape), np.ones_like(A), np.zeros_like(A)
    mask = f"{{maskPattern = #pto.mask_pattern<{pattern}>}}"
    body = f"""pto.tgather ins(%a, {mask} : {{a}}, "{axis}") outs(<picked>)
               pto.tscatter ins(%picked, {mask} : {{picked}}, "{axis}") outs(<back>)"""
    on_tiles(body, a=A, picked=picked, back=back)
    wanted[kept] = A[kept]
    assert_array_equal(picked, A[kept])
    assert_array_equal(back, wanted)


def test_gather_by_comparison():
    a, dst, counts = numbers(2, 16), zeros(2, 16, np.int32), zeros(1, 8, np.int32)
    body = "pto.tgather ins(<a k tmp>) outs(<dst counts>) {cmpMode = #pto<cmp gt>}"
    on_tiles(body, a=a, k=("f32", 5), tmp=zeros(2, 32, np.int8), dst=dst, counts=counts)
    assert_array_equal(counts[0, :2], (a > 5).sum(axis=1))
    assert_array_equal(dst[1, : counts[0, 1]], 16 + np.flatnonzero(a[1] > 5))


def test_gather_of_blocks():
    offsets, dst = 32 * numbers(2, 8, np.uint32, high=16), zeros(2, 64)
    on_tiles("pto.tgatherb ins(<a at>) outs(<dst>)", a=A, at=offsets, dst=dst)
    assert_array_equal(dst, A.reshape(16, 8)[offsets // 32].reshape(2, 64))


@pytest.mark.parametrize(("mode", "last"), [("clamp", A[7]), ("wrap", A[1]), ("zero", 0 * A[0])])
def test_rows_of_a_table(mode, last):
    rows, dst = np.array([[5, 0, 2, 2, 7, 1, 3, 9]], np.int32), np.ones_like(A)
    body = f"pto.mgather ins(<table_view i>) outs(<dst>) {{coalesce = #pto<coalesce row>, gatherOob = #pto<gather_oob {mode}>}}"
    on_tiles(body, table=Tile(A, space="gm"), i=rows, dst=dst)
    assert_array_equal(dst, [*A[rows[0, :7]], last])


def test_an_atomic_scatter_adds_repeated_indices():
    places, table = numbers(8, 16, np.int32), np.ones((1, 16), np.float32)
    body = "pto.mscatter ins(<a i>) outs(<table_view>) {coalesce = #pto<coalesce elem>, scatterAtomicOp = #pto<scatter_atomic_op add>}"
    on_tiles(body, a=A, i=places, table=Tile(table, space="gm"))
    assert_array_equal(table[0], 1 + np.bincount(places.ravel(), A.ravel(), 16))


def test_patterns_follow_the_valid_shape_of_the_source():
    packed, back = zeros(8, 8), np.ones_like(A)
    mask = "{maskPattern = #pto.mask_pattern<P0101>}"
    body = f"""%few = pto.alloc_tile valid_row = %c2 valid_col = %c6 : {{few}}
               pto.tmov ins(<a>) outs(<few>)
               pto.tgather ins(%few, {mask} : {{few}}, "row") outs(<packed>)
               pto.set_validshape %few, %c1, %c2 : {{few}}
               pto.tscatter ins(%few, {mask} : {{few}}, "row") outs(<back>)"""
    types = {"few": "!pto.tile_buf<vec, 8x16xf32, valid=?x?>"}
    found = on_tiles(body, types=types, a=A.copy(), packed=packed, back=back)
    assert found == []
    assert packed[0].tolist() == [0, 2, 4, 16, 18, 20, 0, 0]
    assert (back[0, :4].tolist(), back.sum()) == ([0, 0, 1, 0], 1)
