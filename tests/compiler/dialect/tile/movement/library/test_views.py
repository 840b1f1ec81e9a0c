import pytest

from compiler.diagnostics import errors
from tests.pto_ls.analysis.lints.marks import check, lint, mark, source


@pytest.mark.parametrize(
    ("arch", "tile", "is_lacking"),
    [
        ("a3", "vec, 32x32xf32", True),
        ("a3", "vec, 32x32xf32, blayout=col_major", False),
        ("a3", "mat, 32x32xf32, slayout=col_major", False),
        ("a3", "mat, 32x32xf32, blayout=col_major, slayout=row_major", True),
        ("a5", "mat, 32x32xf32, blayout=col_major, slayout=row_major", False),
    ],
)
def test_loads_from_a_column_major_view(arch, tile, is_lacking):
    window, tile = "!pto.partition_tensor_view<32x32xf32>", f"!pto.tile_buf<{tile}>"
    check(
        f"""%all = pto.make_tensor_view %p, shape = [#32, #32], strides = [#1, #32] : !tensor
        %w = pto.partition_view %all, offsets = [#0, #0], sizes = [#32, #32] : !tensor -> {window}
        %t = pto.alloc_tile : {tile}
        pto.tload ins(%w : {window}) outs(%t : {tile}) {mark("library-layout", is_lacking)}""",
        arch,
    )


@pytest.mark.parametrize(("strides", "is_lacking"), [("#64, #1", False), ("#1, #16", True)])
def test_a_row_major_tile_is_stored_only_to_a_row_major_view(strides, is_lacking):
    check(f"""%all = pto.make_tensor_view %p, shape = [#16, #64], strides = [{strides}] : !tensor
        %w = pto.partition_view %all, offsets = [#0, #0], sizes = [#16, #64] : !tensor -> !window
        %t = pto.alloc_tile : !t
        fill %t : !t
        pto.tstore ins(%t : !t) outs(%w : !window) {mark("library-layout", is_lacking)}""")


@pytest.mark.parametrize(("strides", "is_wrong"), [("#1, #1", False), ("#64, #1", True)])
def test_a_column_tile_is_stored_only_to_adjacent_elements(strides, is_wrong):
    window, tile = (
        "!pto.partition_tensor_view<16x1xf32>",
        "!pto.tile_buf<vec, 16x1xf32, blayout=col_major>",
    )
    text = source(
        f"""%all = pto.make_tensor_view %p, shape = [#16, #1], strides = [{strides}] : !tensor
        %w = pto.partition_view %all, offsets = [#0, #0], sizes = [#16, #1] : !tensor -> {window}
        %t = pto.alloc_tile : {tile}
        pto.tstore ins(%t : {tile}) outs(%w : {window})"""
    )
    assert any("are 64 apart" in found.message for found in errors(lint(text))) == is_wrong


def test_each_view_is_judged_by_its_own_strides():
    check("""%dense = pto.make_tensor_view %p, shape = [#16, #64], strides = [#64, #1] : !tensor
        %sparse = pto.make_tensor_view %p, shape = [#16, #64], strides = [#128, #2] : !tensor
        %a = pto.partition_view %dense, offsets = [#0, #0], sizes = [#16, #64] : !tensor -> !window
        %b = pto.partition_view %sparse, offsets = [#0, #0], sizes = [#16, #64] : !tensor -> !window
        %t = pto.alloc_tile : !t
        pto.tload ins(%a : !window) outs(%t : !t)
        pto.tload ins(%b : !window) outs(%t : !t) // <- library-layout""")
