import pytest

from compiler.dialect.registry import lookup
from compiler.templates import selection
from compiler.templates.constraints import Constraint, every
from compiler.templates.selection import candidates, template_for, why_no_template
from tests.compiler.templates.lowering import VPTO, around
from tests.support import findings, module_of

PART = "pto.textract ins(a, #1, {}) outs(dst)"


def in_ir(text, name):
    return module_of(text, "a5").nested(name)[0]


@pytest.mark.parametrize(
    ("col", "name"), [("#8", "copy-aligned-part"), ("#3", "copy-part"), ("%cols", "copy-part")]
)
def test_the_highest_priority_that_provably_fits(col, name):
    text = around(PART.format(col), a="8x64xf32", dst="2x8xf32")
    assert template_for(in_ir(text, "pto.textract")).name == name
    assert template_for(in_ir(text, "pto.tload")).name == "load-lines"


def test_no_beats_unknown_and_unknown_beats_yes():
    assert (every([True, None, False]), every([True, None]), every([True])) == (False, None, True)


def test_a_refusal_lists_what_each_candidate_needs():
    text = around(
        "pto.tsort32 ins(a, at) outs(dst)", a="1x64xf32, valid=1x?", at="1x64xui32", dst="1x128xf32"
    )
    op = in_ir(text, "pto.tsort32")
    assert template_for(op) is None
    assert why_no_template(op) == (
        "no VPTO template fits this `pto.tsort32`: `sort-runs` needs rows of a multiple of 32 valid "
        "elements, which is not known before the kernel runs; `sort-padded-runs` needs `tmp`"
    )


def test_a_tie_is_reported_on_the_op(monkeypatch):
    (unary,) = candidates("pto.tabs")
    rival = unary._replace(name="rival", constraints=(Constraint("nothing", lambda op: True),))
    monkeypatch.setitem(selection._DECLARED, "pto.tabs", [unary, rival])
    text = around("pto.tabs ins(a) outs(a)", a="1x8xf32")
    (found,) = (f for f in findings(text, "a5", "pipeline", **VPTO) if f.severity == "error")
    assert found.code == "no-template"
    assert text[slice(*found.span)].startswith("pto.tabs")
    assert found.message.endswith("`rival` fits, at priority 0; `unary` fits, at priority 0")


def test_every_template_is_for_a_declared_op_and_says_what_it_does():
    assert candidates("pto.tmatmul")  # loads them all
    for name, templates in selection._DECLARED.items():
        assert lookup(name)
        assert all(found.doc for found in templates)
