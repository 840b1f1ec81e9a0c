import itertools
import math
from functools import cache

import pytest

from compiler.dialect.enums import FLOAT_PREDICATE, INTEGER_PREDICATE
from compiler.dialect.types import scalar
from compiler.integers.machine import as_signed
from tests.support import kernel, module_of

BINARY = (
    "addi subi muli divsi divui remsi remui ceildivsi ceildivui floordivsi shli shrsi shrui "
    "andi ori xori maxsi maxui minsi minui"
).split()


def function(name, op, operand, result):
    return (
        f"func.func @{name}(%a: {operand}, %b: {operand}) -> {result} {{\n"
        f"  %r = arith.{op}\n  return %r : {result}\n}}\n"
    )


def edge_values(type):
    half = 1 << (type.bits - 1)
    return [0, 1] if type.bits == 1 else [-half, -7, -1, 0, 2, half - 1]


@cache
def folder(statement, type):
    (op,) = module_of(kernel(f"%r = arith.{statement}", f"%a: {type}, %b: {type}")).nested()[1:2]
    return op.integer().folder(type, op.result.type)


def integer_cases(type):
    """Each function's name, op, result type, and what it must give; None where undefined."""
    for name in BINARY:

        def result(a, b, name=name):
            overflows = (as_signed(a, type.bits), as_signed(b, type.bits)) == (
                -(1 << (type.bits - 1)),
                -1,
            )
            if overflows and name.endswith(("divsi", "remsi")):
                return None
            return folder(f"{name} %a, %b : {type}", type)(a, b)

        yield name, f"{name} %a, %b : {type}", type, result
    for test in INTEGER_PREDICATE.cases:
        op = f"cmpi {test}, %a, %b : {type}"
        yield test, op, "i1", folder(op, type)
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
                lambda a, _, c=cast, o=other: folder(f"{c} %a : {type} to {o}", type)(a),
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


def test_conversions_and_wide_results(run):
    unary = {
        "bit": ("fptosi %a : f32 to i1", "f32", "i1"),
        "byte": ("fptoui %a : f32 to i8", "f32", "i8"),
        "bits": ("bitcast %a : f32 to i32", "f32", "i32"),
        "rest": ("remf %a, %b : f32", "f32", "f32"),
        "narrow": ("truncf %a : f64 to f32", "f64", "f32"),
    }
    source = "".join(function(name, *parts) for name, parts in unary.items())
    second = {
        "carry": ("addui_extended %a, %b : i8, i1", "i8", "i1"),
        "high": ("mulsi_extended %a, %b : i64", "i64", "i64"),
        "high_u": ("mului_extended %a, %b : i8", "i8", "i8"),
    }
    for name, parts in second.items():
        source += function(name, *parts).replace("%r =", "%first, %r =")
    calls = {
        "bit(-0.5f, 0)": 0,
        "byte(200.5f, 0)": -56,
        "bits(1, 0)": 0x3F800000,
        "rest(-7, 4)": -3,
        "narrow(16777217, 0)": 16777216,
        "carry(-1, 1)": 1,
        "high(-(1LL << 40), 1LL << 30)": -64,
        "high_u(-1, -1)": -2,
    }
    prints = "".join(f'printf("%d\\n", (int){call});' for call in calls)
    assert run(source, prints) == list(map(str, calls.values()))


def test_scalar_pto_ops_that_need_several_steps(run):
    precise = "{precisionType = #pto<div_precision precision_0ulp_ftz_false>}"
    source = "".join(
        function(name, op, operand, result).replace("arith.", "pto.")
        for name, op, operand, result in [
            ("magnitude", "absi %a signed : i8", "i8", "i8"),
            ("size", "absf %a : f32", "f32", "f32"),
            ("nearest", "ftoi %a signed round(r) sat : f32 -> i32", "f32", "i32"),
            ("quotient", f"divf %a, %b {precise} : f32", "f32", "f32"),
        ]
    )
    calls = {
        "magnitude(-5, 0)": "5",
        "magnitude(-128, 0)": "-128",
        "size(-0.0f, 0)": "0",
        "nearest(2.5f, 0)": "2",
        "nearest(-1e20f, 0)": "-2147483648",
        'nearest(__builtin_nanf(""), 0)': "0",
        "(quotient(1e-40f, -3) == 1e-40f / -3)": "1",
    }
    statements = "".join(f'printf("%.10g\\n", (double){call});' for call in calls)
    assert run(source, statements) == list(calls.values())
