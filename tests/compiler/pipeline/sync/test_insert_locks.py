from itertools import product
from random import Random

import pytest

from tests.compiler.pipeline.sync.kernels import (
    RandomKernel,
    load,
    loop,
    negate,
    poke,
    program,
    simulated,
    store,
)
from tests.support import compiled, module_of


def locked(text, arch="a5"):
    return module_of(compiled(text, arch, passes=["pto-bufid-sync"]), arch)


def test_a_loop_needs_no_flag():
    module = locked(program(loop(load("%t0"), negate("%t0", "%t1"), store("%t1", row="%i"))))
    taken = [(op.attr("op_type"), op.attr("buf_id")) for op in module.nested("pto.get_buf")]
    assert taken == [("PIPE_MTE2", 0), ("PIPE_V", 0), ("PIPE_V", 1), ("PIPE_MTE3", 1)]
    assert module.nested("pto.set_flag") == []


@pytest.mark.parametrize(("last", "arch"), [(poke("%t0"), "a5"), (store("%t0"), "a3")])
def test_flags_order_what_no_lock_can(last, arch):
    module = locked(program(load("%t0"), last), arch)
    assert (len(module.nested("pto.get_buf")), len(module.nested("pto.set_flag"))) == (0, 1)


@pytest.mark.parametrize("seed", range(10))
def test_random_kernels_run_clean(seed):
    module = locked(RandomKernel(Random(seed), has_helper=seed % 5 == 0).text)
    for inputs in product([3, 0], [2], [0, 1], [0, 1]):
        assert simulated(module, "a5", *inputs) == []
