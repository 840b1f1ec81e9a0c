from tests.compiler.pipeline.shared.sketches import SMALL, addresses, ops, refusal, sketch

MULTI = "!pto.multi_tile_buf<TILE, count=3>"


def slots(allocation, index):
    get = f"%s = pto.multi_tile_get %m[{index}] : {MULTI} -> TILE"
    return sketch(f"{allocation} : {MULTI}; {get}; fill s", SMALL)


def test_a_constant_slot_is_a_tile_at_its_address():
    assert addresses(slots("%m = pto.alloc_multi_tile", "%c2")) == [2048]
    placed = slots("%at = arith.constant 64 : i64; %m = pto.alloc_multi_tile addr = %at", "%c1")
    assert addresses(placed, level="level3") == [1088]


def test_a_buffer_with_an_address_and_a_valid_shape_goes_once_its_slots_are_tiles():
    tile = "!pto.tile_buf<vec, 8x8xf32, valid=?x?>"
    multi = f"!pto.multi_tile_buf<{tile}, count=2>"
    text = sketch(
        "%at = arith.constant 64 : i64; "
        f"%m = pto.alloc_multi_tile addr = %at valid_row = %c2 valid_col = %c2 : {multi}; "
        f"%s = pto.multi_tile_get %m[%c1] : {multi} -> TILE; fill s",
        tile,
    )
    assert addresses(text, level="level3") == [320]


def test_a_dynamic_slot_selects_among_the_addresses():
    assert len(ops(slots("%m = pto.alloc_multi_tile", "%n"), "arith.select")) == 2


def cut(offsets, size):
    part = f"!pto.tile_buf<vec, {size[0]}x{size[1]}xf32>"
    body = f"""new a; %s = pto.subview %a[{offsets}] sizes {list(size)} : TILE -> {part}
        pto.texpands ins(%x : f32) outs(%s : {part})"""
    return sketch(body, SMALL)


def test_a_subview_of_whole_rows_is_a_tile_at_its_address():
    assert addresses(cut("%c4, %c0", (4, 16))) == [256]


def test_a_narrower_subview_stays_and_keeps_its_type():
    (subview,) = ops(cut("%c4, %c8", (4, 8)), "pto.subview")
    assert subview.tile("result").shape == (4, 8)


def test_a_slot_of_a_buffer_that_is_chosen_at_run_time_is_unsupported():
    both = f"%m0 = pto.alloc_multi_tile : {MULTI}; %m1 = pto.alloc_multi_tile : {MULTI}"
    assert refusal(slots(f"{both}; %m = arith.select %flag, %m0, %m1", "%c1")).code == "unsupported"
