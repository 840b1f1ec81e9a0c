from random import Random

import pytest

from tests.compiler.pipeline.sync.kernels import (
    RandomKernel,
)
from tests.compiler.pipeline.sync.runs import safe


@pytest.mark.parametrize("seed", range(5))
def test_random_kernels_run_clean_between_full_barriers(seed):
    module = safe(RandomKernel(Random(seed)).text, name="pto-inject-barrier-all-sync")
    assert not module.nested("pto.set_flag")
