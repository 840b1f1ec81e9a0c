import pytest

from tests.pto_ls.analysis.lints.marks import check


@pytest.mark.parametrize(
    ("upper", "step", "marked"),
    [(64, 16, ""), (80, 16, "// <- window-outside"), (48, 8, "// <- misaligned-tile")],
)
def test_extractions_for_the_cube(upper, step, marked):
    mat = "!pto.tile_buf<mat, 16x64xf16, blayout=col_major, slayout=row_major>"
    left = "!pto.tile_buf<left, 16x16xf16, slayout=row_major>"
    check(f"""
        %one = arith.constant 1.0 : f16
        %m = pto.alloc_tile : {mat}
        %l = pto.alloc_tile : {left}
        pto.texpands ins(%one : f16) outs(%m : {mat})
        scf.for %k = #0 to #{upper} step #{step} {{
          pto.textract ins(%m, #0, %k : {mat}, index, index) outs(%l : {left}) {marked}
        }}""")
