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
