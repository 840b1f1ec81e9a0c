import pytest

from tests.pto_ls.analysis.lints.marks import check, mark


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
