import re

import numpy as np
import pytest

from tests.compiler.pipeline.vpto.lowering import lowered
from tests.compiler.simulator.tile_kernels import fault_of
from tests.support import run_instructions, run_on_ub


def division(type, bits, count):
    lanes, pointer, mask = 2048 // bits, f"ub<{type}>", f"mask<b{bits}>"
    register = f"vreg<{lanes}x{type}>"
    return f"""
        %all = pto.pset_b{bits} "PAT_ALL" : {mask}
        scf.for %i = #0:index to #{count}:index step #{lanes}:index {{
          %a = pto.vlds @{pointer}:0[%i] : {pointer} -> {register}
          %b = pto.vlds @{pointer}:4096[%i] : {pointer} -> {register}
          %q = pto.vdiv %a, %b, %all : {register}, {register}, {mask} -> {register}
          pto.vsts %q, @{pointer}:4096[%i], %all : {register}, {pointer}, {mask}
        }}
    """


@pytest.mark.parametrize("bits", [16, 32])
def test_integer_division_is_exact(bits):
    dtype, random = np.dtype(f"int{bits}"), np.random.default_rng(bits)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    edges = [low, low + 1, -7, -1, 0, 1, 2, 3, high // 3, high - 1, high]
    a, b = random.integers(low, high, (2, 1024)) >> random.integers(0, bits, (2, 1024))
    a[:121], b[:121] = np.repeat(edges, 11), np.tile(edges, 11)
    expected = np.where(b, np.sign(a * b) * (abs(a) // np.maximum(abs(b), 1)), -1).astype(dtype)
    body, result = division(f"i{bits}", bits, 1024), b.astype(dtype)
    assert not re.search(r"pto\.vdiv.*xi\d+>", lowered(body))
    run_on_ub(body, a.astype(dtype), result, lowered=True)
    assert np.array_equal(result, expected)


def test_unsigned_division_is_refused():
    assert fault_of(lowered, division("ui16", 16, 128))[0] == "element-type"


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_sine_and_cosine_are_close(name):
    body = f"""
        pto.section.simt<<<128, 1, 1>>> {{
          %thread = pto.get_tid_x : i32
          %i = arith.index_cast %thread : i32 to index
          %x = pto.load %0[%i] : gm<f32> -> f32
          %y = pto.{name} %x : f32 -> f32
          pto.store %y, %0[%i] : gm<f32>, f32
        }}
    """
    angles = np.linspace(-100, 100, 128, dtype=np.float32)
    expected = getattr(np, name)(angles.astype(np.float64))
    assert f"pto.{name}" not in lowered(body, "%0: gm<f32>")
    run_instructions(body, angles, lowered=True)
    assert np.allclose(angles, expected, rtol=0, atol=3e-7)
