"""Scalar code calls no device intrinsic, so LLVM's interpreter can run it."""

import re

import pytest

from compiler.emit.llvm.values import BFLOAT, FLOAT, I8, constant, pointer
from tests.compiler.emit.llvm.harness import llvm_of, run_tool
from tests.support import expanded


def assert_computes(body, results):
    """`results` holds the `%r` that `body` gives for each pair of `%a` and `%b`."""
    ir = llvm_of(
        'func.func @f(%a: i32, %b: i32) -> i32 attributes {pto.visibility = "external"} {\n'
        f"{expanded(body)}\nreturn %r : i32\n}}"
    )
    checks = "".join(
        f"%r{n} = call i32 @f(i32 {a}, i32 {b})\n%d{n} = icmp ne i32 %r{n}, {wanted}\n"
        f"%s{n + 1} = select i1 %d{n}, i32 {n + 1}, i32 %s{n}\n"
        for n, ((a, b), wanted) in enumerate(results.items())
    )
    main = f"define i32 @main() {{\n%s0 = add i32 0, 0\n{checks}ret i32 %s{len(results)}\n}}"
    on_host = re.sub(r"(?m)^attributes (#\d).*", r"attributes \1 = { nounwind }", ir)
    done = run_tool("lli", on_host + main, "--force-interpreter")
    assert (done.returncode, done.stderr) == (0, "")


PAIRS = [(a, b) for a in (-7, -6, 0, 6, 7, 2**31 - 1) for b in (-3, 3)]


@pytest.mark.parametrize(
    ("statement", "model"),
    [
        ("%r = arith.floordivsi", lambda a, b: a // b),
        ("%r = arith.ceildivsi", lambda a, b: -(-a // b)),
        ("%r = arith.ceildivui", lambda a, b: -(-(a % 2**32) // (b % 2**32))),
        ("%low, %r = arith.mulsi_extended", lambda a, b: a * b >> 32),
        ("%low, %r = arith.mului_extended", lambda a, b: (a % 2**32) * (b % 2**32) >> 32),
    ],
)
def test_arithmetic_that_llvm_lacks(statement, model):
    assert_computes(f"{statement} %a, %b : i32", {pair: model(*pair) for pair in PAIRS})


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


@pytest.mark.parametrize(
    ("type", "bits", "text"),
    [
        (I8, 255, "-1"),
        (BFLOAT, 0x3F80, "0xR3F80"),
        (FLOAT, 0x3DCCCCCD, "0x3FB99999A0000000"),
        (FLOAT, 0xFF800001, "0xFFF0000020000000"),
        (pointer(6), 0, "null"),
    ],
)
def test_constants_keep_their_bits(type, bits, text):
    assert constant(type, bits).text == text
