import re

import pytest

from compiler.diagnostics import apply_edits
from compiler.frontend.document import Document
from pto_ls.analysis.actions import actions_at
from tests.random_addresses import RandomKernel
from tests.support import codes, findings

ROLLED = """\
func.func @kernel(%n: index, %w: i32, %c: i1, %v: !pto.vreg<64xf32>) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %row = arith.constant 256 : i64
  pto.vecscope {
    %all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
    scf.for %i = %c0 to %n step %c1 {
      // One row a trip.
      %wide = arith.index_cast %i : index to i64
      %bytes = arith.muli %wide, %row : i64
      %p = pto.castptr %bytes : i64 -> !pto.ptr<f32, ub>  // the row
      pto.vsts %v,  %p[%c0], %all : !pto.vreg<64xf32>, !pto.ptr<f32, ub>, !pto.mask<b32>
    }
  }
  return
}
"""
STORE = re.search(r"pto\.vsts .*", ROLLED)[0]
PAIR = (
    'pto.vstsx2 %v, %v, %p[%c0], "INTLV_B32", %all : !pto.vreg<64xf32>, !pto.vreg<64xf32>,'
    " !pto.ptr<f32, ub>, index, !pto.mask<b32>"
)
NARROW = "%j = arith.index_cast %i : index to i32\n%wide = arith.extsi %j : i32 to i64"


def hints(text, **options):
    found = findings(text, "a5", "pipeline", backend="vpto", **options)
    assert {hint.code for hint in found} <= {"rebuilt-address"}
    return [hint.message for hint in found]


def rewritten(text, offset):
    offered = [fix for _, fix in actions_at(Document(text), offset) if "fixed base" in fix.title]
    return apply_edits(text, offered[0].edits) if offered else None


def test_the_hint_gives_the_step_and_names_the_flag_where_it_is_missing():
    (without,), (given,) = hints(ROLLED), hints(ROLLED, soft_post_update=True)
    assert given.endswith("becomes post-update, with a step of 256 bytes")
    assert without == given + ", if compiled with `--enable-vpto-soft-postupdate`"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("%wide, %row", "%wide, %wide", "`arith.muli` that has no fixed stride"),
        ("256 : i64", "258 : i64", "258 bytes is not a multiple of the 4 bytes"),
        (STORE, f"scf.if %c {{\n{STORE}\n}}", "inside a `scf.if`"),
        (STORE, PAIR, "`pto.vstsx2` has no post-update form"),
        ("%wide = arith.index_cast %i : index to i64", NARROW, "i32 in its address may wrap"),
    ],
)
def test_the_hint_says_why_not(old, new, reason):
    (hint,) = hints(ROLLED.replace(old, new))
    assert "cannot become post-update" in hint
    assert reason in hint


def test_no_hint_for_a_pointer_that_stays_the_same():
    assert hints(ROLLED.replace("index_cast %i", "index_cast %n")) == []


@pytest.mark.parametrize("place", ["pto.castptr", "pto.vsts"])
def test_the_action_keeps_comments_and_layout(place):
    after = rewritten(ROLLED, ROLLED.index(place))
    assert after[after.index("    %c0_i64") : after.index(", %all :")] == (
        "    %c0_i64 = arith.constant 0 : i64\n"
        "    %p_root = pto.castptr %c0_i64 : i64 -> !pto.ptr<f32, ub>\n"
        "    scf.for %i = %c0 to %n step %c1 {\n"
        "      // One row a trip.\n"
        "      %c64 = arith.constant 64 : index\n"
        "      %p_offset = arith.muli %i, %c64 : index  // the row\n"
        "      pto.vsts %v,  %p_root[%p_offset]"
    )
    assert "%row" not in after
    assert hints(after) == []


def test_the_action_never_changes_an_address():
    count = 0
    for made in map(RandomKernel, range(8)):
        for found in re.finditer(r"pto\.(castptr|addptr)", made.text):
            if after := rewritten(made.text, found.start()):
                assert codes(after, "a5") == []
                made.assert_same_addresses(after)
                count += 1
    assert count >= 10
