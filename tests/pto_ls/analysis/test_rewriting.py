from functools import partial

import pytest

from compiler.diagnostics import Diagnostic, Edit, Fix, Severity, Span, apply_edits
from compiler.frontend.document import Document
from pto_ls.analysis.actions import actions_at, suppress
from pto_ls.analysis.checks.checking import presented
from pto_ls.analysis.checks.fixing import findings_in, fix_all
from pto_ls.analysis.formatting import formatting_edits
from tests.support import at_cursor, codes, example, findings, kernel

WIDE = "!pto.partition_tensor_view<?x?xf32>"
A, B = (f"!pto.partition_tensor_view<{shape}xf32>" for shape in ("8x8", "16x8"))
VIEWS = f"%a: {A}, %a2: {A}, %b: {B}, %c: i1, %d: index"


def cast(name, source, type, to=WIDE):
    return f"%{name} = builtin.unrealized_conversion_cast %{source} : {type} to {to}\n"


def helper(name, body):
    return f"func.func private @{name}(%v: {WIDE}, %d: index) {{\n  {body}\n  return\n}}\n"


def call(name, view):
    return f"func.call @{name}(%{view}, %d) : ({WIDE}, index) -> ()\n"


def use(name):
    return f"%n = pto.get_tensor_view_dim %{name}, %d : {WIDE} -> index // kept\n"


def fixed(text, unsafe=False):
    after, _ = fix_all(text, partial(findings_in, layers=[], infer=False), unsafe=unsafe)
    assert codes(after) == []
    assert "unrealized" not in after
    return after


def test_a_chain_of_casts_goes_and_comments_stay():
    half = "!pto.partition_tensor_view<?x8xf32>"
    text = kernel(
        cast("h", "a", A, half).replace(" :", " // why\n :") + cast("w", "h", half) + use("w"),
        VIEWS,
    )
    assert fixed(text) == kernel("// why\n" + use("a").replace(WIDE, A), VIEWS)


def test_helpers_are_narrowed_all_the_way_down():
    text = (
        helper("inner", use("v"))
        + helper("outer", call("inner", "v"))
        + kernel(cast("w", "a", A) + call("outer", "w"), VIEWS)
    )
    after = fixed(text)
    assert (after.count("func.func"), after.count(WIDE)) == (3, 0)


def test_each_shape_gets_its_own_copies():
    calls = "".join(
        cast(f"w{n}", n, t) + call("outer", f"w{n}") for n, t in (("a", A), ("b", B), ("a2", A))
    )
    after = fixed(
        helper("inner", use("v")) + helper("outer", call("inner", "v")) + kernel(calls, VIEWS)
    )
    assert (
        after.count("func.func"),
        after.count(WIDE),
        after.count("call @outer_8x8"),
        after.count("// kept"),
    ) == (5, 0, 2, 2)


def branches(other, type):
    arms = f"scf.yield %w : {WIDE}\n}} else {{\n{cast('x', other, type)}scf.yield %x : {WIDE}"
    return kernel(
        f"{cast('w', 'a', A)}%r = scf.if %c -> ({WIDE}) {{\n{arms}\n}}\n{use('r')}", VIEWS
    )


def test_branches_that_agree_are_narrowed():
    assert f"scf.if %c -> ({A})" in fixed(branches("a2", A))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (branches("b", B), "yield different shapes"),
        (
            f"func.func private @far({WIDE}, index)\n"
            + kernel(cast("w", "a", A) + call("far", "w"), VIEWS),
            "`@far` has no body",
        ),
    ],
)
def test_where_no_fix_is_sound_the_message_says_why(text, why):
    found = findings(text, stage="pipeline")
    assert found
    assert all(why in each.message and not each.fixes for each in found)


def test_a_missing_valid_extent_is_only_guessed_on_request():
    text = example("softmax").replace(" valid_col = %c128", "", 1)
    assert fix_all(text, partial(findings_in, layers=[], infer=True)) == (text, 0)
    assert fixed(text, unsafe=True) == example("softmax")


def test_the_dropped_form_of_a_cube_load_is_brought_up_to_date():
    types = "!pto.ptr<f16, l1>, !pto.ptr<f16, l0a>, i64, i64"
    text = kernel(
        f"pto.mte_l1_l0a %s, %t, %n, %n : {types}",
        "%s: !pto.ptr<f16, l1>, %t: !pto.ptr<f16, l0a>, %n: i64",
    )
    assert (
        f"%c0_i64 = arith.constant 0 : i64\n  pto.mte_l1_l0a %s, %t, %n, %n, %c0_i64, %c0_i64 : {types}, i64, i64"
        in fixed(text)
    )


def test_a_fix_that_makes_things_worse_is_dropped():
    def checker(text):
        harmful = Diagnostic(
            "syntax", "", Span(0, 1), fixes=(Fix("", (Edit(Span(0, 1), "!"),), safe=True),)
        )
        return Document(text).diagnostics, [harmful] * text.startswith("f")

    assert fix_all(kernel(""), checker) == (kernel(""), 0)


def acted(text, title):
    document, offset = at_cursor(text)
    (fix,) = (fix for _, fix in actions_at(document, offset) if title in fix.title)
    after = apply_edits(document.text, fix.edits)
    assert codes(after) == []
    return after


def test_a_type_is_changed_everywhere():
    old, new = "!pto.tile_buf<vec, 8x8xf32>", "!pto.tile_buf<vec, 16x8xf32>"
    text = kernel(f"%t = pto.alloc_tile : {old}\npto.tabs ins(%t : {old}) outs(%t : {old})")
    assert acted(text.replace(old, "$0" + new, 1), "everywhere") == text.replace(old, new)


def test_tile_spellings_switch_both_ways():
    short = acted(example("softmax").replace("!pto.tile_buf", "!pto.$0tile_buf", 1), "in this file")
    assert "loc=" not in short
    assert acted(short.replace("!pto.tile_buf", "!pto.$0tile_buf", 1), "in this file") == example(
        "softmax"
    )


def test_unused_values_go_with_what_only_they_use():
    text = kernel(
        "%a = arith.constant 1 : i32\n%$0b = arith.addi %a, %a : i32\npto.barrier <PIPE_ALL>"
    )
    assert acted(text, "Remove all") == kernel("pto.barrier <PIPE_ALL>")


def test_a_helper_is_inlined_with_fresh_names():
    twice = "func.func private @twice(%x: i32) -> i32 {\n  // double\n  %n = arith.addi %x, %x : i32\n  return %n : i32\n}\n"
    before = kernel(
        "%r = call @tw$0ice(%n) : (i32) -> i32\n%s = arith.muli %r, %r : i32", "%n: i32"
    )
    after = kernel(
        "// double\n%n_1 = arith.addi %n, %n : i32\n%s = arith.muli %n_1, %n_1 : i32", "%n: i32"
    )
    assert acted(twice + before, "Inline") == twice + after


def test_a_suppressed_warning_is_gone():
    def warning(text):
        at = text.index("pto.texp")
        return Diagnostic("sync-race", "", Span(at, at + 3), Severity.WARNING)

    text = example("softmax")
    after = apply_edits(text, suppress.offer(Document(text), warning(text)).edits)
    assert presented(Document(text), [warning(text)], {})
    assert not presented(Document(after), [warning(after)], {})


MESSY = """

// top
module{
func.func @f( %a: i32 ,%c: i1 )  {   // why


\t%b=arith.addi %a,%a
: i32 %d = arith.addi %b, %b : i32
   scf.if %c { scf.yield }  else {
 // nothing

}
      return } }"""
TIDY = """// top
module{
  func.func @f(%a: i32, %c: i1) { // why

    %b = arith.addi %a, %a
      : i32
    %d = arith.addi %b, %b : i32
    scf.if %c {
      scf.yield
    } else {
      // nothing
    }
    return
  }
}
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_formatting(line_end):
    messy, tidy = (
        MESSY.replace("\n", line_end),
        TIDY.replace("module{", "module {").replace("\n", line_end),
    )
    assert apply_edits(messy, formatting_edits(Document(messy))) == tidy


def test_a_range_is_formatted_alone():
    at = MESSY.index("%b=")
    after = apply_edits(MESSY, formatting_edits(Document(MESSY), Span(at, at + 1)))
    assert "    %b = arith.addi %a, %a\n" in after
    assert "( %a: i32 ,%c" in after
