import pytest

from compiler.dialect.registry import all_ops
from pto_ls.analysis.text.op_syntax import outlines, snippet


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "pto.tadd",
            "pto.tadd ins(${1:%src0}, ${2:%src1} : ${3:}) outs(${4:%dst} : ${5:})",
        ),
        ("pto.castptr", "${1:%result} = pto.castptr ${2:%input} : ${3:}"),
        ("pto.resume", "${1:%result} = pto.resume {slot = ${2:slot}} : ${3:}"),
        ("func.call", "func.call @${1:callee}(${2:%operands}) : (${3:}) -> (${4:})"),
        ("scf.if", "scf.if ${1:%condition} {\n\t${2:}\n}"),
    ],
)
def test_a_snippet_has_all_that_is_required_and_no_more(name, expected):
    assert snippet(all_ops()[name], with_results=True) == expected


def test_an_outline_shows_what_is_optional():
    (outline,) = outlines(all_ops()["pto.partition_view"])
    assert outline.text.endswith("sizes = [%sizes…] : type ⟨-> type⟩")
    assert outline.text[slice(*outline.parameters["sizes"])] == "%sizes"


def test_every_required_operand_is_in_its_snippet():
    for spec in all_ops().values():
        required = [name for name, kind in spec.operands.items() if kind.least]
        assert [name for name in required if f"%{name}}}" not in snippet(spec, False)] == [], spec
