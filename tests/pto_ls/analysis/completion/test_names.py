import pytest

from tests.pto_ls.analysis.cursors import VIEW, check_completion, suggestions


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("pto.tab", "pto.tabs ins(${1:%src} : ${2:}) outs(${3:%dst} : ${4:})"),
        ("%x =addi", "%x = arith.addi ${1:%lhs}, ${2:%rhs} : ${3:}"),
        ("%x = arith.muli$0 %n, %n : index", "%x = arith.muli %n, %n : index"),
        ("pto.tload ins(%", "pto.tload ins(%v"),
        ("pto.tadd ins(%t, ", "pto.tadd ins(%t, %t"),
        ("pto.tadd ins(%t,\n  %", "pto.tadd ins(%t,\n  %t"),
        (
            "%c-1 = arith.constant -1 : index\nscf.if %c-",
            "%c-1 = arith.constant -1 : index\nscf.if %c-1",
        ),
        ("%x = func.call @h", "%x = func.call @helper"),
        ("cf.br ^$0\n^end:", "cf.br ^end\n^end:"),
        (f"pto.tload ins(%v : {VIEW}) ", f"pto.tload ins(%v : {VIEW}) outs"),
    ],
)
def test_the_best_suggestion(before, after):
    check_completion(before, after)


def test_values_are_those_in_scope():
    assert set(suggestions("scf.if %")) == {"%t", "%v", "%r", "%m", "%p", "%n"}


@pytest.mark.parametrize("lines", ["// pto.t", "%", "^next:", "func.func @"])
def test_nothing_is_offered_in_a_comment_or_for_a_new_name(lines):
    assert suggestions(lines) == []
