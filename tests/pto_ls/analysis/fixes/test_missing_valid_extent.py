import pytest

from tests.pto_ls.analysis.cursors import fixed
from tests.support import findings, kernel


def allocation(operands):
    return f"%t = pto.alloc_tile{operands} : !pto.tile_buf<vec, 8x8xf32, valid=?x?>"


@pytest.mark.parametrize(
    ("given", "whole"),
    [
        ("", " valid_row = %c8 valid_col = %c8"),
        (" valid_row = %n", " valid_row = %n valid_col = %c8"),
        (" valid_col = %n", " valid_row = %c8 valid_col = %n"),
    ],
)
def test_the_whole_extent_is_a_guess_and_so_unsafe(given, whole):
    text = kernel(allocation(given), "%n: index")
    assert not findings(text)[0].fixes[0].safe
    assert fixed(text, unsafe=True) == kernel(
        "%c8 = arith.constant 8 : index\n" + allocation(whole), "%n: index"
    )
