import pytest

from tests.compiler.pipeline.shared.sketches import (
    SMALL,
    addresses,
    ops,
    refusal,
    sketch,
)

MULTI = "!pto.multi_tile_buf<TILE, count=3>"


def slots(allocation, index):
    get = f"%s = pto.multi_tile_get %m[{index}] : {MULTI} -> TILE"
    return sketch(f"{allocation} : {MULTI}; {get}; fill s", SMALL)


def test_a_constant_slot_is_a_tile_at_its_address():
    assert addresses(slots("%m = pto.alloc_multi_tile", "%c2")) == [2048]
    placed = slots("%at = arith.constant 64 : i64; %m = pto.alloc_multi_tile addr = %at", "%c1")
    assert addresses(placed, level="level3") == [1088]


def test_a_dynamic_slot_selects_among_the_addresses():
    assert len(ops(slots("%m = pto.alloc_multi_tile", "%n"), "arith.select")) == 2


@pytest.mark.parametrize(
    ("offsets", "size", "address", "shape"),
    [("%c4, %c0", (4, 16), 256, (4, 16)), ("%c4, %c8", (4, 8), 288, (16, 16))],
)
def test_a_subview_keeps_the_strides_of_its_source(offsets, size, address, shape):
    part = f"!pto.tile_buf<vec, {size[0]}x{size[1]}xf32>"
    body = f"""new a; %s = pto.subview %a[{offsets}] sizes {list(size)} : TILE -> {part}
        pto.texpands ins(%x : f32) outs(%s : {part})"""
    assert addresses(sketch(body, SMALL)) == [address]
    tile = ops(sketch(body, SMALL), "pto.texpands")[0].tile("dst")
    assert (tile.shape, tile.valid) == (shape, size)


def test_a_slot_of_a_buffer_that_is_chosen_at_run_time_is_unsupported():
    both = f"%m0 = pto.alloc_multi_tile : {MULTI}; %m1 = pto.alloc_multi_tile : {MULTI}"
    assert refusal(slots(f"{both}; %m = arith.select %flag, %m0, %m1", "%c1")).code == "unsupported"
