import numpy as np
import pytest

from tests.compiler.simulator.tile_kernels import Tile, on_tiles


@pytest.mark.parametrize(
    ("format", "value", "wanted"),
    [("%lld", ("i64", -1), "-1"), ("%x", ("i32", -1), "ffffffff"), ("%.2f", ("f32", 0.5), "0.50")],
)
def test_formats_are_those_of_c(format, value, wanted, capsys):
    on_tiles(f'pto.print ins("v = {format}", %v : {{v}})', v=value)
    assert capsys.readouterr().out == f"v = {wanted}"


def test_a_tile_is_printed_with_its_never_written_elements_marked(capsys):
    body = """%t = pto.alloc_tile : {a}
              pto.tsetval ins(%c1, %v : index, i32) outs(%t : {a})
              pto.tprint ins(%t : {a})"""
    on_tiles(body, a=Tile(np.zeros((1, 8), np.int32), "valid=1x3"), v=("i32", 7))
    assert capsys.readouterr().out == "[[-- 7 --]]\n"
