import re

import pytest

from tests.pto_ls.analysis.refactorings.kernels import (
    RMS_NORM,
    TILE,
    VIEW,
    apply,
    copy,
    load,
    loop,
    refusal,
    retiled,
    store,
    tensor,
    tile,
    written,
)

ROUNDING = {"rtol": 1e-4, "atol": 1e-4}  # a sum is added up in another order
ROW = "!pto.tile_buf<vec, 1x64xf32>"
SECOND = "%k = arith.addi %j, %c64 : index\n"
SCALED = "%at = arith.muli %j, %c64 : index\n"
IS_FIRST = "%first = arith.cmpi eq, %j, %c0 : index\n"


@pytest.mark.parametrize("columns", [8, 32, 128, 512])
def test_the_step_follows_and_other_uses_of_its_constant_stay(columns):
    new = retiled(written(loop(copy("t", "%j"))), "t", f"16x{columns}")
    assert f"to %c512 step %c{columns} " in new
    assert "shape = [%c64, %c512]" in new


def test_both_axes_change_at_once():
    rows = loop(loop(copy("t", "%j", row="%i")), upper="%c64", step="%c16", counter="%i")
    new = retiled(written(rows), "t", "32x16")
    assert re.findall(r"step (%\w+)", new) == ["%c32", "%c16"]


def test_a_loop_that_counts_tiles_gets_new_bounds():
    new = retiled(written(loop(SCALED + copy("t", "%at"), "%c2", "%c8", "%c1")), "t", "16x128")
    assert "%j = %c1 to %c4 step %c1" in new
    assert "%c2 =" not in new


def test_a_bound_that_is_an_argument_is_multiplied():
    text = written(loop(SCALED + copy("t", "%at"), upper="%n", step="%c1"), ", %n: index")
    assert "arith.muli %n, " in retiled(text, "t", "16x16", named={"n": 3})
    assert "would not cover" in refusal(text, "t", "16x128")


def test_a_constant_with_a_name_of_its_own_keeps_it():
    text = written("%width = arith.constant 64 : index\n" + loop(copy("t", "%j"), step="%width"))
    assert "%width = arith.constant 32 : index" in retiled(text, "t", "16x32")


def test_the_last_trip_stays_cut_short():
    type = "!pto.tile_buf<vec, 16x64xf32, valid=16x?>"
    window = "!pto.partition_tensor_view<16x?xf32>"
    cut = f"offsets = [%c0, %j], sizes = [%c16, %cols] : {VIEW} -> {window}"
    body = f"""%rest = arith.subi %n, %j : index
        %cols = arith.minsi %rest, %c64 : index
        %t = pto.alloc_tile valid_col = %cols : {type}
        %from = pto.partition_view %xs, {cut}
        %to = pto.partition_view %ys, {cut}
        pto.tload ins(%from : {window}) outs(%t : {type})
        pto.tstore ins(%t : {type}) outs(%to : {window})
    """
    text = written(loop(body, upper="%n"), ", %n: index")
    assert "arith.minsi %rest, %c96" in retiled(text, "t", "16x96", named={"n": 200})


def test_the_copies_of_an_unrolled_loop_change_together():
    text = written(loop(SECOND + copy("a", "%j") + copy("b", "%k"), step="%c128"))
    assert "arith.addi %j, %c32" in retiled(text, "a", "16x32")


def test_slots_follow():
    buffer = f"!pto.multi_tile_buf<{TILE}, count=2>"
    body = f"""{SCALED}%slot = arith.remsi %j, %c2 : index
        %t = pto.multi_tile_get %slots[%slot] : {buffer} -> {TILE}
        {load("t", "%at")}{store("t", "%at")}"""
    slots = f"%slots = pto.alloc_multi_tile : {buffer}\n"
    text = written(slots + loop(body, upper="%c8", step="%c1"))
    assert "16x64" not in retiled(text, "t", "16x128")


@pytest.mark.parametrize("name", ["chunk", "part"])
@pytest.mark.parametrize("columns", [32, 256])
def test_a_generated_kernel_keeps_its_aliases(name, columns):
    new = retiled(RMS_NORM, name, f"16x{columns}", named={"row": 16}, **ROUNDING)
    address = dict(re.findall(r"%(\w+) = pto.alloc_tile addr = (%\w+)", new))
    assert address["sums"] == address["sums_row"]
    assert address["total"] == address["next"]
    assert "shape = [%c64_index, %c512_index]" in new


def product(second="%c32"):
    """A product over 512, whose trips take their 64 in two parts. The first starts the sum."""
    nz = "blayout=col_major, slayout=row_major"
    a, b = f"!pto.tile_buf<mat, 16x64xf32, {nz}>", f"!pto.tile_buf<mat, 64x16xf32, {nz}>"
    left = "!pto.tile_buf<left, 16x32xf32, slayout=row_major>"
    right = "!pto.tile_buf<right, 32x16xf32, slayout=col_major>"
    total = f"!pto.tile_buf<acc, 16x16xf32, {nz}, fractal=1024>"

    def parts(at):
        return (
            f"pto.textract ins(%a, %c0, {at} : {a}, index, index) outs(%l : {left})\n"
            f"pto.textract ins(%b, {at}, %c0 : {b}, index, index) outs(%r : {right})\n"
        )

    start = f"pto.tmatmul ins(%l, %r : {left}, {right}) outs(%sum : {total})\n"
    add = f"pto.tmatmul.acc ins(%sum, %l, %r : {total}, {left}, {right}) outs(%sum : {total})\n"
    body = (
        f"{tile('a', type=a)}{tile('b', type=b)}{tile('l', type=left)}{tile('r', type=right)}"
        f"{load('a', '%j', type=a)}{load('b', '%c0', '%j', type=b, view='ws')}{parts('%c0')}"
        f"{IS_FIRST}scf.if %first {{\n{start}}} else {{\n{add}}}\n{parts(second)}{add}"
    )
    before = tensor("ws", "x", 512, 16) + tile("sum", type=total)
    return written(before + loop(body) + store("sum", "%c0", type=total))


@pytest.mark.parametrize("depth", [32, 128])
def test_the_depth_of_a_product_changes_with_its_parts(depth):
    assert f"left, 16x{depth // 2}xf32" in retiled(product(), "a", f"16x{depth}", **ROUNDING)


def reduced(reduction, joiner, after=""):
    start = f"%one = arith.constant 1.0 : f32\n{tile('total', type=ROW)}{tile('r', type=ROW)}"
    start += f"pto.texpands ins(%one : f32) outs(%total : {ROW})\n"
    body = tile("t") + load("t", "%c0", "%j")
    body += f"pto.{reduction} ins(%t : {TILE}) outs(%r : {ROW})\n"
    body += apply(joiner, "total", "r", "total", type=ROW) + after
    return written(start + loop(body, upper="%c64", step="%c16") + store("total", "%c0", type=ROW))


def test_a_running_maximum_is_exactly_the_same():
    assert "step %c32" in retiled(reduced("tcolmax", "tmax"), "t", "32x64")


def first_trip_only(statement):
    return f"{IS_FIRST}scf.if %first {{\n{statement}}}\n"


LOADED, NEGATED = tile("t") + load("t", "%j"), apply("tneg", "t", "t")
RUNNING = LOADED + apply("tadd", "s", "t", "s") + store("s", "%j")
SHIFTING = SECOND + tile("t") + load("t", "%j", view="ys") + store("t", "%k")
UNEVEN = (
    written(loop(SECOND + copy("t", "%j") + copy("u", "%k"), step="%c128"))
    .replace("vec, 16x64xf32", "vec, 16x64xf32, valid=?x64")
    .replace("%t = pto.alloc_tile", "%t = pto.alloc_tile valid_row = %c16")
    .replace("%u = pto.alloc_tile", "%u = pto.alloc_tile valid_row = %c1")
)
REFUSED = {
    "no loop": (written(copy("t", "%c0")), "16x32", "no loop steps over"),
    "a rest": (written(loop(copy("t", "%j"))), "16x96", "would not cover exactly"),
    "gaps": (written(loop(copy("t", "%j"), step="%c128")), "16x32", "whole axis alike"),
    "overlaps": (written(loop(copy("t", "%j"), upper="%c256", step="%c32")), "16x32", "distance"),
    "unlike copies": (
        written(loop(SECOND + copy("t", "%j") + copy("u", "%k", "tneg"), step="%c128")),
        "16x32",
        "whole axis alike",
    ),
    "copies with other valid rows": (UNEVEN, "16x32", "whole axis alike"),
    "a special first trip": (
        written(loop(LOADED + first_trip_only(NEGATED) + store("t", "%j"))),
        "16x32",
        "only in some trips",
    ),
    "a store in the first trip": (
        written(loop(LOADED + first_trip_only(store("t", "%j")))),
        "16x32",
        "whole axis alike",
    ),
    "a carried tile": (
        written(tile("s") + loop(RUNNING)),
        "16x32",
        "one trip of the loop has left",
    ),
    "the trip before": (written(loop(SHIFTING, upper="%c256")), "16x32", "another trip writes"),
    "a diagonal": (
        written(loop(copy("t", "%j", row="%j"), upper="%c64")),
        "16x32",
        "another extent",
    ),
    "a sum of maxima": (reduced("tcolmax", "tadd"), "32x64", "running total"),
    "a total that is changed": (
        reduced("tcolmax", "tmax", apply("tneg", "total", "total", type=ROW)),
        "32x64",
        "before the loop has finished",
    ),
    "an unknown bound": (
        written(loop(copy("t", "%j"), upper="%n"), ", %n: index"),
        "16x32",
        "multiples",
    ),
    "a broken rule": (written(loop(copy("t", "%j"))), "16x4", "new `alignment`"),
    "bad words": (written(loop(copy("t", "%j"))), "16x", "is not like"),
    "an error": (written(loop(copy("t", "%nothing"))), "16x32", "error to fix first"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_derived_is_refused_with_the_reason(case):
    text, to, reason = REFUSED[case]
    assert reason in refusal(text, "t", to)


def test_parts_that_leave_something_out_are_refused():
    assert "whole axis alike" in refusal(product(second="%c16"), "a", "16x128")
