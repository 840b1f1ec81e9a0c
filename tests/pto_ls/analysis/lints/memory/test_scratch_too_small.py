import pytest

from compiler.diagnostics import apply_edits
from tests.pto_ls.analysis.lints.marks import check, lint, mark, source


@pytest.mark.parametrize(
    ("op", "data", "scratch", "arch", "is_small"),
    [
        ("trowmax", "32x256", "32x8", "a3", True),
        ("trowmax", "32x256", "32x8", "a5", False),
        ("trowmax", "32x256", "32x32", "a3", False),
        ("trowmax", "32x64", "1x8", "a3", False),
        ("trowmax", "32x512", "32x64", "a3", False),
        ("trowsum", "32x512", "32x64", "a3", True),
        ("trowsum", "32x512", "16x256", "a3", True),
    ],
)
def test_the_scratch_of_a_row_reduction(op, data, scratch, arch, is_small):
    data, scratch = (f"!pto.tile_buf<vec,{shape}xf32>" for shape in (data, scratch))
    column = "!pto.tile_buf<vec, 32x1xf32, blayout=col_major>"
    marked = mark("scratch-too-small", is_small)
    body = f"""%d = pto.alloc_tile : {data}
        %tmp = pto.alloc_tile : {scratch}
        %r = pto.alloc_tile : {column}
        fill %d : {data}
        pto.{op} ins(%d, %tmp : {data}, {scratch}) outs(%r : {column}) {marked}"""
    for found in check(body, arch):
        assert lint(apply_edits(source(body), found.fixes[0].edits)) == []


@pytest.mark.parametrize(("shape", "is_small"), [("4x128", True), ("8x64", False)])
def test_a_binary_column_sum_keeps_half_of_its_rows(shape, is_small):
    scratch, row = (f"!pto.tile_buf<vec,{each}xf32>" for each in (shape, "1x64"))
    check(f"""%d = pto.alloc_tile : !t
        %tmp = pto.alloc_tile : {scratch}
        %r = pto.alloc_tile : {row}
        fill %d : !t
        pto.tcolsum ins(%d, %tmp {{isBinary = true}} : !t, {scratch}) outs(%r : {row}) {mark("scratch-too-small", is_small)}""")
