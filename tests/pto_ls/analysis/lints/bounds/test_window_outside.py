import pytest

from tests.pto_ls.analysis.lints.marks import TENSOR, check


@pytest.mark.parametrize(
    ("size", "valid", "cut", "store"),
    [
        ("%rows", "%rows", "", ""),
        ("#16", "#16", "// <- window-outside", ""),
        ("#16", "%rows", "", "// <- store-window"),
        ("#16", "%n", "", ""),
    ],
)
def test_the_last_window_of_a_tensor(size, valid, cut, store):
    check(f"""{TENSOR}
        scf.for %row = #0 to #40 step #16 {{
          %left = arith.subi #40, %row : index
          %rows = arith.minsi %left, #16 : index
          %t = pto.alloc_tile valid_row = {valid} : !ragged
          fill %t : !ragged
          %w = pto.partition_view %all, offsets = [%row, #0], sizes = [{size}, #64] {cut}
            : !tensor -> !window
          pto.tstore ins(%t : !ragged) outs(%w : !window) {store}
        }}""")


@pytest.mark.parametrize(
    ("upper", "step", "marked"),
    [(64, 8, ""), (72, 8, "// <- window-outside"), (56, 4, "// <- misaligned-tile")],
)
def test_subviews_along_a_tile(upper, step, marked):
    check(f"""
        %t = pto.alloc_tile : !t
        scf.for %col = #0 to #{upper} step #{step} {{
          %part = pto.subview %t[#0, %col] sizes [16, 8] : !t -> !narrow {marked}
          fill %part : !narrow
        }}""")
