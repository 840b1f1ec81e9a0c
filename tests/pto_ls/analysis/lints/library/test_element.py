import pytest

from tests.pto_ls.analysis.lints.marks import check, mark


@pytest.mark.parametrize(("arch", "is_lacking"), [("a3", True), ("a5", False)])
def test_only_a5_divides_integers(arch, is_lacking):
    tile = "!pto.tile_buf<vec,16x64xi32>"
    check(
        f"""%t = pto.alloc_tile : {tile}
        pto.texpands ins(#1:i32 : i32) outs(%t : {tile})
        pto.tdiv ins(%t, %t : {tile}, {tile}) outs(%t : {tile}) {mark("library-element", is_lacking)}""",
        arch,
    )
