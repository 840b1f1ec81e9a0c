import re

import pytest

from compiler.diagnostics import CompileError
from compiler.dialect.ir import constant_of
from tests.compiler.pipeline.shared.sketches import SMALL, ops, refusal
from tests.support import compiled

ACC = "!pto.tile_buf<acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024>"
SETUPS = ("pto.initialize_l2l_pipe", "pto.initialize_l2g2l_pipe")


def queues(count=1, push=0, pop=0, slot_size=1024, memory="gm_slot_buffer = %gm : !pto.ptr<f32>,"):
    cube, vector = "", ""
    for n in range(count):
        buffers = f"({memory} c2v_consumer_buf = %b{n} : i32)"
        cube += f"""
            %b{n} = pto.import_reserved_buffer {{name = "b{n}", peer_func = @vector}} -> i32
            pto.aic_initialize_pipe {{id = {n}, dir_mask = 1, slot_size = 1024}}{buffers}"""
        vector += f"""
            %b{n} = pto.reserve_buffer {{name = "b{n}", size = 8192, location = <vec>, auto = true}} -> i32
            pto.aiv_initialize_pipe {{id = {n}, dir_mask = 1, slot_size = {slot_size}}}{buffers}"""
    return f"""
        func.func @cube(%gm: !pto.ptr<f32>) attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
          {cube}
          %sum = pto.alloc_tile : {ACC}
          pto.tpush_to_aiv(%sum : {ACC}) {{split = {push}}}
          return
        }}
        func.func @vector(%gm: !pto.ptr<f32>) attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
          {vector}
          %entry = pto.tpop_from_aic {{split = {pop}}} -> {SMALL}
          %copy = pto.alloc_tile : {SMALL}
          pto.tmov ins(%entry : {SMALL}) outs(%copy : {SMALL})
          pto.tfree_from_aic {{split = {pop}}}
          return
        }}"""


@pytest.mark.parametrize(("arch", "setup"), [("a5", SETUPS[0]), ("a3", SETUPS[1])])
def test_both_ends_get_the_same_buffer_and_flags(arch, setup):
    ends = ops(queues(2), setup, arch=arch)
    found = [
        (constant_of(op["local_addr"]), op.attr("flag_base"), op.attr("nosplit")) for op in ends
    ]
    assert found == [(0, 0, True), (8192, 2, False)] * 2


def test_a_pop_fills_a_declared_tile_and_other_tiles_avoid_the_slots():
    pop, move = ops(queues(), "pto.tpop", "pto.tmov")
    assert move["src"] is pop["tile"]
    assert pop["tile"].owner.name == "pto.declare_tile"
    assert constant_of(move["dst"].owner["addr"]) == 8192


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (queues(pop=1), "this queue has both"),
        (queues(slot_size=2048), "`slot_size` is 1024 at this end"),
        (queues(9), "leave too few of the 16"),
        (queues(memory=""), "needs `gm_slot_buffer`"),
        (
            queues()
            .replace("c2v_consumer_buf = %b0", "c2v_consumer_buf = %k", 1)
            .replace("pto.aic_init", "%k = arith.constant 0 : i32 pto.aic_init"),
            "cannot be found",
        ),
    ],
    ids=["split", "slot size", "flags", "no global memory", "no peer"],
)
def test_refused(text, words):
    found = refusal(text, "a3")
    assert found.code == "invalid-queue"
    assert words in found.message


def test_a_device_name_chooses_the_arch():
    text = f'module attributes {{"pto.device-spec" = "Ascend950"}} {{ {queues(memory="")} }}'
    assert len(ops(text, SETUPS[0])) == 2


@pytest.mark.parametrize("arch", ["a3", "a5"])
def test_printed_ir_keeps_its_queues_and_their_ends_must_still_agree(arch):
    printed = compiled(queues(2), arch, output="pto-ir")
    assert printed.count("__pto.peer_func = @cube") == 2
    again = compiled(printed, arch, level="level3", output="pto-ir")
    assert re.findall("%queue.*", again) == re.findall("%queue.*", printed)
    changed = printed.replace("slot_size = 1024", "slot_size = 2048", 1)
    with pytest.raises(CompileError, match="must agree"):
        compiled(changed, arch, level="level3")
