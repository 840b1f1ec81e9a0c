import numpy as np
import pytest
from pytest import approx

import pto_ls
from compiler.chip import Pipe
from compiler.profiler import tracing
from compiler.profiler.launch import profile_kernel
from compiler.targets.a3 import A3
from tests.compiler.profiler.kernels import (
    ADD,
    ADD_CYCLES,
    ADD_LATENCY,
    CHAIN,
    LOAD,
    LOAD_A,
    STORE,
    TILE,
    TILE_BYTES,
    flag,
    kernel,
    loop,
)

LOAD_CYCLES = TILE_BYTES / LOAD.bytes_per_cycle
CHAIN_CYCLES = (
    (LOAD_CYCLES + LOAD.latency)
    + (ADD_CYCLES + ADD_LATENCY)
    + (TILE_BYTES / STORE.bytes_per_cycle + STORE.latency)
)


def profile(text, n=1, table="zeros:4", sync="manual", **options):
    return pto_ls.profile(text, "k", "zeros:4096", n, table, sync=sync, **options).profile


def costs(found, name):
    return [cost for cost in found.statements.values() if cost.op.name == name]


def test_pipes_with_no_flag_between_them_run_side_by_side():
    assert profile(kernel(LOAD_A, ADD)).block_cycles == approx(LOAD_CYCLES + LOAD.latency)


def test_flags_chain_the_pipes_and_a_stall_names_its_cause():
    found = profile(kernel(*CHAIN))
    assert found.block_cycles == approx(CHAIN_CYCLES)
    assert [step.span.op.name for step in found.critical_path] == [
        "pto.tload",
        "pto.tadd",
        "pto.tstore",
    ]
    (stall,) = next(use for use in found.pipes if use.lane.pipe is Pipe.V).stalls
    ops = stall.awaited.op, stall.signal, stall.wait, stall.delayed.op
    assert [op.name for op in ops] == ["pto.tload", "pto.set_flag", "pto.wait_flag", "pto.tadd"]
    assert stall.cycles == approx(LOAD_CYCLES + LOAD.latency)


def test_a_kernel_with_no_flags_gets_those_of_the_compiler():
    assert profile(kernel(*CHAIN[::2]), sync=None).block_cycles == approx(CHAIN_CYCLES)


def test_only_a_barrier_exposes_the_latency_between_two_ops_of_a_pipe():
    assert profile(kernel(ADD, ADD)).cycles == 2 * ADD_CYCLES + ADD_LATENCY
    assert profile(kernel(ADD, "pto.barrier <PIPE_V>", ADD)).cycles == 2 * (
        ADD_CYCLES + ADD_LATENCY
    )


def test_a_wait_of_the_scalar_pipe_holds_up_all_pipes():
    found = profile(kernel(LOAD_A, flag("MTE2", "S"), ADD))
    assert found.block_cycles == approx(LOAD_CYCLES + LOAD.latency + ADD_CYCLES + ADD_LATENCY)


@pytest.mark.parametrize(("pitch", "bursts"), [(64, 1), (128, 16)])
def test_rows_with_gaps_are_bursts_of_their_own(pitch, bursts):
    (use,) = profile(kernel(LOAD_A, pitch=pitch)).pipes
    assert (use.bytes, use.bursts) == (TILE_BYTES, bursts)


@pytest.mark.parametrize("trips", [0, 3, 5001, 10**9])
def test_a_regular_loop_takes_its_trips_times_one_trip(trips):
    found = profile(kernel(loop("%n", *CHAIN, flag("MTE3", "MTE2"))), trips)
    assert found.block_cycles == approx(trips * CHAIN_CYCLES)
    assert found.is_extrapolated == (trips > 3)
    assert not found.caveats
    assert sum(cost.cycles for cost in costs(found, "scf.for")) == approx(trips * CHAIN_CYCLES)


def test_a_triangle_of_loops_is_sampled_across_its_range():
    found = profile(kernel(loop("%n", loop("%i", ADD, counter="%j"))), 2000)
    assert found.block_cycles == approx(2000 * 1999 / 2 * ADD_CYCLES, rel=0.01)


def test_a_loop_whose_trips_differ_is_run_whole_or_has_a_caveat():
    guarded = "%early = arith.cmpi slt, %i, %c16 : index", "scf.if %early {", ADD, "}"
    assert profile(kernel(loop("%n", *guarded)), 5000).cycles == 16 * ADD_CYCLES + ADD_LATENCY
    (caveat,) = profile(kernel(loop("%n", *guarded)), 10**6).caveats
    assert "trips of this loop differ" in caveat.message


def test_an_index_tensor_steers_a_loop():
    count = "%k = pto.load_scalar %table[%c1] : !pto.ptr<i32> -> i32\n%m = arith.index_cast %k : i32 to index"
    found = profile(kernel(count, loop("%m", ADD)), table=np.array([9, 7], np.int32))
    assert costs(found, "pto.tadd")[0].executions == 7
    assert not found.caveats


def test_so_does_one_that_is_read_through_a_tile():
    tile, window = "!pto.tile_buf<vec, 1x16xi32>", "!pto.partition_tensor_view<1x16xi32>"
    view = "!pto.tensor_view<?x?xi32>"
    text = kernel(
        f"%t = pto.alloc_tile : {tile}",
        f"%tv = pto.make_tensor_view %table, shape = [%c16, %c16], strides = [%c16, %c1] : {view}",
        f"%tw = pto.partition_view %tv, offsets = [%c1, %c0], sizes = [%c1, %c16] : {view} -> {window}",
        f"pto.tload ins(%tw : {window}) outs(%t : {tile})",
        f"%k = pto.tgetval ins(%t, %c1 : {tile}, index) outs : i32",
        "%m = arith.index_cast %k : i32 to index",
        loop("%m", ADD),
    )
    found = profile(text, table=np.arange(256, dtype=np.int32))
    assert costs(found, "pto.tadd")[0].executions == 17


def test_an_integer_that_is_not_given_has_a_caveat_if_it_steers():
    program = pto_ls.parse(kernel(loop("%n", ADD)))
    parts = program.synchronised(program.kernel("k"), "manual").parts
    assert "%n steers the kernel" in profile_kernel(parts, A3).caveats[0].message
    assert profile_kernel(parts, A3, [None, 2]).cycles == 2 * ADD_CYCLES + ADD_LATENCY


def test_blocks_share_global_memory_and_run_in_waves():
    cores = 2 * A3.timing.blocks
    wave = TILE_BYTES * cores / A3.timing.shared_bytes_per_cycle + LOAD.latency
    assert profile(kernel(LOAD_A), blocks=cores).cycles == round(wave)
    assert profile(kernel(LOAD_A), blocks=cores + 1).cycles == round(2 * wave)


def test_the_last_block_is_timed_if_it_has_more_to_do():
    index = "%id = pto.get_block_idx\n%m = arith.index_cast %id : i64 to index"
    assert profile(kernel(index, loop("%m", ADD)), blocks=4).cycles == 3 * ADD_CYCLES + ADD_LATENCY


def test_the_scalar_path_of_the_library_is_marked():
    tile = "!pto.tile_buf<vec, 1x64xi32>"
    text = kernel(
        f"%t = pto.alloc_tile : {tile}\n%s = arith.constant 3 : i32",
        f"pto.tci ins(%s : i32) outs(%t : {tile})",
        ADD,
    )
    found = profile(text)
    assert [(c.is_guess, c.is_scalar_path) for c in costs(found, "pto.tci")] == [(True, True)]
    assert [(c.is_guess, c.is_scalar_path) for c in costs(found, "pto.tadd")] == [(False, False)]


def scope(*body):
    pointer = "%zero = arith.constant 0 : i64\n%p = pto.castptr %zero : i64 -> !pto.ptr<f32, ub>"
    mask = '%all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>'
    return kernel(pointer, "pto.vecscope {", mask, *body, "}", arch="a5")


REGISTER = "!pto.vreg<64xf32>"
FIRST = f"%r = pto.vlds %p[%c0] : !pto.ptr<f32, ub> -> {REGISTER}"


def exp_of(value):
    return f"%e = pto.vexp {value}, %all : {REGISTER}, !pto.mask<b32> -> {REGISTER}"


def stored(value):
    return f"pto.vsts {value}, %p[%c0], %all : {REGISTER}, !pto.ptr<f32, ub>, !pto.mask<b32>"


def cycles_per_trip(text):
    return (profile(text, 2000).block_cycles - profile(text, 1000).block_cycles) / 1000


def test_independent_instructions_go_at_the_rate_of_their_unit():
    assert cycles_per_trip(scope(loop("%n", FIRST, exp_of("%r"), stored("%e")))) == approx(2, 0.05)


def test_a_carried_register_makes_each_trip_wait_for_the_last():
    head = f"%s = scf.for %i = %c0 to %n step %c1 iter_args(%t = %r) -> ({REGISTER}) {{"
    text = scope(FIRST, head, exp_of("%t"), f"scf.yield %e : {REGISTER}", "}", stored("%s"))
    assert cycles_per_trip(text) == approx(12)


def test_a_tile_op_on_a5_takes_as_long_as_the_loop_of_its_template():
    by_tile = profile(kernel(f"pto.texp ins(%a : {TILE}) outs(%b : {TILE})", arch="a5"))
    by_hand = profile(scope(loop("%c16", FIRST, exp_of("%r"), stored("%e"))))
    assert by_tile.cycles == approx(by_hand.cycles, abs=2)
    assert not by_tile.guessed_share


MIXED = """
!acc = !pto.tile_buf<acc, 16x64xf32, blayout=col_major, slayout=row_major, fractal=1024>
!half = !pto.tile_buf<vec, 8x64xf32>
module attributes {pto.target_arch = "a5"} {
  func.func @cube(%n: index) attributes {pto.kernel_kind = #pto.kernel_kind<cube>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %none = arith.constant 0 : i32
    %slots = pto.import_reserved_buffer {name = "slots", peer_func = @vector} -> i32
    pto.aic_initialize_pipe {dir_mask = 1, slot_size = 4096} (c2v_consumer_buf = %slots : i32, v2c_consumer_buf = %none : i32)
    %sum = pto.alloc_tile : !acc
    scf.for %i = %c0 to %n step %c1 {
      pto.tpush_to_aiv(%sum : !acc) {split = 1}
    }
    return
  }
  func.func @vector(%n: index) attributes {pto.kernel_kind = #pto.kernel_kind<vector>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %none = arith.constant 0 : i32
    %slots = pto.reserve_buffer {name = "slots", size = 32768, location = #pto.address_space<vec>, auto = true} -> i32
    pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 4096} (c2v_consumer_buf = %slots : i32, v2c_consumer_buf = %none : i32)
    %out = pto.alloc_tile : !half
    scf.for %i = %c0 to %n step %c1 {
      %entry = pto.tpop_from_aic {split = 1} -> !half
      pto.texp ins(%entry : !half) outs(%out : !half)
      pto.tfree_from_aic {split = 1}
    }
    return
  }
}
"""


def test_a_queue_holds_up_the_consumer_at_first_and_the_producer_once_it_is_full():
    found = pto_ls.profile(MIXED, "cube", 40).profile
    lanes = {str(use.lane): use for use in found.pipes}
    assert lanes.keys() == {"cube FIX", "vector 0 V", "vector 1 V"}
    (first,) = lanes["vector 1 V"].stalls
    assert (first.wait.name, first.awaited) == ("pto.tpop", lanes["cube FIX"].spans[0])
    assert {stall.signal.name for stall in lanes["cube FIX"].stalls} == {"pto.tfree"}
    assert not found.caveats


def test_cores_that_share_a_queue_are_extrapolated_together(monkeypatch):
    whole = pto_ls.profile(MIXED, "cube", 500).profile
    monkeypatch.setattr(tracing, "_WHOLE_STEPS_IF_HARD", 0)
    sampled = pto_ls.profile(MIXED, "cube", 500).profile
    assert (whole.is_extrapolated, sampled.is_extrapolated) == (False, True)
    assert sampled.cycles == approx(whole.cycles, rel=0.01)


def test_a_wait_that_nothing_answers_has_a_caveat():
    text = MIXED.replace("%c0 to %n", "%c1 to %n", 1)
    (caveat,) = pto_ls.profile(text, "cube", 3).profile.caveats
    assert (caveat.op.name, caveat.message[:13]) == ("pto.tpop", "no core sends")
