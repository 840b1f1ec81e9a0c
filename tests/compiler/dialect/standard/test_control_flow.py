"""Loops, conditionals and branches, with the values that they hand on."""

import pytest

from tests.support import codes, round_trip, statement

LOOP = "%r = scf.for %k = %n to %n step %n iter_args(%s = %i) -> (i32) {\nscf.yield %s : i32\n}"
IF = "%r = scf.if %c -> i32 {\nscf.yield %i : i32\n}"
ELSE = " else {\nscf.yield %i : i32\n}"
WHILE = """%r = scf.while (%s = %i) : (i32) -> i32 {
scf.condition(%c) %s : i32
} do {
^bb0(%t: i32):
scf.yield %t : i32
}"""
INDEX_SWITCH = (
    "scf.index_switch %n\ncase 1 {\nscf.yield\n}\ncase 2 {\nscf.yield\n}\ndefault {\nscf.yield\n}"
)
BRANCH = "cf.cond_br %c, ^next(%i : i32), ^next(%i : i32)\n^next(%t: i32):"
SWITCH = "cf.switch %i : i32, [default: ^next(%i : i32), 4: ^next(%i : i32)]\n^next(%t: i32):"


def program(text):
    return statement(text, i="i32", f="f32", n="index", c="i1")


@pytest.mark.parametrize(
    ("text", "old", "new", "code"),
    [
        (LOOP, "%s : i32", "%f : f32", "signature-mismatch"),
        (LOOP, "scf.yield %s : i32", "scf.yield", "signature-mismatch"),
        (IF + ELSE, ELSE, "", "invalid-region"),
        (WHILE, "(%c) %s : i32", "(%c) %f : f32", "signature-mismatch"),
        (WHILE, "scf.condition(%c)", "scf.yield", "missing-terminator"),
        (INDEX_SWITCH, "case 2", "case 1", "invalid-region"),
        (BRANCH, "^next(%i : i32)\n", "^next\n", "signature-mismatch"),
        (SWITCH, "4: ^next(%i : i32)", "4: ^next(%f : f32)", "signature-mismatch"),
    ],
)
def test_one_change_breaks_a_rule(text, old, new, code):
    assert text.split("%r = ")[-1].split()[0] in round_trip(program(text))
    assert codes(program(text.replace(old, new))) == [code]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("case_values = dense<[1]> : vector<1xi32>,", []),
        ("case_values = dense<[1]> : vector<1xi64>,", ["attribute-value"]),
        ("case_values = dense<[1, 2]> : vector<2xi32>,", ["attribute-value"]),
        ("", ["attribute-value"]),
    ],
)
def test_a_generic_switch_has_a_value_for_each_case(values, expected):
    sizes = "case_operand_segments = array<i32: 0>, operandSegmentSizes = array<i32: 1, 0, 0>"
    switch = f'"cf.switch"(%i)[^next, ^next] <{{{values} {sizes}}}> : (i32) -> ()\n^next:'
    assert codes(program(switch)) == expected


def test_a_case_needs_a_block():
    regions = "({\nscf.yield\n}, {})"
    switch = f'"scf.index_switch"(%n) <{{cases = array<i64: 1>}}> {regions} : (index) -> ()'
    assert codes(program(switch)) == ["invalid-region"]
