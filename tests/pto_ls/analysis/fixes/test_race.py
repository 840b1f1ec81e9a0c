import pytest

from tests.pto_ls.analysis.cursors import TILE, fixed
from tests.support import kernel

FILL = f"""%t = pto.alloc_tile : {TILE}
pto.texpands ins(%x : f32) outs(%t : {TILE})
"""
NEGATE = f"""pto.tneg ins(%t : {TILE}) outs(%t : {TILE})
pto.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]
pto.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_cure_is_laid_out_like_the_op_that_it_precedes(line_end):
    before, after = (
        kernel(FILL + cure + NEGATE, "%x: f32").replace("\n", line_end)
        for cure in ("", "pto.barrier <PIPE_V>\n")
    )
    assert fixed(before, unsafe=True, sync="manual") == after
