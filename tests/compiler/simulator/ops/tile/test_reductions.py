import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.simulator.tile_kernels import DN, Tile, numbers, on_tiles, zeros


@pytest.mark.parametrize(("name", "reduce"), [("sum", np.sum), ("max", np.max), ("min", np.min)])
def test_reductions_see_only_the_valid_part(name, reduce):
    a, column, row = numbers(8, 16), zeros(8, 1), zeros(1, 16)
    body = f"pto.trow{name} ins(<a tmp>) outs(<column>)\npto.tcol{name} ins(<a>) outs(<row>)"
    tiles = {"a": Tile(a, "valid=8x11"), "column": Tile(column, DN), "row": Tile(row, "valid=1x11")}
    on_tiles(body, tmp=zeros(8, 16), **tiles)
    assert_array_equal(column[:, 0], reduce(a[:, :11], axis=1))
    assert_array_equal(row[0, :11], reduce(a[:, :11], axis=0))


@pytest.mark.parametrize(("is_binary", "wanted"), [("false", 2048), ("true", 2050)])
def test_a_column_sum_rounds_after_each_addition(is_binary, wanted):
    a, row = np.float16([[2048], [1], [1], [1]]).repeat(16, 1), zeros(1, 16, np.float16)
    body = f"pto.tcolsum ins(%a, %tmp {{isBinary = {is_binary}}} : {{a}}, {{tmp}}) outs(<row>)"
    on_tiles(body, a=a, tmp=np.zeros_like(a), row=row)
    assert_array_equal(row, np.full((1, 16), wanted))
