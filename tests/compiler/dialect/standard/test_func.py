"""Modules, functions and calls."""

import pytest

from tests.support import codes

PROGRAM = """
module attributes {pto.note} {
  func.func private @twice(i32) -> i32
  func.func @kernel(%i: i32, %f: f32) -> i32 {
    %r = func.call @twice(%i) : (i32) -> i32
    %callee = func.constant @twice : (i32) -> i32
    %s = func.call_indirect %callee(%r) : (i32) -> i32
    return %s : i32
  }
}
"""


def test_the_program_is_sound():
    assert codes(PROGRAM) == []


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("pto.note", "note", "attribute-value"),
        ("pto.note", "pto.kernel_kind = [1]", "attribute-value"),
        ("f32) -> i32 {", 'f32) -> i32 attributes {pto.kernel_kind = "x"} {', "attribute-value"),
        ("private ", "", "invalid-region"),
        ("call @twice", "call @twise", "unknown-symbol"),
        ("constant @twice", "constant @other", "unknown-symbol"),
        ("@twice(%i) : (i32)", "@twice(%f) : (f32)", "signature-mismatch"),
        ("return %s : i32", "return %f : f32", "signature-mismatch"),
        ("return %s : i32", "return", "signature-mismatch"),
    ],
)
def test_one_change_breaks_a_rule(old, new, code):
    assert codes(PROGRAM.replace(old, new)) == [code]


@pytest.mark.parametrize(
    ("signature", "code"), [("", "missing-attribute"), (", function_type = i32", "attribute-value")]
)
def test_a_function_without_a_signature_is_reported_once(signature, code):
    broken = f'"func.func"() <{{sym_name = "f"{signature}}}> ({{\nreturn\n}}) : () -> ()'
    assert codes(f"{broken}\nfunc.func @g() {{\ncall @f() : () -> ()\nreturn\n}}") == [code]
