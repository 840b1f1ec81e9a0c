import pytest

from tests.pto_ls.analysis.cursors import check_completion

ALLOCATION = "%x = pto.alloc_tile : !pto.tile_buf<"


@pytest.mark.parametrize(
    ("start", "before", "after"),
    [
        (ALLOCATION, "ve", "vec"),
        ('%x = pto.pset_b16 "PAT_ALL" : !pto.mask<', "b1", "b16"),
        ("!v = !pto.vmi.vreg<64xf32, #pto.vmi.layout<num_groups = 2, ", "sl", "slots"),
        (ALLOCATION, "vec, 8x8xbf$0>", "vec, 8x8xbf16>"),
        (ALLOCATION + "vec, 8x8xf32, ", "bl", "blayout="),
        (ALLOCATION + "vec, 8x8xf32, blayout=", "c", "col_major"),
        (ALLOCATION + "loc=vec, ", "", "dtype="),
        ("%x = pto.castptr %n : index -> !pto.ptr<f32, ", "u", "ub"),
        ("pto.barrier #pto.pipe<", "PIPE_F", "PIPE_FIX"),
        ("pto.tcmp ins(%t, %t {cmpMode = #pto<cmp ", "g", "gt"),
        (
            "%x = pto.vmi.load %p[%n] : !pto.vmi.vreg<64xf32, #pto.vmi.layout<",
            "dei",
            "deinterleaved",
        ),
    ],
)
def test_the_best_suggestion(start, before, after):
    check_completion(start + before, start + after)
