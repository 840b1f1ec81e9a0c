import pytest

from tests.pto_ls.analysis.lints.marks import TENSOR, check, lint, source

START = f"""{TENSOR}
    %a = at 0 : !t
    %b = at 4096 : !t
    %w = pto.partition_view %all, offsets = [#0, #0], sizes = [#16, #64] : !tensor -> !window
    pto.tload ins(%w : !window) outs(%a : !t)
"""
EXP = "pto.texp ins(%a : !t) outs(%b : !t)"


def store(tile, window="%w"):
    return f"pto.tstore ins({tile} : !t) outs({window} : !window)"


def window(row):
    return f"%v = pto.partition_view %all, offsets = [{row}, #0], sizes = [#16, #64] : !tensor -> !window"


def leaves_rows(rows, mark=""):
    return [
        f"%part = pto.alloc_tile addr = #0:i64 valid_row = #{rows} : !ragged",
        f"%out = pto.alloc_tile addr = #8192:i64 valid_row = #{rows} : !ragged",
        f"pto.texp ins(%part : !ragged) outs(%out : !ragged) {mark}",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        [f"{EXP} // <- unread-result", store("%a")],
        [f"{EXP} // <- unread-result", EXP.replace("texp", "tabs"), store("%b")],
        [EXP, "scf.if %maybe {", EXP.replace("texp", "tabs"), "}", store("%b")],
        [EXP, "scf.if %maybe {", store("%b"), "}"],
        ["fill %b : !t", store("%a")],
        [EXP, "%other = at 4096 : !t", store("%other")],
        [*leaves_rows(0), store("%a")],
        [*leaves_rows(1, "// <- unread-result"), store("%a")],
        [EXP],  # a kernel that is still being written
        [store("%a"), EXP, f"{store('%b')} // <- stored-twice"],
        [store("%a"), EXP, "scf.if %maybe {", store("%b"), "}"],
        [store("%a"), "pto.tload ins(%w : !window) outs(%b : !t)", store("%b")],
        ["scf.for %i = #0 to #32 step #16 {", f"{store('%a')} // <- stored-twice", "}"],
        ["scf.for %i = #0 to #32 step #16 {", window("%i"), store("%a", "%v"), "}"],
        [store("%a"), window("%n"), store("%a", "%v")],
    ],
)
def test_results_that_reach_nobody(lines):
    check(START + "\n".join(lines))


@pytest.mark.parametrize("stride", [64, 63])
def test_the_rows_of_a_stored_window_keep_apart(stride):
    found = lint(source(START.replace("[#64, #1]", f"[#{stride}, #1]") + store("%a")))
    assert ("overlapping-rows" in [each.code for each in found]) == (stride < 64)
