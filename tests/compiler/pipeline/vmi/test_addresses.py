import numpy as np
import pytest

from tests.support import run_on_ub

SOURCE = np.arange(1, 129, dtype=np.float32)
VECTOR = "vmi.vreg<64xf32>"


def run(body, lowered):
    result = np.zeros(256, np.float32)
    loop = f"""scf.for %i = #0:index to #3:index step #1:index {{
        %at = arith.remui %i, #4:index : index
        {body}
    }}"""
    assert not run_on_ub(loop, SOURCE, result, lowered=lowered)
    return result


@pytest.mark.parametrize("lowered", [False, True])
def test_an_offset_that_cannot_be_followed_is_not_aligned(lowered):
    body = f"""%x = pto.vmi.vload @ub<f32>:0[%at] : ub<f32> -> {VECTOR}
        pto.vmi.vstore %x, @ub<f32>:4096[%at] : {VECTOR}, ub<f32>"""
    assert (run(body, lowered)[:67] == [*SOURCE[:66], 0]).all()


@pytest.mark.parametrize("lowered", [False, True])
def test_a_masked_store_through_a_pointer_between_blocks(lowered):
    body = f"""%x = pto.vmi.vload @ub<f32>:0[#0:index] : ub<f32> -> {VECTOR}
        %some = pto.vmi.create_mask #2:index : index -> vmi.mask<64xpred>
        %moved = pto.addptr @ub<f32>:4096, %at : ub<f32> -> ub<f32>
        pto.vmi.masked_store %x, %moved[#8:index], %some : {VECTOR}, ub<f32>, vmi.mask<64xpred>"""
    assert list(run(body, lowered)[7:13]) == [0, 1, 1, 1, 2, 0]
