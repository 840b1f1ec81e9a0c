"""The addresses of views and tiles."""

import pytest

from tests.compiler.dialect.vpto.shorthand import codes

TILE, VIEW = "!pto.tile_buf<vec, 8x8xf32>", "!pto.tensor_view<8x8xf32>"


@pytest.mark.parametrize(
    ("op", "source", "result", "found"),
    [
        ("tile_buf_addr", TILE, "!pto.ptr<f32, ub>", []),
        ("tile_buf_addr", TILE, "memref<8x8xf32>", []),
        ("tile_buf_addr", TILE, "memref<64xf32>", ["operand-type"]),
        ("tile_buf_addr", TILE, "!pto.ptr<f32, l1>", ["memory-space"]),
        ("tensor_view_addr", VIEW, "!pto.ptr<f32, gm>", []),
        ("tensor_view_addr", VIEW, "!pto.ptr<f16, gm>", ["element-type"]),
        ("tensor_view_addr", VIEW, "!pto.ptr<f32, ub>", ["memory-space"]),
    ],
)
def test_addresses(op: str, source: str, result: str, found: list[str]) -> None:
    text = f"%r = pto.{op} %from : {source} -> {result}"
    assert codes(text, parameter=f"%from: {source}") == found
