import pytest

from tests.pto_ls.analysis.lints.marks import check, mark


@pytest.mark.parametrize(("arch", "is_lacking"), [("a3", True), ("a5", False)])
def test_only_a5_takes_the_remainder_of_halves(arch, is_lacking):
    tile = "!pto.tile_buf<vec,16x64xf16>"
    check(
        f"""%t = pto.alloc_tile : {tile}
        %d = pto.alloc_tile : {tile}
        %one = arith.constant 1.0 : f16
        pto.texpands ins(%one : f16) outs(%t : {tile})
        pto.tfmod ins(%t, %t : {tile}, {tile}) outs(%d : {tile}) {mark("library-element", is_lacking)}""",
        arch,
    )
