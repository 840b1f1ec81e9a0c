import math

import numpy as np
import pytest

from tests.compiler.simulator.tile_kernels import fault_of, result_of


@pytest.mark.parametrize(
    ("name", "a", "b", "wanted"),
    [
        ("addi", 100, 100, -56),
        ("divsi", -7, 2, -3),
        ("floordivsi", -7, 2, -4),
        ("ceildivsi", -7, 2, -3),
        ("remsi", -7, 2, -1),
        ("divui", -2, 2, 127),
        ("shrsi", -8, 1, -4),
        ("shrui", -8, 1, 124),
        ("shli", 3, 7, -128),
        ("maxui", -1, 5, -1),
        ("minsi", -1, 5, -1),
    ],
)
def test_integers_wrap_and_know_their_sign(name, a, b, wanted):
    assert result_of(f"%r = arith.{name} %a, %b : i8", "i8", "%a: i8, %b: i8", a, b) == wanted


@pytest.mark.parametrize(
    ("op", "source", "target", "value", "wanted"),
    [
        ("extsi", "i1", "i32", 1, -1),
        ("extui", "i8", "i32", -1, 255),
        ("trunci", "i32", "i8", 384, -128),
        ("fptosi", "f32", "i32", -2.9, -2),
        ("uitofp", "i8", "f32", -1, 255),
        ("sitofp", "i1", "f32", 1, -1),
        ("fptoui", "f32", "i64", 2.0**63, -(2**63)),
        ("fptoui", "f32", "i1", 1.0, 1),
        ("truncf", "f32", "bf16", 257, 256),
        ("bitcast", "f32", "i32", 1.0, 0x3F800000),
    ],
)
def test_casts(op, source, target, value, wanted):
    body = f"%r = arith.{op} %a : {source} to {target}"
    assert result_of(body, target, f"%a: {source}", value) == wanted


@pytest.mark.parametrize(("predicate", "wanted"), [("olt", 0), ("ult", 1), ("une", 1), ("ord", 0)])
def test_comparisons_with_nan(predicate, wanted):
    body = f"%r = arith.cmpf {predicate}, %a, %b : f32"
    assert result_of(body, "i1", "%a: f32, %b: f32", math.nan, 1) == wanted


def test_floats_round_to_their_type():
    found = result_of("%r = arith.addf %a, %b : f16", "f16", "%a: f16, %b: f16", 2048, 1)
    assert (found, found.dtype) == (2048, np.float16)


def test_division_by_zero_is_a_fault():
    found = fault_of(result_of, "%r = arith.remsi %c7, %n : index", "index", "%n: index", 0)
    assert found == ("invalid-value", "this divides 7 by zero")


def test_wide_products_of_vectors():
    body = """%a = arith.constant dense<[-1, 2]> : vector<2xi32>
              %low, %r = arith.mului_extended %a, %a : vector<2xi32>"""
    assert result_of(body, "vector<2xi32>").tolist() == [-2, 0]
