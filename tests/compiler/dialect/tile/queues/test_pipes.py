import numpy as np
import pytest

import pto_ls
from compiler.chip import Pipe
from compiler.targets.a5 import A5
from tests.support import codes, module_of

ACC = "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
TILE, WINDOW = "!pto.tile_buf<vec, 16x16xf32>", "!pto.partition_tensor_view<16x16xf32>"


def popped_and_stored(source):
    flag = f"[<PIPE_{source}>, <PIPE_MTE3>, <EVENT_ID0>]"
    return f"""
    func.func @cube(%out: !pto.ptr<f32>) attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
      %slots = pto.import_reserved_buffer {{name = "slots", peer_func = @vector}} -> i32
      pto.aic_initialize_pipe {{dir_mask = 1, slot_size = 1024}} (c2v_consumer_buf = %slots : i32)
      %sum = pto.alloc_tile : {ACC}
      pto.tpush_to_aiv(%sum : {ACC}) {{split = 0}}
      return
    }}
    func.func @vector(%out: !pto.ptr<f32>) attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c16 = arith.constant 16 : index
      %slots = pto.reserve_buffer {{name = "slots", size = 8192, location = #pto.address_space<vec>, auto = true}} -> i32
      pto.aiv_initialize_pipe {{dir_mask = 1, slot_size = 1024}} (c2v_consumer_buf = %slots : i32)
      %all = pto.make_tensor_view %out, shape = [%c16, %c16], strides = [%c16, %c1] : !pto.tensor_view<?x?xf32>
      %w = pto.partition_view %all, offsets = [%c0, %c0], sizes = [%c16, %c16] : !pto.tensor_view<?x?xf32> -> {WINDOW}
      %entry = pto.tpop_from_aic {{split = 0}} -> {TILE}
      pto.set_flag{flag}
      pto.wait_flag{flag}
      pto.tstore ins(%entry : {TILE}) outs(%w : {WINDOW})
      pto.barrier <PIPE_ALL>
      pto.tfree_from_aic {{split = 0}}
      return
    }}"""


@pytest.mark.parametrize(("source", "is_race"), [("V", False), ("S", True)])
def test_on_a5_only_a_flag_from_the_vector_pipe_orders_a_store_after_a_pop(source, is_race):
    text, out = popped_and_stored(source), np.zeros((16, 16), np.float32)
    assert ("sync-race" in codes(text, "a5", "pipeline")) == is_race
    found = pto_ls.run(pto_ls.parse(text, "a5"), "cube+vector", out, races=True)
    assert any(finding.code == "sync-race" for finding in found) == is_race


@pytest.mark.parametrize(
    ("queue", "pipe"),
    [
        ("l2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 2} (%at : i32)", Pipe.V),
        (
            "l2g2l_pipe {dir_mask = 1, slot_size = 1024, slot_num = 2} (%gm : !pto.ptr<f32>, %at : i32)",
            Pipe.MTE2,
        ),
    ],
)
def test_on_a5_a_pop_from_global_memory_is_a_load(queue, pipe):
    text = f"""
    func.func @k(%gm: !pto.ptr<f32>, %at: i32) attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
      %queue = pto.initialize_{queue} -> !pto.pipe
      %entry = pto.declare_tile -> {TILE}
      pto.tpop(%entry, %queue : {TILE}, !pto.pipe) {{split = 0}}
      return
    }}"""
    (pop,) = module_of(text, "a5").nested("pto.tpop")
    assert pop.pipes(A5) == (pipe, pipe)
