import re

import numpy as np
from numpy.testing import assert_array_equal

import pto_ls
from tests.compiler.simulator.tile_kernels import NZ, ZN, expand, fault_of, numbers, zeros
from tests.support import kernel

TYPES = {
    "left": f"!pto.tile_buf<left, 32x32xf16, {NZ}>",
    "right": f"!pto.tile_buf<right, 32x32xf16, {ZN}>",
    "acc": f"!pto.tile_buf<acc, 32x32xf32, {NZ}, fractal=1024>",
}


def pair(cube, vector, direction, space):
    """Two functions that share a queue with two slots, in the consumer's memory."""
    reserve = f'pto.reserve_buffer {{name = "slots", size = 8192, location = #pto.address_space<{space}>, auto = true}} -> i32'
    other = "on_vector" if direction == 1 else "on_cube"
    ends = [reserve, f'pto.import_reserved_buffer {{name = "slots", peer_func = @{other}}} -> i32']
    buffer = "c2v_consumer_buf" if direction == 1 else "v2c_consumer_buf"
    types = {
        **TYPES,
        "mat": f"!pto.tile_buf<mat, 32x32xf16, {NZ}>",
        "half": "!pto.tile_buf<vec, 16x32xf32>",
        "narrow": "!pto.tile_buf<vec, 16x32xf16>",
        "boxed": f"!pto.tile_buf<vec, 16x32xf16, {NZ}>",
        "whole": "!pto.partition_tensor_view<32x32xf16>",
    }
    text = ""
    for kind, side, body in (("cube", "aic", cube), ("vector", "aiv", vector)):
        body = f"""%slots = {ends[(kind == "vector") != (direction == 1)]}
            pto.{side}_initialize_pipe {{dir_mask = {direction}, slot_size = 4096, slot_num = 2}}({buffer} = %slots : i32)
            %in = pto.make_tensor_view %x, shape = [%c32, %c32], strides = [%c32, %c1] : !pto.tensor_view<?x?xf16>
            %out = pto.make_tensor_view %y, shape = [%c160, %c32], strides = [%c32, %c1] : !pto.tensor_view<?x?xf32>
            {body}"""
        text += f"""func.func @on_{kind}(%x: !pto.ptr<f16>, %y: !pto.ptr<f32>, %n: index) attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}} {{
            {expand(body, types)}
            return
        }}\n"""
    return pto_ls.parse(text, "a5")


SQUARE = """%left = pto.alloc_tile : {left}
    %right = pto.alloc_tile : {right}
    %acc = pto.alloc_tile : {acc}
    pto.tmov ins(<mat>) outs(<left>)
    pto.tmov ins(<mat>) outs(<right>)
    pto.tmatmul ins(<left right>) outs(<acc>)"""
OWN_ROWS = """%core = pto.get_subblock_idx
    %number = arith.index_cast %core : i64 to index
    %first = arith.muli %number, %c16 : index"""
SENDS_MULTIPLES = f"""%mat = pto.alloc_tile : {{mat}}
    %whole = pto.partition_view %in, offsets = [%c0, %c0], sizes = [%c32, %c32] : !pto.tensor_view<?x?xf16> -> {{whole}}
    pto.tload ins(<whole>) outs(<mat>)
    {SQUARE}
    scf.for %i = %c0 to %c5 step %c1 {{
      pto.tpush_to_aiv(<acc>) {{split = 1}}
      pto.tmatmul.acc ins(<acc left right>) outs(<acc>)
    }}"""
STORES_HALVES = f"""{OWN_ROWS}
    scf.for %i = %c0 to %n step %c32 {{
      %half = pto.tpop_from_aic {{split = 1}} -> {{half}}
      %row = arith.addi %i, %first : index
      %rows = pto.partition_view %out, offsets = [%row, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<16x32xf32>
      pto.tstore ins(<half>) outs(%rows : !pto.partition_tensor_view<16x32xf32>)
      pto.tfree_from_aic {{split = 1}}
    }}"""
X = numbers(32, 32, np.float16)
SQUARED = X.astype(np.float32) @ X.astype(np.float32)


def test_each_vector_core_gets_its_half_of_each_entry():
    y = zeros(160, 32)
    assert pto_ls.run(pair(SENDS_MULTIPLES, STORES_HALVES, 1, "vec"), "on_cube", X, y, 160) == []
    assert_array_equal(y, np.vstack([SQUARED * times for times in range(1, 6)]))


def test_printed_ir_runs_with_the_same_two_functions_paired():
    source = str(pair(SENDS_MULTIPLES, STORES_HALVES, 1, "vec"))
    cube, vector = source.split("func.func @on_vector")
    vector = re.sub(r"(initialize_pipe|from_aic) ?\{(id = 0, )?", r"\1 {id = 7, ", vector)
    renumbered = f"{cube}func.func @on_vector{vector}"
    printed = pto_ls.compile(renumbered, arch="a5", sync="insert", output="pto-ir")
    y = zeros(160, 32)
    assert pto_ls.run(pto_ls.parse(printed), "on_cube", X, y, 160) == []
    assert_array_equal(y, np.vstack([SQUARED * times for times in range(1, 6)]))


def test_a_full_queue_that_nobody_drains_is_a_deadlock():
    program = pair(SENDS_MULTIPLES, STORES_HALVES, 1, "vec")
    assert fault_of(pto_ls.run, program, "on_vector+on_cube", X, zeros(160, 32), 32) == (
        "sync-deadlock",
        "this waits for ever for a free slot of the queue from cube to vector (cube core, %i = 2)",
    )


def test_a_queue_with_one_end_says_how_to_launch_the_other():
    body = """%at = arith.constant 0 : i32
        pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024}(c2v_consumer_buf = %at : i32)
        %tile = pto.tpop_from_aic {split = 0} -> !pto.tile_buf<vec, 16x16xf32>
        pto.tfree_from_aic {split = 0}"""
    text = kernel(body, attributes="pto.kernel_kind = #pto.kernel_kind<vector>")
    assert "name both functions" in fault_of(pto_ls.run, pto_ls.parse(text, "a5"), "kernel")[1]


def test_the_cube_core_gets_both_halves_joined():
    cube = f"""%mat = pto.tpop_from_aiv {{split = 1}} -> {{mat}}
        {SQUARE}
        pto.tfree_from_aiv {{split = 1}}
        %rows = pto.partition_view %out, offsets = [%c0, %c0], sizes = [%c32, %c32] : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<32x32xf32>
        pto.tstore ins(<acc>) outs(%rows : !pto.partition_tensor_view<32x32xf32>)"""
    vector = f"""{OWN_ROWS}
        %rows = pto.partition_view %in, offsets = [%first, %c0], sizes = [%c16, %c32] : !pto.tensor_view<?x?xf16> -> !pto.partition_tensor_view<16x32xf16>
        %narrow = pto.alloc_tile : {{narrow}}
        %boxed = pto.alloc_tile : {{boxed}}
        pto.tload ins(%rows : !pto.partition_tensor_view<16x32xf16>) outs(<narrow>)
        pto.tmov ins(<narrow>) outs(<boxed>)
        pto.tpush_to_aic(<boxed>) {{split = 1}}"""
    y = zeros(160, 32)
    assert pto_ls.run(pair(cube, vector, 2, "mat"), "on_cube", X, y, 0) == []
    assert_array_equal(y[:32], SQUARED)


def test_entries_may_be_slots_in_global_memory():
    slot = "!pto.tensor_view<1x8xf32>"
    text = ""
    for kind, side, body in (
        ("cube", "aic", "%e = pto.tpop_from_aiv {split = 0} -> {slot}"),
        ("vector", "aiv", "%e = pto.talloc_to_aic {split = 0} -> {slot}"),
    ):
        end = "pto.tfree_from_aiv" if kind == "cube" else "pto.tpush_to_aic"
        ends = "%part : {part}", "%row : {part}"
        source, target = ends if kind == "cube" else ends[::-1]
        tile = "!pto.tile_buf<mat, 1x8xf32>" if kind == "cube" else "!pto.tile_buf<vec, 1x8xf32>"
        loop = f"""%slots = pto.make_tensor_view %fifo, shape = [%c1, %c8], strides = [%c8, %c1] : {{slot}}
            %rows = pto.make_tensor_view %{"y" if kind == "cube" else "x"}, shape = [%c5, %c8], strides = [%c8, %c1] : !pto.tensor_view<5x8xf32>
            pto.{side}_initialize_pipe {{dir_mask = 2, slot_size = 32, slot_num = 2}}(gm_slot_tensor = %slots : {{slot}})
            %tile = pto.alloc_tile : {tile}
            scf.for %i = %c0 to %c5 step %c1 {{
              {body}
              %part = pto.partition_view %e, offsets = [%c0, %c0], sizes = [%c1, %c8] : {{slot}} -> {{part}}
              %row = pto.partition_view %rows, offsets = [%i, %c0], sizes = [%c1, %c8] : !pto.tensor_view<5x8xf32> -> {{part}}
              pto.tload ins({source}) outs(%tile : {tile})
              pto.tstore ins(%tile : {tile}) outs({target})
              {end}(%e : {{slot}}) {{split = 0}}
            }}"""
        text += f"""func.func @{kind}(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %fifo: !pto.ptr<f32>) attributes {{pto.kernel_kind = #pto.kernel_kind<{kind}>}} {{
            {expand(loop, {"slot": slot, "part": "!pto.partition_tensor_view<1x8xf32>"})}
            return
        }}\n"""
    x, y = numbers(5, 8), zeros(5, 8)
    pto_ls.run(pto_ls.parse(text, "a3"), "cube+vector", x, y, zeros(2, 8))
    assert_array_equal(y, x)
