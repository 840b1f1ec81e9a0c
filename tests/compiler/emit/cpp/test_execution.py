"""Builds the C++ of scalar code with the host's compiler, runs it, and checks what it computes."""

import itertools
import math
import shutil
import subprocess

import pytest

from compiler.analysis.integers import as_signed, compare, evaluate
from compiler.dialect.enums import FLOAT_PREDICATE, INTEGER_PREDICATE
from compiler.dialect.types import scalar
from tests.support import compiled

COMPILER = shutil.which("c++")
pytestmark = pytest.mark.skipif(not COMPILER, reason="needs a C++ compiler")
LIBRARY = """
#include <stdint.h>
#include <stdio.h>
#define AICORE
#define __gm__
namespace pto {}
namespace cce { using ::printf; }
"""
BINARY = (
    "addi subi muli divsi divui remsi remui ceildivsi ceildivui floordivsi shli shrsi shrui "
    "andi ori xori maxsi maxui minsi minui"
).split()


@pytest.fixture
def run(tmp_path):
    """The lines that these C++ statements print, next to the compiled source."""

    def build_and_run(source, statements):
        (tmp_path / "pto").mkdir()
        (tmp_path / "pto/pto-inst.hpp").write_text(LIBRARY)
        (tmp_path / "a.cpp").write_text(f"{compiled(source)}int main() {{ {statements} }}")
        traps = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
        subprocess.run([COMPILER, "-std=c++17", *traps, "a.cpp"], cwd=tmp_path, check=True)
        return subprocess.check_output([tmp_path / "a.out"], text=True).splitlines()

    return build_and_run


def function(name, op, operand, result):
    return (
        f"func.func @{name}(%a: {operand}, %b: {operand}) -> {result} {{\n"
        f"  %r = arith.{op}\n  return %r : {result}\n}}\n"
    )


def edge_values(type):
    half = 1 << (type.bits - 1)
    return [0, 1] if type.bits == 1 else [-half, -7, -1, 0, 2, half - 1]


def integer_cases(type):
    """Each function's name, op, result type, and what it must give; None where undefined."""
    for name in BINARY:

        def result(a, b, name=name):
            overflows = as_signed(a, type) == -(1 << (type.bits - 1)) and as_signed(b, type) == -1
            if overflows and name.endswith(("divsi", "remsi")):
                return None
            return evaluate(name, [a, b], type, type)

        yield name, f"{name} %a, %b : {type}", type, result
    for test in INTEGER_PREDICATE.cases:
        op = f"cmpi {test}, %a, %b : {type}"
        yield test, op, "i1", lambda a, b, test=test: int(compare(test, a, b, type))
    for other in map(scalar, ["i1", "i8", "i64"]):
        casts = ["extsi", "extui"] * (other.bits > type.bits) + ["trunci"] * (
            other.bits < type.bits
        )
        for cast in casts:
            op = f"{cast} %a : {type} to {other}"
            yield (
                f"{cast}_{other}",
                op,
                other,
                lambda a, _, c=cast, o=other: evaluate(c, [a], type, o),
            )


@pytest.mark.parametrize("type", list(map(scalar, ["i1", "i8", "i16", "i32", "i64"])), ids=str)
def test_integers_wrap_and_keep_their_sign_without_undefined_behaviour(run, type):
    source, statements, expected = "", "", []
    for name, op, result_type, result in integer_cases(type):
        source += function(name, op, type, result_type)
        for a, b in itertools.product(edge_values(type), repeat=2):
            if (value := result(a, b)) is not None:
                label, call = f"{name} {a} {b}", f"{name}({a % 2**64}u, {b % 2**64}u)"
                statements += f'printf("{label} %lld\\n", (long long){call});'
                expected.append(f"{label} {value}")
    assert run(source, statements) == expected


def test_float_comparisons_know_nan(run):
    numbers = {"1": 1.0, "2": 2.0, '__builtin_nanf("")': math.nan}
    source, statements, expected = "", "", []
    for test in list(FLOAT_PREDICATE.cases)[1:-1]:
        source += function(test, f"cmpf {test}, %a, %b : f32", "f32", "i1")
        for (x, a), (y, b) in itertools.product(numbers.items(), repeat=2):
            holds = {"eq": a == b, "ne": a != b, "lt": a < b, "le": a <= b, "gt": a > b}
            holds |= {"ge": a >= b, "rd": True, "no": False}
            statements += f'printf("{test} %d\\n", {test}({x}, {y}));'
            expected.append(f"{test} {test[0] == 'u' if math.isnan(a + b) else holds[test[1:]]:d}")
    assert run(source, statements) == expected


def test_float_extremes_know_nan_and_signed_zero(run):
    names = ["maximumf", "minimumf", "maxnumf", "minnumf"]
    source = "".join(function(name, f"{name} %a, %b : f32", "f32", "f32") for name in names)
    calls = {
        "maximumf(-0.0f, 0)": "0",
        "maximumf(0, -0.0f)": "0",
        "minimumf(-0.0f, 0)": "-0",
        "minimumf(0, -0.0f)": "-0",
        "maximumf(nan, 1)": "nan",
        "minimumf(1, nan)": "nan",
        "maxnumf(nan, 1)": "1",
        "minnumf(1, nan)": "1",
        "maxnumf(1, 2)": "2",
        "minnumf(2, 1)": "1",
    }
    statements = "".join(f'printf("%g\\n", {call});' for call in calls)
    assert run(source, f'float nan = __builtin_nanf(""); {statements}') == list(calls.values())


def test_carried_values_change_all_at_once(run):
    source = """
    func.func @fibonacci(%n: index) -> index {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %r:2 = scf.for %i = %zero to %n step %one iter_args(%a = %one, %b = %zero) -> (index, index) {
        %sum = arith.addi %a, %b : index
        scf.yield %sum, %a : index, index
      }
      return %r#1 : index
    }
    func.func @gcd(%x: i32, %y: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %r:2 = scf.while (%a = %x, %b = %y) : (i32, i32) -> (i32, i32) {
        %more = arith.cmpi ne, %b, %zero : i32
        scf.condition(%more) %a, %b : i32, i32
      } do {
      ^bb0(%p: i32, %q: i32):
        %rest = arith.remsi %p, %q : i32
        scf.yield %q, %rest : i32, i32
      }
      return %r#0 : i32
    }
    """
    statements = 'printf("%d %d %d", (int)fibonacci(0), (int)fibonacci(10), gcd(84, 36));'
    assert run(source, statements) == ["0 55 12"]


def test_no_jump_passes_a_declaration(run):
    source = """
    func.func @collatz(%start: i32) -> i32 {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c3 = arith.constant 3 : i32
      cf.br ^test(%start, %c0 : i32, i32)
    ^done:
      return %steps : i32
    ^odd:
      %triple = arith.muli %n, %c3 : i32
      %up = arith.addi %triple, %c1 : i32
      cf.br ^test(%up, %next : i32, i32)
    ^test(%n: i32, %steps: i32):
      %is_one = arith.cmpi eq, %n, %c1 : i32
      cf.cond_br %is_one, ^done, ^step
    ^step:
      %next = arith.addi %steps, %c1 : i32
      %parity = arith.andi %n, %c1 : i32
      cf.switch %parity : i32, [default: ^odd, 0: ^even(%n : i32)]
    ^even(%m: i32):
      %half = arith.shrui %m, %c1 : i32
      cf.br ^test(%half, %next : i32, i32)
    }
    func.func @pick(%which: index, %a: i32, %b: i32) -> i32 {
      %r = scf.index_switch %which -> i32
      case 3 { scf.yield %a : i32 }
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
      return %r : i32
    }
    """
    statements = 'printf("%d %d %d %d", collatz(27), pick(3, 1, 2), pick(0, 1, 2), pick(0, 5, 2));'
    assert run(source, statements) == ["111 1 2 5"]


def test_names_and_strings_stay_inert(run):
    source = r"""
    func.func @"new"(%int: i32, %EOF: i32, %a.b: i32, %a_b: i32, %int32_t: i32) {
      %stdout = arith.addi %int, %EOF : i32
      %__LINE__ = arith.addi %a.b, %a_b : i32
      %0 = arith.muli %stdout, %__LINE__ : i32 loc("x; }\n#error")
      %cce = arith.addi %0, %int32_t : i32
      pto.print ins("\"); ??/ %s %d%% %n \\\n", %cce : i32)
      return
    }
    """
    assert run(source, "v_new(1, 2, 3, 4, 5);") == ['"); ??/ %s 26% %n \\']


def test_stack_values_and_memrefs(run):
    source = """
    func.func @f(%m: memref<4x8xi32>, %i: index) -> i32 {
      %part = memref.subview %m[%i, 2] [1, 4] [1, 1]
        : memref<4x8xi32> to memref<1x4xi32, strided<[8, 1], offset: ?>>
      %p = pto.castptr %part : memref<1x4xi32, strided<[8, 1], offset: ?>> -> !pto.ptr<i32>
      %x = pto.load_scalar %p[%i] : !pto.ptr<i32> -> i32
      %s = pto.declare_struct -> !pto.struct<f32, !pto.struct<i8, i32>>
      pto.struct_set %s[1, 1], %x : !pto.struct<f32, !pto.struct<i8, i32>>, i32
      %y = pto.struct_get %s[1, 1] : !pto.struct<f32, !pto.struct<i8, i32>> -> i32
      return %y : i32
    }
    """
    statements = 'int m[32]; for (int i = 0; i < 32; i++) m[i] = i; printf("%d", f(m, 3));'
    assert run(source, statements) == ["29"]
