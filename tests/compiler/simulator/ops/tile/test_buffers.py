import numpy as np
from numpy.testing import assert_array_equal

from tests.compiler.simulator.tile_kernels import fault_of, on_tiles, zeros

A = np.arange(128, dtype=np.float32).reshape(8, 16)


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


def test_a_reshaped_and_cast_tile_shows_the_same_bytes():
    dst = zeros(16, 8, np.int32)
    body = """%tall = pto.treshape %a : {a} -> {tall}
              %bits = pto.bitcast %tall : {tall} -> {dst}
              pto.tmov ins(%bits : {dst}) outs(<dst>)"""
    on_tiles(body, types={"tall": "!pto.tile_buf<vec, 16x8xf32>"}, a=A, dst=dst)
    assert_array_equal(dst, A.view(np.int32).reshape(16, 8))


def test_a_valid_shape_is_set_within_the_tile():
    body = """%t = pto.alloc_tile valid_row = %c8 valid_col = %c16 : {t}
              pto.set_validshape %t, %rows, %c16 : {t}"""
    types = {"t": "!pto.tile_buf<vec, 8x16xf32, valid=?x?>"}
    found = fault_of(on_tiles, body, types=types, rows=("index", 9))
    assert found == ("out-of-bounds", "9 rows are said to be valid, but the tile has 8")
