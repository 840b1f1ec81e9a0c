import math

import numpy as np
import pytest

import pto_ls
from tests.compiler.simulator.tile_kernels import expand, fault_of


def result_of(body, type, parameters="", *arguments, **options):
    text = f"func.func @f({parameters}) -> {type} {{\n{expand(body, {})}\nreturn %r : {type}\n}}"
    return pto_ls.run(pto_ls.parse(text), "f", *arguments, **options).results[0]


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


def test_a_loop_carries_values_and_swaps_them():
    body = """%r, %s = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0, %b = %c1) -> (index, index) {
                %sum = arith.addi %a, %b : index
                scf.yield %b, %sum : index, index
              }"""
    assert result_of(body, "index", "%n: index", 10) == 55


HALVING = """%r = scf.while (%x = %n) : (index) -> index {
               %more = arith.cmpi ne, %x, %c1 : index
               scf.condition(%more) %x : index
             } do {
             ^bb0(%y: index):
               %half = arith.divui %y, %c2 : index
               scf.yield %half : index
             }"""


def test_a_runaway_loop_is_stopped():
    assert result_of(HALVING, "index", "%n: index", 40) == 1
    found = fault_of(result_of, HALVING, "index", "%n: index", 0, step_limit=1000)
    assert found == ("step-limit", "the kernel is still running after 1,000 ops")


@pytest.mark.parametrize(("flag", "wanted"), [(1, 7), (0, 9)])
def test_branches_pass_values(flag, wanted):
    body = "cf.cond_br %flag, ^end(%c7 : index), ^end(%c9 : index)\n^end(%r: index):"
    assert result_of(body, "index", "%flag: i1", flag) == wanted


def test_division_by_zero_is_a_fault():
    found = fault_of(result_of, "%r = arith.remsi %c7, %n : index", "index", "%n: index", 0)
    assert found == ("invalid-value", "this divides 7 by zero")


def test_a_subview_of_a_memref():
    body = """%part = memref.subview %m[1, 2] [2, 2] [1, 1] : memref<4x4xf32> to memref<2x2xf32, strided<[4, 1], offset: 6>>
              %r = memref.load %part[%c1, %c1] : memref<2x2xf32, strided<[4, 1], offset: 6>>"""
    assert result_of(body, "f32", "%m: memref<4x4xf32>", np.arange(16, dtype=np.float32)) == 11
