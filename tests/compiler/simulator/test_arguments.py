import numpy as np
import pytest

import pto_ls
from tests.compiler.simulator.tile_kernels import DOUBLING, fault_of, result_of, zeros
from tests.support import kernel

PROGRAM = pto_ls.parse(DOUBLING, "a5")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([zeros(1, 8), 1, 2], "the kernel takes 2 arguments, but is given 3"),
        ([3, 1], "%x needs an array, not 3"),
        ([zeros(1, 8, np.float64), 1], "%x needs an array of float32 or of uint8, not of float64"),
        ([zeros(8, 8)[:, ::2], 1], "%x needs a contiguous array, which it can change in place"),
        ([zeros(1, 8), 0.5], "%n needs an integer, not 0.5"),
        ([zeros(1, 8), 2**64], f"%n is given {2**64}, which does not fit index"),
    ],
)
def test_wrong_arguments_are_shown_the_signature(arguments, problem):
    signature = "@kernel(%x: !pto.ptr<f32, gm>, %n: index)"
    found = fault_of(pto_ls.run, PROGRAM, "kernel", *arguments)
    assert found == ("invalid-launch", f"{problem}; the signature is {signature}")


def test_pypto_parameters_are_filled_in():
    body = """%at = arith.index_cast %__pypto_spmd_block_idx : i32 to index
              pto.store_scalar %__pypto_spmd_block_num, %x[%at] : !pto.ptr<i32>, i32"""
    parameters = "%x: !pto.ptr<i32>, %__pypto_spmd_block_idx: i32, %__pypto_spmd_block_num: i32"
    program, x = pto_ls.parse(kernel(body, parameters)), np.zeros(3, np.int32)
    pto_ls.run(program, "kernel", x, blocks=2)
    pto_ls.run(program, "kernel", x, 2, 7)
    assert list(x) == [2, 2, 7]


def test_integers_in_the_other_byte_order_are_refused():
    body, swapped = (
        "%r = pto.load_scalar %x[%c0] : !pto.ptr<i32> -> i32",
        np.dtype("i4").newbyteorder(),
    )
    assert result_of(body, "i32", "%x: !pto.ptr<i32>", np.uint32([7])) == 7
    found = fault_of(result_of, body, "i32", "%x: !pto.ptr<i32>", np.array([7], swapped))
    assert found[1].startswith("%x needs an array of int32")


@pytest.mark.parametrize(
    ("type", "wanted"),
    [
        ("memref<2x2xf32>", 3),
        ("memref<?x?xf32>", 5),
        ("memref<2x2xf32, strided<[8, 2], offset: 1>>", 11),
        ("memref<?x?xf32, strided<[?, 2], offset: ?>>", 6),
    ],
)
def test_a_memref_takes_from_the_array_what_its_type_leaves_open(type, wanted):
    array = np.arange(16, dtype=np.float32).reshape(4, 4)
    assert (
        result_of(f"%r = memref.load %m[%c1, %c1] : {type}", "f32", f"%m: {type}", array) == wanted
    )


@pytest.mark.parametrize(
    ("type", "problem"),
    [
        ("memref<?xf32>", "%0 takes its shape from the array, which must be 1-dimensional"),
        ("memref<?x2xf32>", "%0 is given an array of shape [1, 8]"),
        ("!pto.ptr<f32, ub>", "%0 is !pto.ptr<f32, ub>, but a launch passes only numbers"),
        ("!pto.ptr<i4>", "pto-ls cannot hold elements of type i4"),
        ("f32", "%0 needs a number, not an array"),
    ],
)
def test_what_an_array_cannot_be_passed_for(type, problem):
    found = fault_of(pto_ls.run, pto_ls.parse(kernel("", f"%0: {type}")), "kernel", zeros(1, 8))
    assert found[1].startswith(problem)
