"""Moves, gathers, sorting, generators and quantisation."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.simulator.tile_kernels import DN, Tile, fault_of, numbers, on_tiles, zeros

A = np.arange(128, dtype=np.float32).reshape(8, 16)


def test_transpose():
    dst = zeros(16, 8)
    on_tiles("pto.ttrans ins(<a tmp>) outs(<dst>)", a=A, tmp=zeros(8, 16), dst=dst)
    assert_array_equal(dst, A.T)


def test_extract_and_insert():
    part, dst = zeros(2, 8), zeros(8, 16)
    body = """pto.textract ins(%a, %c3, %c8 : {a}, index, index) outs(<part>)
              pto.tinsert ins(%part, %c1, %c0 : {part}, index, index) outs(<dst>)"""
    on_tiles(body, a=A, part=part, dst=dst)
    assert_array_equal(dst, np.pad(A[3:5, 8:], ((1, 5), (0, 8))))


def test_padding_fills_what_is_not_valid():
    dst = zeros(8, 16)
    on_tiles("pto.tfillpad ins(<a>) outs(<dst>)", a=Tile(A, "valid=5x9"), dst=Tile(dst, "pad=3"))
    assert_array_equal(dst, np.pad(A[:5, :9], ((0, 3), (0, 7)), constant_values=np.finfo("f4").min))


def test_concatenation():
    b, dst = numbers(8, 8), zeros(8, 24)
    on_tiles("pto.tconcat ins(<a b>) outs(<dst>)", a=A, b=b, dst=dst)
    assert_array_equal(dst, np.hstack([A, b]))


def test_concatenation_by_counts():
    i, j, dst = numbers(8, 8, np.int32), numbers(8, 8, np.int32, seed=1), zeros(8, 16)
    counts = {"i": Tile(i, "valid=8x1"), "j": Tile(j, "valid=8x1")}
    on_tiles("pto.tconcatidx ins(<a b i j>) outs(<dst>)", a=A, b=-A, dst=dst, **counts)
    for row, (first, second) in enumerate(zip(i[:, 0], j[:, 0], strict=True)):
        assert list(dst[row]) == [*A[row, :first], *-A[row, :second], *[0] * (16 - first - second)]


def test_a_subview_keeps_the_strides_of_its_parent():
    a = A.copy()
    body = """%part = pto.subview %a[%c2, %c8] sizes [3, 8] : {a} -> {part}
              pto.tneg ins(<part>) outs(<part>)"""
    on_tiles(body, types={"part": "!pto.tile_buf<vec, 3x8xf32>"}, a=a)
    assert_array_equal(np.argwhere(a != A)[[0, -1]], [[2, 8], [4, 15]])
    assert (a < 0).sum() == 24


def test_tiles_at_one_address_share_their_bytes():
    dst = zeros(8, 16, np.int32)
    body = """%at = arith.constant 4096 : i64
              %floats = pto.alloc_tile addr = %at : {a}
              %bits = pto.alloc_tile addr = %at : {dst}
              pto.tmov ins(<a>) outs(%floats : {a})
              pto.tmov ins(%bits : {dst}) outs(<dst>)"""
    on_tiles(body, a=A, dst=dst)
    assert_array_equal(dst, A.view(np.int32))


def test_slots_of_a_multi_buffer_are_apart():
    body = """%both = pto.alloc_multi_tile : {both}
              %first = pto.multi_tile_get %both[%c0] : {both} -> {a}
              %other = pto.multi_tile_get %both[%slot] : {both} -> {a}
              pto.tmov ins(<a>) outs(%first : {a})
              pto.tneg ins(<a>) outs(%other : {a})
              pto.tmov ins(%first : {a}) outs(<dst>)"""
    types, dst = (
        {"both": "!pto.multi_tile_buf<!pto.tile_buf<vec, 8x16xf32>, count=2>"},
        zeros(8, 16),
    )
    on_tiles(body, types=types, a=A, dst=dst, slot=("index", 1))
    assert_array_equal(dst, A)
    found = fault_of(on_tiles, body, types=types, a=A, dst=dst, slot=("index", 2))
    assert found == ("out-of-bounds", "this picks slot 2, but the buffer has 2")


def test_single_elements():
    a = A.copy()
    body = """%v = pto.tgetval ins(%a, %at : {a}, index) outs : f32
              pto.tsetval ins(%c0, %v : index, f32) outs(<a>)"""
    on_tiles(body, a=a, at=("index", 37))
    assert a[0, 0] == 37
    assert fault_of(on_tiles, body, a=a, at=("index", 128))[0] == "out-of-bounds"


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


def test_sorting_and_merging():
    values = np.random.default_rng(0).permutation(128).astype(np.float32)[None]
    runs, merged = zeros(1, 256), zeros(1, 256)
    body = "pto.tsort32 ins(<a i>) outs(<runs>)\npto.tmrgsort ins(<runs length>) outs(<merged>)"
    indices = np.arange(128, dtype=np.uint32)[None]
    on_tiles(body, a=values, i=indices, runs=runs, merged=merged, length=("i32", 64))
    assert_array_equal(runs[0, ::2].reshape(4, 32), -np.sort(-values.reshape(4, 32)))
    assert_array_equal(merged[0, 1::2].view(np.uint32), np.argsort(-values[0]))


@pytest.mark.parametrize(
    ("stops", "wanted"), [("false", [9, 8, 7, 6, 5, 3, 2, 1]), ("true", [9, 8, 7, 6, 5, 0, 0, 0])]
)
def test_a_merge_may_stop_when_a_list_runs_out(stops, wanted):
    a, b, dst = zeros(1, 8), zeros(1, 8), zeros(1, 16)
    a[0, ::2], b[0, ::2] = [9, 7, 6, 5], [8, 3, 2, 1]
    body = f"""%n = arith.constant dense<0> : vector<4xi16>
               pto.tmrgsort ins(%a, %b, %tmp {{exhausted = {stops}}} : {{a}}, {{b}}, {{tmp}}) outs(%dst, %n : {{dst}}, vector<4xi16>)"""
    on_tiles(body, a=a, b=b, tmp=zeros(1, 16), dst=dst)
    assert list(dst[0, ::2]) == wanted


def test_a_histogram_is_cumulative_and_filtered():
    a, dst = numbers(32, 64, np.uint16, high=1024), zeros(32, 256, np.uint32)
    high = numbers(32, 1, np.uint8, high=4)
    on_tiles(
        "pto.thistogram ins(<a i>) outs(<dst>) {byte = 0 : i32}", a=a, i=Tile(high, DN), dst=dst
    )
    assert_array_equal(dst[:, 100], ((a >> 8 == high) & (a % 256 <= 100)).sum(axis=1))


def test_generators():
    row, lower = zeros(1, 16, np.int32), zeros(8, 16)
    body = "pto.tci ins(<s>) outs(<row>) {descending = true}\npto.ttri ins(<s>) outs(<lower>)"
    on_tiles(body, s=("i32", 2), row=row, lower=lower)
    assert_array_equal(row[0], 2 - np.arange(16))
    assert_array_equal(lower, np.tri(8, 16, 2))


def test_random_bits_are_philox():
    dst = zeros(1, 256, np.uint32)
    on_tiles("pto.trandom ins(<z z z z z z>) outs(<dst>)", z=("i32", 0), dst=dst)
    assert list(dst[0, :4]) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


@pytest.mark.parametrize(
    ("mode", "wanted"),
    [("RINT", [2, 2, -2]), ("ROUND", [2, 3, -3]), ("FLOOR", [1, 2, -3]), ("TRUNC", [1, 2, -2])],
)
def test_conversion_rounds_as_told(mode, wanted):
    a, dst = np.resize(np.float32([1.5, 2.5, -2.5]), (1, 8)), zeros(1, 8, np.int32)
    on_tiles(
        f"pto.tcvt ins(%a {{rmode = #pto<round_mode {mode}>}} : {{a}}) outs(<dst>)", a=a, dst=dst
    )
    assert list(dst[0, :3]) == wanted


def test_quantisation_saturates():
    a, factors, dst = numbers(8, 32, low=-99, high=99), numbers(8, 1), zeros(8, 32, np.int8)
    body = "pto.tquant ins(<a k>) outs(<dst>) {quant_type = #pto<quant_type INT8_SYM>}"
    on_tiles(body, a=a, k=Tile(factors, DN), dst=dst)
    assert_array_equal(dst, np.clip(a * factors, -128, 127))


def test_microscaling_keeps_the_values():
    a = numbers(8, 128) * np.float32(2.0) ** np.arange(-4, 4, dtype=np.float32)[:, None]
    dst, exponents = zeros(8, 128, np.int8), zeros(1, 32, np.uint8)
    body = "pto.tquant.mx ins(<a>) outs(<dst e peak k>) {quant_type = #pto<quant_type MXFP8>}"
    on_tiles(body, a=a, dst=dst, e=exponents, peak=zeros(1, 32), k=Tile(zeros(1, 64), "valid=1x32"))
    scales = 2.0 ** (exponents.astype(int) - 127).reshape(8, 4).repeat(32, axis=1)
    assert_array_equal(dst.view(ml_dtypes.float8_e4m3fn).astype(float) * scales, a)
