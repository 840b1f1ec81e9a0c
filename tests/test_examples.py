"""The shipped examples compute what their first lines say."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pto_ls
from tests.support import example


def numbers(rows, columns, element):
    return np.random.default_rng([rows, columns]).uniform(-1, 1, (rows, columns)).astype(element)


def run(name, *arguments, blocks=1):
    """Runs with the compiler's addresses and flags, so that a race would be found too."""
    program = pto_ls.parse(example(name))
    assert pto_ls.run(program, None, *arguments, blocks=blocks, sync="insert") == []


def softmax(x):
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("scale", [1, 1000])
def test_row_softmax(scale):
    x, out = numbers(24, 64, np.float32) * scale, np.zeros((24, 64), np.float32)
    run("row_softmax", x, out, 24)
    assert_allclose(out, softmax(x), rtol=1e-5, atol=1e-30)


@pytest.mark.parametrize("k", [128, 256, 640])
def test_double_buffered_matmul(k):
    a, b = numbers(128, k, np.float16), numbers(k, 128, np.float16)
    c = np.zeros((128, 128), np.float32)
    run("double_buffered_matmul", a, b, c, k)
    assert_allclose(c, a.astype(np.float64) @ b, atol=1e-4)


@pytest.mark.parametrize("rows", [64, 320])
def test_matmul_relu(rows):
    x, w = numbers(rows, 64, np.float16), numbers(64, 64, np.float16)
    out = np.full((rows, 64), np.nan, np.float32)
    run("matmul_relu", x, w, out, rows)
    assert_allclose(out, np.maximum(x.astype(np.float64) @ w, 0), atol=1e-4)


@pytest.mark.parametrize("name", ["row_softmax", "double_buffered_matmul", "matmul_relu"])
def test_the_vpto_back_end_keeps_the_results(name):
    comparisons = pto_ls.validate(example(name), backend="vpto", sync="insert")
    assert {each.verdict for each in comparisons} == {"same"}
