"""Our ops under xDSL's own verifier, printer and transformations."""

from io import StringIO
from pathlib import Path

import pytest
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoMemoryEffect, Pure
from xdsl.transforms.common_subexpression_elimination import cse
from xdsl.transforms.dead_code_elimination import region_dce
from xdsl.utils.exceptions import VerifyException

from compiler.dialect.ir import retype
from compiler.dialect.types import F32
from compiler.syntax.printer import print_op
from tests.support import kernel, module_of

EXAMPLES = sorted((Path(__file__).parents[3] / "examples").glob("*.pto"))
TILE = "!pto.tile_buf<vec, 16x16xf32>"


def names(module):
    return [op.name for op in module.nested()[1:-1]]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_a_module_verifies_and_prints_and_clones(path):
    module = module_of(path.read_text())
    module.verify()
    generic = print_op(module, generic=True)
    assert print_op(module_of(str(module)), generic=True) == generic
    assert print_op(module.clone(), generic=True) == generic
    located = StringIO()
    Printer(located, print_debuginfo=True).print_op(module)
    assert print_op(module_of(located.getvalue()), generic=True) == generic


def test_verify_applies_kinds_rules_and_traits():
    text = kernel("%b = arith.addi %a, %c : i32", "%a: i32, %c: i32, %wide: i64")
    for damage, message in [
        (lambda add, function: retype(add["lhs"], F32), "operand-type"),
        (lambda add, function: add.set_operands("rhs", function.body.args[2]), "i64"),
        (lambda add, function: function.body.last_op.remove(), "not a terminator"),
        (lambda add, function: function.attributes.pop("sym_name"), "missing-attribute"),
    ]:
        module = module_of(text)
        function, add, _ = module.nested()
        damage(add, function)
        with pytest.raises(VerifyException, match=message):
            module.verify()


def test_traits_follow_the_declarations():
    body = "%b = arith.addi %a, %a : i32\n%c = arith.divsi %b, %a : i32"
    function, add, divide, last = module_of(kernel(body, "%a: i32")).nested()
    assert function.has_trait(IsolatedFromAbove) and last.has_trait(IsTerminator)
    assert add.has_trait(Pure) and not add.has_trait(IsTerminator)
    assert divide.has_trait(NoMemoryEffect) and not divide.has_trait(Pure)
    assert add.dialect_name() == "arith"


def test_cse_merges_values_but_neither_tiles_nor_loads_across_a_store():
    body = f"""
        %i = arith.addi %n, %n : index
        %j = arith.addi %n, %n : index
        %a = pto.alloc_tile : {TILE}
        %b = pto.alloc_tile : {TILE}
        pto.tabs ins(%a : {TILE}) outs(%b : {TILE})
        %x = pto.load_scalar %p[%i] : !pto.ptr<f32> -> f32
        pto.store_scalar %x, %p[%n] : !pto.ptr<f32>, f32
        %y = pto.load_scalar %p[%j] : !pto.ptr<f32> -> f32
        pto.store_scalar %y, %p[%n] : !pto.ptr<f32>, f32
    """
    module = module_of(kernel(body, "%n: index, %p: !pto.ptr<f32>"))
    before = names(module)
    cse(module)
    assert names(module) == before[1:]
    module.verify()


def test_ops_that_differ_only_in_which_operand_they_have_are_not_equivalent():
    body = """
        %a = pto.alloc_tile valid_row = %n : !pto.tile_buf<vec, 16x16xf32, valid=?x16>
        %b = pto.alloc_tile valid_col = %n : !pto.tile_buf<vec, 16x16xf32, valid=16x?>
    """
    by_rows, by_columns = (op.clone() for op in module_of(kernel(body, "%n: index")).nested()[1:3])
    assert by_rows.is_structurally_equivalent(by_rows.clone())
    assert not by_rows.is_structurally_equivalent(by_columns)


def test_dce_keeps_what_writes_or_waits():
    body = f"""
        %unused = pto.alloc_tile : {TILE}
        scf.for %i = %n to %n step %n {{
          %twice = arith.addi %i, %i : index
        }}
        %a = pto.alloc_tile : {TILE}
        pto.tabs ins(%a : {TILE}) outs(%a : {TILE})
        pto.barrier <PIPE_ALL>
    """
    module = module_of(kernel(body, "%n: index"))
    region_dce(module.regions[0])
    assert names(module) == ["pto.alloc_tile", "pto.tabs", "pto.barrier"]
