"""Vector scopes, and what may stand in them."""

import pytest

from compiler.dialect.registry import lookup
from compiler.dialect.vpto.vector.scopes import SYNCHRONISATION
from tests import support
from tests.compiler.dialect.vpto.registers import codes, function

CLEAR = 'pto.sprclr "AR"'


def strict(argument_type, body=CLEAR):
    return f"pto.strict_vecscope(%i32) {{\n^bb0(%n: {argument_type}):\n{body}\n}} : (i32) -> ()"


@pytest.mark.parametrize("scope", [f"pto.vecscope {{\n{CLEAR}\n}}", strict("i32")])
def test_round_trip(scope):
    assert CLEAR in support.round_trip(function(scope))


@pytest.mark.parametrize(
    ("ops", "code"),
    [
        (CLEAR, "misplaced-op"),
        ("pto.vecscope {\npto.vbitsort %ub_f32, %ub_f32, %ub_i32, %1 : *\n}", "misplaced-op"),
        (f"pto.vecscope {{\n^bb0(%n: i32):\n{CLEAR}\n}}", "signature-mismatch"),
        (strict("i64"), "signature-mismatch"),
    ],
)
def test_refused(ops, code):
    assert codes(ops) == [code]


def test_synchronisation_is_underlined_at_any_depth():
    text = function("pto.vecscope {\nscf.if %i1 {\npto.barrier <PIPE_ALL>\n}\n}")
    assert support.underlined(text) == [("misplaced-op", "pto.barrier")]


def test_each_synchronising_op_exists():
    assert [name for name in SYNCHRONISATION if not lookup(name)] == []
