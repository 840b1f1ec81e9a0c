import pytest

from tests.pto_ls.analysis.lints.marks import check, mark


@pytest.mark.parametrize(("arch", "slots", "is_past"), [("a3", 2, 0), ("a3", 3, 1), ("a5", 3, 0)])
def test_all_slots_must_fit(arch, slots, is_past):
    ring = f"!pto.multi_tile_buf<vec, 16x64xf32, count={slots}>"
    check(
        f"""%ring = pto.alloc_multi_tile addr = #188416:i64 : {ring} {mark("tile-past-end", is_past)}
        %t = pto.multi_tile_get %ring[#0] : {ring} -> !t
        fill %t : !t""",
        arch,
    )
