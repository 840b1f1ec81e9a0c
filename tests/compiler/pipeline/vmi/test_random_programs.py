import numpy as np
import pytest

import pto_ls
from tests.compiler.pipeline.vmi.random_programs import OUTPUT, Program, inputs
from tests.support import compiled

PASSES = ["vmi-layout-assignment", "vmi-to-vpto", "vpto-combine-reductions"]


def stored_by(text, seed):
    output = np.full(OUTPUT, 0xAB, np.uint8)
    assert not pto_ls.run(pto_ls.parse(text, arch="a5"), "kernel", inputs(seed), output, 0)
    return output


@pytest.mark.parametrize("laid_out", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_lowering_keeps_the_numbers(seed, laid_out):
    text = Program(seed, laid_out).text(steps=6)
    lowered = compiled(text, "a5", passes=PASSES)
    assert "pto.vmi." not in lowered
    before, after = stored_by(text, seed), stored_by(lowered, seed)
    assert np.array_equal(before, after)
