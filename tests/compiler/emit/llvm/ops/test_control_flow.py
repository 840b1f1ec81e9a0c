import re

from tests.compiler.emit.llvm.harness import (
    assert_assembles,
    assert_computes,
    instructions,
    kernel_ir,
)


def test_a_loop_with_a_condition_carries_its_values():
    body = """
        %r = scf.for %i = %a to %b step #1:i32 iter_args(%sum = #0:i32) -> (i32) : i32 {
          %negative = arith.cmpi slt, %i, #0:i32 : i32
          %next = scf.if %negative -> (i32) {
            %less = arith.subi %sum, %i : i32
            scf.yield %less : i32
          } else {
            %more = arith.addi %sum, %i : i32
            scf.yield %more : i32
          }
          scf.yield %next : i32
        }
    """
    assert_computes(body, {(-3, 5): 16, (4, 4): 0, (5, 1): 0})


def test_a_while_loop_finds_the_common_divisor():
    body = """
        %r, %zero = scf.while (%x = %a, %y = %b) : (i32, i32) -> (i32, i32) {
          %more = arith.cmpi ne, %y, #0:i32 : i32
          scf.condition(%more) %x, %y : i32, i32
        } do {
        ^bb0(%p: i32, %q: i32):
          %rest = arith.remui %p, %q : i32
          scf.yield %q, %rest : i32, i32
        }
    """
    assert_computes(body, {(84, 36): 12, (5, 0): 5})


def test_blocks_in_any_order_and_two_edges_to_one_block():
    body = """
          %less = arith.cmpi slt, %a, %b : i32
          cf.cond_br %less, ^first(%a : i32), ^first(%b : i32)
        ^second:
          cf.switch %twice : i32, [default: ^end(%twice : i32), 4: ^end(#-1:i32 : i32)]
        ^first(%least: i32):
          %twice = arith.addi %least, %least : i32
          cf.br ^second
        ^end(%r: i32):
    """
    assert_computes(body, {(3, 9): 6, (9, 5): 10, (2, 7): -1})


def test_a_switch_and_a_region_of_several_blocks():
    body = """
        %which = arith.index_cast %a : i32 to index
        %r = scf.index_switch %which -> i32
        case 3 { scf.yield %b : i32 }
        default {
          %larger = scf.execute_region -> i32 {
            %less = arith.cmpi slt, %a, %b : i32
            cf.cond_br %less, ^second, ^first
          ^first:
            scf.yield %a : i32
          ^second:
            scf.yield %b : i32
          }
          scf.yield %larger : i32
        }
    """
    assert_computes(body, {(3, 1): 1, (4, 1): 4, (4, 9): 9})


def test_a_failed_assertion_traps():
    ir = instructions('cf.assert %ok, "no"', "%ok: i1")
    assert "call void @llvm.hivm.TRAP()\n  unreachable" in ir
    assert_assembles(ir)


def test_a_vector_scope_is_a_marked_loop():
    ir = kernel_ir('pto.vecscope {\n pto.sprclr "AR"\n}')
    (loop,) = re.findall(r"br label %aivscope\.\d+, !llvm\.loop (!\d+)", ir)
    (mark,) = re.findall(rf"{loop} = distinct !\{{{loop}, (!\d+)\}}", ir)
    assert f'{mark} = !{{!"llvm.loop.aivector_scope"}}' in ir
    assert_assembles(ir)
