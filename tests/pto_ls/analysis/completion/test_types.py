import pytest

from pto_ls.analysis.completion import complete
from tests.pto_ls.analysis.cursors import REGISTER, TILE, VIEW, check_completion, suggestions
from tests.support import at_cursor, kernel


@pytest.mark.parametrize(
    ("fixture", "filled"),
    [
        ("pto.tadd ins(%t, %t : $0)", f"{TILE}, {TILE}"),
        ("pto.tadd ins(%t, %t :$0", f" {TILE}, {TILE}"),
        (f"pto.tadd ins(%t, %t : $0, {TILE})", TILE),
        (f"pto.tload ins(%v : {VIEW}) outs(%t : $0)", TILE),
        ("%x = pto.vadd %r, %r, %m : $0", f"{REGISTER}, {REGISTER}, !pto.mask<b32> -> {REGISTER}"),
        ("%x = pto.vcvt %r, %m : $0", f"{REGISTER}, !pto.mask<b32>"),
        ("%x = pto.vbitcast %r : $0", REGISTER),
        ("%x = pto.pbitcast %m : $0", "!pto.mask<b32>"),
        ("%x = pto.castptr %p : $0", "!pto.ptr<f32, ub>"),
        ("%x = pto.treshape %t : $0", TILE),
        ("%x = pto.bitcast %t : $0", TILE),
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


@pytest.mark.parametrize(
    ("op", "result"), [("vcadd", ""), ("vcmax", ""), ("vabs", " -> !pto.vmi.vreg<128xf32>")]
)
def test_a_reduction_does_not_get_the_type_of_its_operand(op, result):
    vector, mask = "!pto.vmi.vreg<128xf32>", "!pto.vmi.mask<128xpred>"
    line = f"%x = pto.vmi.{op} %v, %m : $0"
    best, *_ = complete(*at_cursor(kernel(line, f"%v: {vector}, %m: {mask}"))).items
    assert best.label == f"{vector}, {mask}{result}"
