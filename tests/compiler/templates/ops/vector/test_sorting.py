import numpy as np
import pytest

from tests.compiler.templates.lowering import DN, check
from tests.support import compiled, expanded, kernel


def test_sort():
    tiles = {"at": "1x64xui32", "dst": "2x128xf32"}
    check("pto.tsort32 ins(a, at) outs(dst)", a="2x64xf32", **tiles)
    op = "pto.tsort32 ins(a, at, tmp) outs(dst)"
    check(op, a="2x64xf32, valid=2x41", tmp="1x64xf32", bits=41 * 2 * 8, **tiles)


def test_merge():
    runs = np.repeat(np.arange(32)[::-1] + np.arange(8)[:, None] / 8, 2)
    check(
        "pto.tmrgsort ins(a, #64:i32) outs(dst)", a="1x512xf32", dst="1x512xf32", given={"a": runs}
    )
    op = """%counts = arith.constant dense<0> : vector<4xi16>
        pto.tmrgsort ins(a, b, tmp {exhausted = false}) outs (%dst, %counts : {dst}, vector<4xi16>)"""
    given = {"a": runs[:64], "b": runs[64:128]}
    check(op, a="1x64xf32", b="1x64xf32", tmp="1x128xf32", dst="1x96xf32", given=given)


@pytest.mark.parametrize(
    ("element", "byte", "filters"),
    [
        ("ui16", 1, f"32x1xui8, valid=2x1{DN}"),
        ("ui16", 0, f"32x1xui8, valid=2x1{DN}"),
        ("ui32", 1, "2x320xui8, valid=2x300"),
    ],
)
def test_histogram(element, byte, filters):
    values = (
        np.random.default_rng(1).integers(0, 2, (640, 4)) * [200, 1, 1, 1] @ 256 ** np.arange(4)
    )
    op = f"pto.thistogram ins(a, at) outs(dst) {{byte = {byte} : i32}}"
    tiles = {
        "a": f"32x320x{element}, valid=2x300",
        "at": filters,
        "dst": "32x256xui32, valid=2x256",
    }
    check(op, given={"a": values, "at": [1, 0, 0]}, **tiles)


def test_a_constant_width_behind_an_open_type_needs_no_scratch():
    types = [f"!pto.tile_buf<vec, {t}, valid=?x?>" for t in ("1x64xf32", "1x64xui32", "1x128xf32")]
    lines = [
        f"%t{n} = pto.alloc_tile valid_row = #1:index valid_col = #{cols}:index : {types[n]}"
        for n, cols in enumerate([64, 64, 128])
    ]
    lines.append("pto.tsort32 ins(%t0, %t1 : {}, {}) outs(%t2 : {})".format(*types))
    text = kernel(expanded("\n".join(lines)), "", "pto.kernel_kind = #pto.kernel_kind<vector>")
    assert "pto.vbitsort" in compiled(text, "a5", backend="vpto", output="vpto")
