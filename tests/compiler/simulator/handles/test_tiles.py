from tests.compiler.simulator.tile_kernels import (
    Tile,
    fault_of,
    numbers,
    on_tiles,
)

HALF_WRITTEN = """%t = pto.alloc_tile : {a}
    pto.tinsert ins(%top, %c0, %c0 : {top}, index, index) outs(%t : {a})
    pto.tadd ins(%a, %t : {a}, {a}) outs(%t : {a})
    pto.textract ins(%t, %row, %c0 : {a}, index, index) outs(<top>)"""


def test_a_window_outside_its_tile():
    found = fault_of(on_tiles, HALF_WRITTEN, a=numbers(4, 8), top=numbers(2, 8), row=("index", 3))
    assert found == ("out-of-bounds", "this touches rows 3 to 4 of a tile that has 4")


def test_a_misaligned_tile():
    body = "%t = pto.alloc_tile addr = %at : {a}\npto.tmov ins(<a>) outs(%t : {a})"
    (found,) = on_tiles(body, a=Tile(numbers(4, 8)), at=("i64", 8))
    assert (
        found.message == "a tile starts at byte 8 of UB, but must start at a multiple of 32 bytes"
    )
