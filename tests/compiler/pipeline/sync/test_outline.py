from tests.support import compiled, kernel

TILE, VIEW = "!pto.tile_buf<vec, 8x8xf32>", "!pto.partition_tensor_view<8x8xf32>"


def test_flags_reach_into_any_region_that_runs_once_and_is_not_sealed():
    body = f"""
    pto.tload ins(%v : {VIEW}) outs(%t : {TILE})
    pto.ctrl_state_guard controlled_bits(1) required_bits(1) {{
      pto.tabs ins(%t : {TILE}) outs(%t : {TILE})
    }}
    pto.tstore ins(%t : {TILE}) outs(%v : {VIEW})
    """
    after = compiled(kernel(body, f"%v: {VIEW}, %t: {TILE}"), "a5", passes=["pto-insert-sync"])
    before_abs, after_abs = after.split("pto.tabs")
    assert "wait_flag[<PIPE_MTE2>, <PIPE_V>" in before_abs
    assert "wait_flag[<PIPE_V>, <PIPE_MTE3>" in after_abs
    assert after.count("PIPE_ALL") == 1  # the one that ends the function
