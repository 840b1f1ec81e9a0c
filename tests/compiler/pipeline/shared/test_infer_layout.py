import pytest

from tests.compiler.pipeline.shared.sketches import (
    SMALL,
    ops,
    sketch,
)
from tests.support import findings

COLUMN = "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>"


def load(shape, strides, tile=SMALL, stated=""):
    def values(numbers):
        return ", ".join(f"%c{n}" if n else "%n" for n in numbers)

    dims = "?x" * len(shape)
    view, window = f"!pto.tensor_view<{dims}f32>", f"!pto.partition_tensor_view<{dims}f32>"
    body = f"""%c128 = arith.constant 128 : index
        %v = pto.make_tensor_view %p, shape = [{values(shape)}], strides = [{values(strides)}] {stated} : {view}
        %w = pto.partition_view %v, offsets = [{", ".join(["%c0"] * len(shape))}], sizes = [{values(shape)}] : {view} -> {window}
        new a; pto.tload ins(%w : {window}) outs(%a : TILE)"""
    return sketch(body, tile, "%p: !pto.ptr<f32>")


@pytest.mark.parametrize(
    ("shape", "strides", "tile", "layout"),
    [
        ((16, 16), (16, 1), SMALL, "nd"),
        ((16, 16), (1, 16), SMALL, "dn"),
        ((16, 16), (None, 1), SMALL, "nd"),
        ((16, 8, 16), (128, 16, 1), SMALL, "nz"),
        ((16, 1), (1, 1), COLUMN, "dn"),
        ((16, 1), (1, 1), SMALL, "nd"),
    ],
)
def test_a_layout_follows_from_strides_and_use(shape, strides, tile, layout):
    found = ops(load(shape, strides, tile), "pto.make_tensor_view", "pto.tload")
    assert [op.attr("layout") for op in found] == [layout, layout]


def test_a_stated_layout_must_be_possible():
    stated = "{layout = #pto.layout<dn>}"
    rows = load((16, 16), (16, 1), stated=stated)
    for version, severity in (("0.60", "error"), ("0.61", "warning")):
        found = findings(rows, stage="pipeline", version=version)
        assert [f.severity for f in found if f.code == "view-layout"] == [severity]
    assert ops(load((1, 16), (16, 1), stated=stated), "pto.tload")[0].attr("layout") == "dn"
