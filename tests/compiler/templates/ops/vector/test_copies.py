import pytest

from tests.compiler.templates.lowering import DN, check


@pytest.mark.parametrize(
    "tile", ["4x96xf32, valid=?x?", f"32x4xf16, valid=20x3{DN}", "2x64xf8E5M2"]
)
def test_copy(tile):
    check("pto.tmov ins(a) outs(dst)", a=tile, dst=tile)


@pytest.mark.parametrize("col", ["#8", "#3", "%cols"])
def test_parts_at_any_offset(col):
    whole, part = "8x160xf32", "4x72xf32, valid=3x70"
    check(f"pto.textract ins(a, #2, {col}) outs(dst)", a=whole, dst=part)
    check(f"pto.tinsert ins(a, #2, {col}) outs(dst)", a=part, dst=whole)


@pytest.mark.parametrize("cols", [16, 21])
def test_concatenate(cols):
    first, joined = f"2x32xf32, valid=2x{cols}", f"2x128xf32, valid=2x{cols + 72}"
    check("pto.tconcat ins(a, b) outs(dst)", a=first, b="2x72xf32", dst=joined)


def test_concatenating_writes_only_the_valid_rows():
    tiles = {"a": "4x96xf16, valid=?x70", "b": "4x32xf16, valid=?x5"}
    check("pto.tconcat ins(a, b) outs(dst)", dst="4x128xf16, valid=2x75", **tiles)


def test_single_elements():
    op = "%x = pto.tgetval ins(a, #5) outs : f32\npto.tsetval ins (#9, %x : index, f32) outs(dst)"
    check(op, a="2x8xf32", dst="2x8xf32")


def test_a_move_from_a_column_to_a_row_takes_the_one_element_that_they_share():
    check("pto.tmov ins(a) outs(dst)", a="16x1xf32, blayout=col_major", dst="1x16xf32")
