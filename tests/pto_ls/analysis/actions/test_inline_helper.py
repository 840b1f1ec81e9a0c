import pytest

from tests.pto_ls.analysis.cursors import check_action
from tests.support import kernel

TWICE = """\
func.func private @twice(%x: i32) -> i32 { // doubles
  %n = arith.addi %x, %x : i32

  call @log() : () -> ()
  return %n : i32
}
func.func private @log()
"""


def caller(body):
    return TWICE + kernel(body, "%n: i32, %c: i1")


def test_names_are_fresh_and_comments_stay():
    check_action(
        "Inline `@twice`",
        caller("%r = call @tw$0ice(%n) // why\n  : (i32) -> i32\n%s = arith.muli %r, %r : i32"),
        caller(
            "// why\n// doubles\n%n_1 = arith.addi %n, %n : i32\n\ncall @log() : () -> ()\n%s = arith.muli %n_1, %n_1 : i32"
        ),
    )


def test_a_call_that_lands_in_a_region_gets_its_full_name():
    check_action(
        "Inline",
        caller("scf.if %c {\n  %r = func.call @tw$0ice(%n) : (i32) -> i32\n}"),
        caller(
            "scf.if %c {\n  // doubles\n  %n_1 = arith.addi %n, %n : i32\n\n  func.call @log() : () -> ()\n}"
        ),
    )


@pytest.mark.parametrize(
    "fixture",
    [
        caller("call @l$0og() : () -> ()"),
        caller("%r = call @tw$0ice(%c) : (i1) -> i32"),
        kernel("", "", "pto.kernel_kind = #pto.kernel_kind<cube>").replace("@kernel", "@cube")
        + kernel("call @cu$0be() : () -> ()"),
        kernel("", "", "pto.simt_entry").replace("@kernel", "@threads")
        + kernel("call @thr$0eads() : () -> ()"),
        kernel("call @ker$0nel() : () -> ()"),
        "module @m {}\n" + kernel("call @$0m() : () -> ()"),
    ],
)
def test_not_without_a_body_that_fits(fixture):
    check_action("Inline", fixture, None)
