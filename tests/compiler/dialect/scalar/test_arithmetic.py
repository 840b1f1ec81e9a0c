import pytest

import pto_ls
from compiler.diagnostics import apply_edits
from compiler.dialect.registry import all_ops
from compiler.emit.bytecode.reader import decode_module
from compiler.emit.bytecode.writer import encode_module
from pto_ls.analysis.checks.inference import from_content
from tests.compiler.emit.llvm.harness import assert_assembles, llvm_of
from tests.support import codes, compiled, findings, kernel, module_of, printed, round_trip

ARGUMENTS = "%i: i32, %n: index, %x: f32, %h: f16, %c: i1, %v: vector<2xf16>, %u: ui32"
# Each statement, and how releases before 0.64 write it.
STATEMENTS = {
    "pto.constant 3 : i32": "arith.constant 3 : i32",
    "pto.addi %i, %i overflow<nsw, nuw> : i32": "arith.addi %i, %i overflow<nsw,nuw> : i32",
    "pto.subi %n, %n : index": "arith.subi %n, %n : index",
    "pto.muli %i, %i : i32": "arith.muli %i, %i : i32",
    "pto.shl %i, %i overflow<nuw> : i32": "arith.shli %i, %i overflow<nuw> : i32",
    "pto.shr %i, %i signed : i32": "arith.shrsi %i, %i : i32",
    "pto.divi %i, %i unsigned : i32": "arith.divui %i, %i : i32",
    "pto.floordiv %i, %i signed : i32": "arith.floordivsi %i, %i : i32",
    "pto.floordiv %i, %i unsigned : i32": "arith.divui %i, %i : i32",
    "pto.ceildiv %n, %n signed : index": "arith.ceildivsi %n, %n : index",
    "pto.remi %i, %i unsigned : i32": "arith.remui %i, %i : i32",
    "pto.maxi %i, %i signed : i32": "arith.maxsi %i, %i : i32",
    "pto.mini %i, %i unsigned : i32": "arith.minui %i, %i : i32",
    "pto.and %c, %c : i1": "arith.andi %c, %c : i1",
    "pto.or %i, %i : i32": "arith.ori %i, %i : i32",
    "pto.xor %i, %i : i32": "arith.xori %i, %i : i32",
    "pto.absi %i signed : i32": "math.absi %i : i32",
    "pto.absi %i unsigned : i32": None,
    "pto.negi %i overflow<nsw> : i32": None,
    "pto.addf %x, %x fastmath<fast> : f32": "arith.addf %x, %x fastmath<fast> : f32",
    "pto.subf %h, %h : f16": "arith.subf %h, %h : f16",
    "pto.mulf %x, %x : f32": "arith.mulf %x, %x : f32",
    "pto.divf %x, %x : f32": "arith.divf %x, %x : f32",
    "pto.divf %x, %x {precisionType = #pto<div_precision diff_compensation>} : f32": None,
    "pto.remf %x, %x : f32": "arith.remf %x, %x : f32",
    "pto.maxf %x, %x : f32": "arith.maxnumf %x, %x : f32",
    "pto.minf %x, %x : f32": "arith.minnumf %x, %x : f32",
    "pto.maximum %x, %x : f32": "arith.maximumf %x, %x : f32",
    "pto.minimum %x, %x : f32": "arith.minimumf %x, %x : f32",
    "pto.negf %x fastmath<nnan> : f32": "arith.negf %x fastmath<nnan> : f32",
    "pto.absf %x : f32": "pto.absf %x : f32 -> f32",
    "pto.mul_extended %i, %i signed : i32": "arith.mulsi_extended %i, %i : i32",
    "pto.addui_extended %i, %i : i32, i1": "arith.addui_extended %i, %i : i32, i1",
    "pto.cmpi eq %i, %i unsigned : i32": "arith.cmpi eq, %i, %i : i32",
    "pto.cmpi le %i, %i unsigned : i32": "arith.cmpi ule, %i, %i : i32",
    "pto.cmpf ne %x, %x : f32": "arith.cmpf one, %x, %x : f32",
    "pto.cmpf true %x, %x : f32": "arith.cmpf true, %x, %x : f32",
    "pto.select %c, %x, %x : f32": "arith.select %c, %x, %x : f32",
    "pto.exti %i unsigned : i32 -> i64": "arith.extui %i : i32 to i64",
    "pto.trunci %i overflow<nsw> : i32 -> i8": "arith.trunci %i : i32 to i8",
    "pto.index_cast %n signed : index -> i32": "arith.index_cast %n : index to i32",
    "pto.ftoi %x unsigned : f32 -> i32": "arith.fptoui %x : f32 to i32",
    "pto.ftoi %x signed round(f) sat : f32 -> i32": "pto.convert %x round(f) sat signed : f32 -> i32",
    "pto.itof %i signed round(r) : i32 -> f32": "arith.sitofp %i : i32 to f32",
    "pto.ftof %h : f16 -> f32": "arith.extf %h : f16 to f32",
    "pto.ftof %h : f16 -> bf16": "pto.convert %h round(r) nosat : f16 -> bf16",
    "pto.bitcast %x : f32 -> i32": "arith.bitcast %x : f32 to i32",
    "pto.bitcast %u : ui32 -> f32": None,
}  # fmt: skip


def program(statement):
    return kernel(statement, ARGUMENTS)


def test_every_scalar_op_has_a_statement():
    declared = {name for name, spec in all_ops().items() if spec.level == "scalar"}
    assert declared <= {statement.split()[0] for statement in STATEMENTS}


@pytest.mark.parametrize("statement", STATEMENTS)
def test_it_reads_back_from_text_and_from_bytecode(statement):
    text = program(statement)
    assert codes(text, version="0.77") == []
    assert statement.split()[0] in round_trip(text)
    assert printed(decode_module(encode_module(module_of(text)))) == printed(text)


@pytest.mark.parametrize(("statement", "older"), STATEMENTS.items())
def test_an_older_release_gets_its_own_spelling(statement, older):
    (found,) = findings(program(statement), version="0.60")
    assert found.code == "wrong-version"
    fixed = [apply_edits(program(statement), fix.edits) for fix in found.fixes]
    assert fixed == ([program(older)] if older else [])


@pytest.mark.parametrize("statement", STATEMENTS)
def test_both_back_ends_take_it(statement):
    (result, *others) = module_of(program(statement)).nested()[1].results
    text = (
        f"func.func @f({ARGUMENTS.replace(', %v: vector<2xf16>', '')}) -> {result.type} "
        'attributes {pto.visibility = "external"} {\n'
        f"%r{', %s' * len(others)} = {statement}\nreturn %r : {result.type}\n}}"
    )
    assert "return " in compiled(text, "a3")
    assert_assembles(llvm_of(text))


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("pto.addi %u, %u : ui32", "operand-type"),
        ("pto.addf %i, %i : i32", "operand-type"),
        ("pto.divi %i, %i : i32", "syntax"),
        ("pto.shl %n, %n : index", "operand-type"),
        ("pto.cmpi ult %i, %i signed : i32", "attribute-value"),
        ("pto.exti %i signed : i32 -> i16", "operand-type"),
        ("pto.index_cast %i signed : i32 -> i64", "operand-type"),
        ("pto.ftof %x : f32 -> f32", "operand-type"),
        ("pto.ftof %v : vector<2xf16> -> f32", "operand-type"),
        ("pto.itof %i signed round(o) : i32 -> f32", "attribute-value"),
        ("pto.bitcast %x : f32 -> i16", "element-type"),
    ],
)
def test_what_is_refused(statement, code):
    assert set(codes(program(statement))) == {code}


def test_rules_see_the_value_of_a_constant():
    body = "%k = pto.constant 0 : i64\npto.load_cbuf_to_ca %s, %d, %k, %k, %k, %k, %k, %k : "
    types = "!pto.ptr<f16, l1>, !pto.ptr<f16, l0a>" + ", i64" * 6
    arguments = "%s: !pto.ptr<f16, l1>, %d: !pto.ptr<f16, l0a>"
    assert set(codes(kernel(body + types, arguments), "a5")) == {"operand-value"}


def test_they_do_not_choose_the_back_end_or_the_chip():

    text = program("%a = pto.absf %x : f32\n%b = pto.addf %a, %a : f32")

    document = pto_ls.parse(text).document
    assert list(from_content(document, document.programs[0])) == []
