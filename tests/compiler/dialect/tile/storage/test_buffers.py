import pytest

from tests.support import codes, findings, kernel, round_trip

NZ = "blayout=col_major, slayout=row_major"
TILE = "!pto.tile_buf<vec, 8x16xf32>"
OPEN = "!pto.tile_buf<vec, 8x16xf32, valid=?x?>"
PAIR = f"!pto.multi_tile_buf<{TILE}, count=2>"


def with_constants(body):
    indices = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (1, 2, 9))
    addresses = "".join(f"%at{n} = arith.constant {n} : i64\n" for n in (-32, 8, 64))
    return kernel(indices + addresses + body, f"%pair: {PAIR}, %given: {OPEN}")


@pytest.mark.parametrize(
    ("operands", "tile", "expected"),
    [
        ("", "vec, 3x8xf32", []),
        ("", "vec, 8x3xf32", ["alignment"]),
        ("", "vec, 3x8xf32, blayout=col_major", ["alignment"]),
        ("", "vec, 3x16x!pto.f4E2M1x2", []),
        ("", f"vec, 3x16xf16, {NZ}", []),
        ("", f"mat, 1x16xf16, {NZ}", []),
        ("", f"mat, 3x16xf16, {NZ}", ["tile-shape"]),
        ("", f"mat, 16x8xf16, {NZ}", ["tile-shape"]),
        ("addr = %at64", "vec, 8x8xf32", []),
        ("addr = %at8", "vec, 8x8xf32", ["alignment"]),
        ("addr = %at-32", "vec, 8x8xf32", ["operand-value"]),
        ("addr = %at64", f"acc, 16x16xf32, {NZ}, fractal=1024", ["alignment"]),
        ("valid_col = %c2", "vec, 8x8xf32, valid=8x?", []),
        ("valid_col = %c2", "vec, 8x8xf32, valid=?x?", ["valid-shape"]),
        ("valid_col = %c2", "vec, 8x8xf32", ["valid-shape"]),
    ],
)
def test_alloc_tile(operands, tile, expected):
    op = f"%t = pto.alloc_tile {operands} : !pto.tile_buf<{tile}>"
    assert codes(with_constants(op)) == expected


def test_a_short_row_is_told_its_next_size():
    (found,) = findings(kernel("%t = pto.alloc_tile : !pto.tile_buf<vec, 8x20xf16>"))
    assert "takes 40 bytes" in found.message
    assert "cols=32" in found.message


def planned(addresses):
    return f"%m = pto.alloc_multi_tile {{pto.multi_buffer_addrs = {addresses}}} : {PAIR}"


def slots(tile):
    return f"%m = pto.alloc_multi_tile : !pto.multi_tile_buf<!pto.tile_buf<{tile}>, count=2>"


def resized(rows):
    return f"%t = pto.declare_tile -> {OPEN}\npto.set_validshape %t, {rows}, %c9 : {OPEN}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (planned("array<i64: 512, 0>"), []),
        (planned("array<i64: 0, 480>"), ["attribute-value"]),
        (planned("array<i64: 0>"), ["attribute-value"]),
        (planned("7"), ["attribute-value"]),
        (slots("vec, 8x32xf8E5M2"), ["element-type"]),
        (slots("vec, 8x8xf32, compact=2"), ["tile-layout"]),
        (f"%t = pto.multi_tile_get %pair[%c1] : {PAIR} -> {TILE}", []),
        (f"%t = pto.multi_tile_get %pair[%c2] : {PAIR} -> {TILE}", ["operand-value"]),
        (f"%t = pto.multi_tile_get %pair[%c1] : {PAIR} -> {OPEN}", ["operand-type"]),
        (f"%t = pto.tassign %given, %at64 : {OPEN} -> {OPEN}", []),
        (f"%t = pto.tassign %given, %at8 : {OPEN} -> {OPEN}", ["alignment"]),
        (resized("%c2"), []),
        (resized("%c9"), ["valid-shape"]),
        (resized("%c2").replace(OPEN, TILE), ["valid-shape"]),
        (f"pto.set_validshape %given, %c1, %c1 : {OPEN}", ["operand-value"]),
    ],
)
def test_rules(body, expected):
    assert codes(with_constants(body)) == expected


def test_alloc_tile_prints_its_operands():
    op = f"%t = pto.alloc_tile addr = %at64 valid_row = %c1 valid_col = %c2 : {OPEN}"
    assert "addr = %c64_i64 valid_row = %c1 valid_col = %c2 : " in round_trip(with_constants(op))


@pytest.mark.parametrize("element", ["i1", "index"])
def test_a_tile_holds_numbers_of_whole_bytes(element):
    text = kernel(f"%t = pto.alloc_tile : !pto.tile_buf<vec, 8x32x{element}>")
    assert codes(text) == ["element-type"]
