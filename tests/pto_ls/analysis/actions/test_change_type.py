import pytest

from tests.pto_ls.analysis.cursors import TILE, check_action
from tests.support import kernel

BIG = "!pto.tile_buf<vec, 16x8xf32>"
TEXT = f"!big = {BIG}\n" + kernel(
    f"%t = pto.alloc_tile : {TILE}\npto.tabs ins(%t : {TILE}) outs(%t : {TILE})"
)


@pytest.mark.parametrize("new", [BIG, "!big"])
def test_the_edited_type_goes_everywhere(new):
    check_action("(2 other places)", TEXT.replace(TILE, "$0" + new, 1), TEXT.replace(TILE, new))


def test_it_follows_a_value_into_a_loop():
    loop = (
        "%r = scf.for %i = %n to %n step %n iter_args(%x = %a) -> (i32) {\n  scf.yield %x : i32\n}"
    )
    text = kernel(f"{loop}\n%s = arith.addi %r, %r : i32", "%n: index, %a: i32")
    check_action("everywhere", text.replace("i32", "$0i64", 1), text.replace("i32", "i64"))


def test_nothing_is_offered_where_all_agree():
    check_action("everywhere", TEXT.replace(TILE, "$0" + TILE, 1), None)
