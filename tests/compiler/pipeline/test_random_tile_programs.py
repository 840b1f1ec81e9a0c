"""A kernel, its planned IR and its VPTO leave the same numbers in memory."""

import numpy as np
import pytest

import pto_ls
from compiler.diagnostics import CompileError
from tests.compiler.pipeline.random_tile_programs import Program, buffers
from tests.support import compiled

SEEDS = range(40)


def left_by(text, seed):
    arrays = buffers(seed)
    found = pto_ls.run(pto_ls.parse(text, arch="a5"), "kernel", *arrays, 0)
    assert "misaligned-access" not in {finding.code for finding in found}
    return arrays


def assert_same_numbers(text, seed, *outputs):
    wanted = left_by(text, seed)
    for output in outputs:
        program = compiled(text, "a5", verify=False, sync="insert", output=output)
        for want, got in zip(wanted, left_by(program, seed), strict=True):
            np.testing.assert_array_equal(got, want, output)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_way_to_vpto_keeps_the_numbers(seed):
    assert_same_numbers(Program(seed).text("vpto"), seed, "pto-ir", "vpto")


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_the_way_to_cpp_keeps_the_numbers(seed):
    text = Program(seed).text("emitc")
    refusal = ""
    try:
        assert_same_numbers(text, seed, "pto-ir")
        compiled(text, "a5", verify=False, sync="insert")
    except CompileError as error:
        refusal = error.diagnostics[0].message
    assert not refusal or "library" in refusal  # which cannot do all that VPTO can
