import pytest

from tests.pto_ls.analysis.cursors import TILE, check_action, offered
from tests.support import kernel

LONG = "!pto.tile_buf<loc=vec, dtype=f32, rows=8, cols=8, v_row=8, v_col=8, blayout=row_major, slayout=none_box, fractal=512, pad=0>"


def text(argument, allocation):
    return kernel(f"%t = pto.alloc_tile : {allocation}", f"%u: {argument}")


@pytest.mark.parametrize(("old", "new"), [(TILE, LONG), (LONG, TILE)])
def test_in_a_statement_or_in_the_file(old, new):
    check_action("in this statement", text(old, "$0" + old), text(old, new))
    check_action("in this file", text(old, "$0" + old), text(new, new))


def test_the_file_is_read_only_on_request():
    titles = offered(text(TILE, "$0" + TILE), is_invoked=False)
    assert [title for title in titles if "spelling" in title] == [
        "Use the long spelling of tiles in this statement"
    ]
