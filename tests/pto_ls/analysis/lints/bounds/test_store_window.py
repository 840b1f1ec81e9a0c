import pytest

from tests.pto_ls.analysis.lints.marks import check, mark


@pytest.mark.parametrize(("rows", "differs"), [(16, False), (8, True)])
def test_leading_dimensions_are_folded_into_the_rows(rows, differs):
    tensor, window = "!pto.tensor_view<?x?x?xf32>", "!pto.partition_tensor_view<?x?x64xf32>"
    check(f"""%all = pto.make_tensor_view %p, shape = [#4, #8, #64], strides = [#512, #64, #1] : {tensor}
        %w = pto.partition_view %all, offsets = [#0, #0, #0], sizes = [#2, #8, #64] : {tensor} -> {window}
        %t = pto.alloc_tile valid_row = #{rows} : !ragged
        fill %t : !ragged
        pto.tstore ins(%t : !ragged) outs(%w : {window}) {mark("store-window", differs)}""")
