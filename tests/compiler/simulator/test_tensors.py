from random import Random

import numpy as np
import pytest

from compiler.chip import Space
from compiler.dialect.types import scalar
from compiler.simulator.machine.memory import Access, Memory, Pointer
from compiler.simulator.patterns import Pattern
from compiler.simulator.tensors import Tensor

F32 = scalar("f32")


@pytest.mark.parametrize("seed", range(20))
def test_an_access_sees_what_a_filled_tensor_holds(seed):
    random = Random(seed)
    lazy = Tensor.of_pattern(Pattern.random(F32), (1 << 19,), F32, (seed,))
    memories = [
        Memory("%x", Space.GM, array.view(np.uint8))
        for array in (lazy.unfilled, lazy.fresh().array)
    ]
    memories[0].backing = lazy
    shape = [random.choice([1, 3, 40]) for _ in range(2)]
    strides = [random.choice([0, 4, -4, 1000, 4096, -9000]) for _ in range(2)]
    start = (1 << 20) + random.choice([0, 4092, 4094])
    got, wanted = (Access(Pointer(m, start), np.dtype("u4"), shape, strides) for m in memories)
    assert np.array_equal(got.read().values, wanted.read().values)


@pytest.mark.parametrize("name", ["bf16", "f8E4M3FN", "!pto.f8E8M0", "!pto.hif8", "!pto.f4E2M1x2"])
def test_random_floats_are_finite_and_differ(name):
    numbers = Tensor.of_pattern(Pattern.random(scalar(name)), (9000,), scalar(name), (0,)).numbers()
    assert np.isfinite(numbers).all()
    assert np.unique(numbers).size > 2
