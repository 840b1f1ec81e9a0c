import numpy as np
import pytest

import pto_ls
from tests.compiler.simulator.tile_kernels import (
    DOUBLING,
    fault_of,
    zeros,
)
from tests.support import kernel

PROGRAM = pto_ls.parse(DOUBLING, "a5")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([zeros(1, 8)], "the kernel takes 2 arguments, but is given 1"),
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
