from tests.support import compiled, kernel

STAGED = "!pto.tile_buf<mat, 16x16xf16>"
VIEW = "!pto.partition_tensor_view<16x16xf16>"


def test_a_flag_of_mte3_stays_with_the_cube_core_that_stores():
    body = f"""
    pto.tload ins(%v : {VIEW}) outs(%t : {STAGED})
    pto.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    pto.tstore ins(%t : {STAGED}) outs(%v : {VIEW})
    """
    text = kernel(body, f"%v: {VIEW}, %t: {STAGED}")
    after = compiled(text, passes=["pto-normalize-uncovered-tile-sections"])
    assert "#pto.kernel_kind<cube>" in after
    assert "pto.section" not in after
