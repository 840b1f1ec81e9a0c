import pytest

from compiler.diagnostics import Severity, apply_edits
from tests.support import codes, findings, statement


def counting(attributes):
    text = f"pto.tci ins(%s : i32) outs(%t : {{t}}) {{ {attributes} }}"
    return statement(text, s="i32", t="!pto.tile_buf<vec, 1x64xi32>")


@pytest.mark.parametrize("name", ["decending", "DESCENDING"])
def test_a_misspelt_attribute_gets_a_guess(name):
    text = counting(f"{name} = true")
    (found,) = findings(text)
    assert (found.code, found.severity) == ("unknown-attribute", Severity.WARNING)
    assert found.message.endswith("did you mean `descending`?")
    assert not found.fixes[0].safe
    assert apply_edits(text, found.fixes[0].edits) == counting("descending = true")


def test_with_no_guess_the_declared_ones_are_listed():
    (found,) = findings(counting("stride = 2"))
    assert found.message.endswith("it has `descending`")
    assert not found.fixes


def test_notes_of_other_tools_and_ops_of_mlir_are_left_alone():
    assert codes(counting('pypto.origin = "a"')) == []
    assert codes(statement("%x = arith.addi %a, %a {note} : i32", a="i32")) == []
