import numpy as np
import pytest

from compiler.dialect.types import F16, F32, I8
from compiler.simulator.numerics.cube import column_words, quantised, rectified
from compiler.simulator.numerics.data import Data
from compiler.simulator.numerics.elements import HIF8, numbers


@pytest.mark.parametrize(
    ("target", "scale", "offset", "wanted"),
    [(F16, -2, 0, [16, 0]), (I8, 1, 5, [0, 13]), (I8, 1, -10, [0, 0])],
)
def test_relu_comes_after_the_scale_and_the_offset(target, scale, offset, wanted):
    word = int(np.float32(scale).view(np.uint32)) | offset % 512 << 37
    found = quantised(Data(np.float32([-8, 8])), target, Data(np.uint64([word])), rectified)
    assert found.values.tolist() == wanted


def test_hif8_rounds_ties_away():
    found = quantised(Data(np.float32([1.0625])), HIF8, Data(np.float32([1])))
    assert numbers(found.values, HIF8).tolist() == [1.125]


def test_a_scale_from_a_table_has_ten_places():
    words = np.float32([1 + 2**-10 + 2**-11]).view(np.uint32).astype(np.uint64)
    found = quantised(Data(np.float32([2048])), F32, column_words(Data(words)))
    assert found.values.tolist() == [2050]
