import pytest

from compiler.diagnostics import apply_edits
from tests.support import codes, findings, kernel


def program(body):
    return "!p = !pto.ptr<f32>\n" + kernel(body, "%p: !p, %i: index, %v: f32, %a: i64")


@pytest.mark.parametrize(
    ("version", "before", "after"),
    [
        ("0.64", '%x = pto.load_scalar %p[%i] : !p -> f32 loc("a.py":1:2)', '%x = pto.load %p[%i] : !p -> f32 loc("a.py":1:2)'),
        ("0.64", "pto.store_scalar %v, %p[%i] {my.note} : <f32>, f32", "pto.store %v, %p[%i] {my.note} : !pto.ptr<f32, gm>, f32"),
        ("0.64", "%x = pto.ptrtoint %p : !p -> i64", "%x = pto.castptr %p : !p -> i64"),
        ("0.64", "%x = pto.inttoptr %a : i64 -> !p", "%x = pto.castptr %a : i64 -> !p"),
        ("0.60", "%x = pto.addptr %p, %i : !p, index -> !p", "%x = pto.addptr %p, %i : !p -> !p"),
        ("0.70", "pto.store %v, %p[%i] : !p, index, f32", "pto.store %v, %p[%i] : !p, f32"),
    ],
)  # fmt: skip
def test_the_fix_keeps_names_aliases_and_locations(version, before, after):
    (found,) = findings(program(before), version=version)
    (fix,) = found.fixes
    assert fix.safe
    assert apply_edits(program(before), fix.edits) == program(after)
    assert codes(program(after), version=version) == []


def test_a_comment_inside_the_statement_is_not_lost():
    (found,) = findings(program("%x = pto.ptrtoint %p // why\n : !p -> i64"), version="0.64")
    assert not found.fixes
