import pytest

from compiler.diagnostics import Span, apply_edits
from compiler.frontend.document import Document
from pto_ls.analysis.formatting import formatting_edits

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
module {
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
        TIDY.replace("\n", line_end),
    )
    assert apply_edits(messy, formatting_edits(Document(messy))) == tidy


def test_a_range_is_formatted_alone():
    at = MESSY.index("%b=")
    after = apply_edits(MESSY, formatting_edits(Document(MESSY), Span(at, at + 1)))
    assert "    %b = arith.addi %a, %a\n" in after
    assert "( %a: i32 ,%c" in after


@pytest.mark.parametrize(
    "text",
    ["module {\n      module {\n}\n", " // -----\nmodule {}\n", "!t = !pto.ptr<f32 ,  ub>\n"],
)
def test_unbalanced_braces_false_separators_and_types_are_left_alone(text):
    assert formatting_edits(Document(text)) == []
