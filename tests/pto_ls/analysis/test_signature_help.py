import pytest

from pto_ls.analysis.signature_help import signature_help
from tests.pto_ls.analysis.cursors import typing


@pytest.mark.parametrize(
    ("line", "parameter"),
    [
        ("pto.tadd ins(", "%src0"),
        ("pto.tadd ins(%t, %", "%src1"),
        ("%x = func.call @helper(", "%size: index"),
    ],
)
def test_signature_help_follows_the_cursor(line, parameter):
    found = signature_help(*typing(line))
    signature = found.signatures[found.form]
    assert signature.label[slice(*signature.parameters[found.parameter][0])] == parameter


def test_it_ends_with_the_statement():
    assert signature_help(*typing("%x = arith.addi %n, %n : index\n  ")) is None
