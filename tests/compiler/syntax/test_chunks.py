import pytest

from compiler.syntax.chunks import Chunks


def cut(text):
    return [chunk.text[chunk.lead :] for chunk in Chunks(text).items[:-1]]


@pytest.mark.parametrize(
    "statements",
    [
        ["%a = arith.constant 1 : index", "%b:2, %c =\n  test.op %a\n  : index"],
        ["scf.if %c {", "scf.yield", "} else {", "scf.yield", "} {pto.note}"],
        ["func.func @f() attributes {\n pto.kernel\n} {", "return", "}"],
        ['"scf.for"(%a) ({', "^bb0(%i: index):", '"scf.yield"() : () -> ()', "}) : (index) -> ()"],
        ["cf.br ^next(%a : i32)", "^next(%b: i32):", "return"],
        ["pto.tload ins(%a : T", "pto.tabs ins(%a,", "%b = arith.addi %a, %a : i32"],
        ["!t = i32", '#l = loc("a.py":1:2)', "module {}"],
    ],
)
def test_text_is_cut_where_statements_start(statements):
    assert cut("\n".join(statements)) == statements


def test_only_five_dashes_divide_programs():
    assert cut("module {}\n// ----------\n// -----\nmodule {}") == [
        "module {}",
        "// -----",
        "module {}",
    ]
