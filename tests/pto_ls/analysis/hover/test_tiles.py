import pytest

from tests.pto_ls.analysis.cursors import check_hover, marked
from tests.support import example, kernel


@pytest.mark.parametrize(
    ("name", "words", "expected"),
    [
        ("softmax", "%scr$0atch =", "**Address:** bytes 4096 to 8191"),
        ("softmax", "%per$0_row =", "**Valid:** 8 × 1"),
        (
            "matmul",
            "%a_$0l1 =",
            "NZ, boxes column after column, each row-major inside; a box is 16 × 16",
        ),
        ("add", "%le$0ft =", "left to the memory planner"),
    ],
)
def test_in_the_examples(name, words, expected):
    check_hover(marked(example(name), words), expected)


def test_the_planned_address():
    expected = "bytes 16384 to 32767, chosen by the memory planner"
    check_hover(marked(example("add"), "%ri$0ght :"), expected, level="level2")


def test_a_valid_shape_that_is_changed_later():
    tile = "!pto.tile_buf<vec, 8x8xf32, valid=?x?>"
    body = f"""
        %c4 = arith.constant 4 : index
        %$0t = pto.alloc_tile valid_row = %c4 valid_col = %n : {tile}
        pto.set_validshape %t, %n, %n : {tile}"""
    check_hover(kernel(body, "%n: index"), "**Valid:** 4 × `%n`, until `pto.set_validshape`")


def test_a_type_that_belongs_to_no_value():
    check_hover(
        "!pair = !pto.multi_$0tile_buf<vec, 8x8xf32, count=2>", "256 bytes in each of 2 slots"
    )
