"""One bracket too few or too many is one error."""

import re

import pytest

from compiler.frontend.document import Document
from tests.support import bracket_slips

TEXT = """\
module attributes {pto.target_arch = "a5"} {
  func.func private @declared(index)
  func.func @f(%p: !pto.ptr<f32>, %n: index, %c: i1) attributes {pto.kernel} {
    %one = arith.constant {note = [1, 2]} 1 : index
    %v = pto.make_tensor_view %p, shape = [%n], strides = [%one] {layout = #pto.layout<nd>}
      : !pto.tensor_view<?xf32>
    scf.for %i = %one to %n step %one {
      %x = scf.if %c -> (index) {
        scf.yield %i : index
      } else {
        %y = arith.addi %i, %one {pto.marked} : index
        scf.yield %y : index
      }
      func.call @declared(%x) : (index) -> ()
    }
    %z = arith.addi %one, %n : index
    return
  }
  func.func @threads() attributes {pto.simt_entry} {
    %x = pto.get_tid_x : i32
    %y = pto.get_tid_y : i32
    return
  }
}
"""
# PyPTO does not indent the body of a function.
FLAT = re.sub(r"(?m)^    ", "  ", TEXT)


@pytest.mark.parametrize("text", [TEXT, FLAT], ids=["indented", "flat"])
def test_a_slip_in_any_bracket_is_one_error(text):
    assert Document(text).diagnostics == []
    for slip in bracket_slips(text):
        found = Document(slip).diagnostics
        assert len(found) == 1, (slip, [each.message for each in found])


def test_a_region_that_has_lost_its_opening_brace_is_still_checked():
    text = TEXT.replace("step %one {", "step %one").replace("yield %i", "yield %j")
    assert [found.code for found in Document(text).diagnostics] == ["syntax", "undefined-value"]


def test_a_stray_brace_after_an_op_of_another_dialect_is_an_error():
    (found,) = Document("func.func @f() {\n  vector.print }\n  return\n}").diagnostics
    assert (found.severity, found.message) == ("error", "a `}` here closes nothing")


def test_a_lost_line_does_not_put_the_blame_on_the_statement_before_it():
    text = "func.func @f() {\n  pto.barrier <PIPE_ALL>\n    pto.barrier <PIPE_V>\n  }\n  return\n}"
    assert [found.message for found in Document(text).diagnostics] == ["this `}` closes nothing"]
