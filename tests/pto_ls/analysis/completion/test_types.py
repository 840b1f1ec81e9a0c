import pytest

from tests.pto_ls.analysis.cursors import REGISTER, TILE, VIEW, check_completion, suggestions


@pytest.mark.parametrize(
    ("fixture", "filled"),
    [
        ("pto.tadd ins(%t, %t : $0)", f"{TILE}, {TILE}"),
        ("pto.tadd ins(%t, %t :$0", f" {TILE}, {TILE}"),
        (f"pto.tadd ins(%t, %t : $0, {TILE})", TILE),
        (f"pto.tload ins(%v : {VIEW}) outs(%t : $0)", TILE),
        ("%x = pto.vadd %r, %r, %m : $0", f"{REGISTER}, {REGISTER}, !pto.mask<b32> -> {REGISTER}"),
        ("%x = pto.vlds %p[%n] : $0", "!pto.ptr<f32, ub>"),
        ("%x = arith.muli %n, %n : $0", "index"),
        ("%x = arith.index_cast %n : $0", "index"),
        ("%x = func.call @helper(%n) : $0", "(index) -> index"),
        ('%x = "arith.addi"(%n, %n) : $0', "(index, index) -> "),
        ("%x = scf.while (%i = %n) : $0", "(index) -> "),
    ],
)
def test_types_are_filled_in_from_the_operands(fixture, filled):
    check_completion(fixture, fixture.replace("$0", filled))


def test_types_in_use_come_before_skeletons_and_scalars():
    offered = suggestions("%x = pto.alloc_tile : ")
    assert offered.index(TILE) < offered.index("!pto.tile_buf<…>") < offered.index("f32")


def test_a_function_type_takes_any_type():
    assert "index" in suggestions("%x = func.call @unknown(%n, %n) : (index, $0)")
