"""The bytes that instructions declare, against those that the simulator touches."""

import random
from collections import defaultdict

import numpy as np
import pytest

from compiler.analysis.calls import CallGraph
from compiler.analysis.execution.executor import Executor
from compiler.analysis.execution.paths import Paths
from compiler.analysis.execution.traces import Step
from compiler.analysis.launches import kernel_of
from compiler.dialect.ir import functions
from compiler.dialect.kinds import Effect
from compiler.simulator.launch import run_kernel
from compiler.simulator.machine.cores import Observer, Settings
from compiler.targets.a5 import A5
from tests.support import expanded, kernel, module_of

UB, FAR_UB, L1 = "@ub<f32>:1024", "@ub<f32>:32768", "@l1<f16>:512"
P, R, M = "ub<f32>", "vreg<64xf32>", "mask<b32>"


def words(*numbers):
    return ", ".join(f"#{number}:i64" for number in numbers)


def i64(count):
    return ", ".join(["i64"] * count)


def load_rows(pick):
    length = pick(1, 24) * 4
    rows = words(pick(1, 4), 128, random.Random(length).choice([96, 160, length]))
    return (
        f"pto.mte_gm_ub %p, {UB}, #0:i64, #{length}:i64 nburst({rows}) "
        f"loop({words(pick(1, 3), 1024, 2048)}) : gm<f32>, {P}, {i64(5)}, loop {i64(3)}"
    )


def store_rows(pick):
    rows = words(pick(0, 4), pick(3, 5) * 32, pick(24, 40) * 4)
    return f"pto.mte_ub_gm {UB}, %p, #{pick(1, 24) * 4}:i64 nburst({rows}) : {P}, gm<f32>, {i64(4)}"


def copy_blocks(pick):
    rows = words(pick(1, 4), pick(0, 3), pick(0, 3))
    return f"pto.mte_ub_ub {UB}, {FAR_UB}, #{pick(1, 4)}:i64 nburst({rows}) : {P}, {P}, {i64(4)}"


def load_fractals(pick):
    mode = ("nd2nz", "dn2nz")[pick(0, 1)]
    return (
        f"%no = arith.constant false\npto.mte_gm_l1_frac %h, {L1}, {mode}, "
        f"shape({words(pick(1, 30), pick(1, 40))}), src_layout(#128:i64), "
        f"dst_group({words(1, 1, 32, 0)}), ctrl(#0:i64, %no) : gm<f16>, l1<f16>, {mode}, "
        f"shape i64, i64, src_layout(i64), dst_group {i64(4)}, ctrl i64, i1"
    )


def load_operand(pick):
    shape = words(pick(1, 50), pick(1, 50), pick(0, 1), pick(0, 1))
    turn = ("false", "true")[pick(0, 1)]
    return (
        f"pto.mte_l1_l0a {L1}, @l0a<f16>:0, {shape} {{transpose = {turn}}} "
        f": l1<f16>, l0a<f16>, {i64(4)}"
    )


def store_accumulator(pick):
    mode = ("nz2nd", "nz2dn(#1:i64)", "nz2nz")[choice := pick(0, 2)]
    return (
        f"pto.mte_l0c_gm @l0c<f32>:0, %p, {words(pick(1, 30), pick(1, 40), 32, 512, 0, 0)}, {mode} "
        f": l0c<f32>, gm<f32>, {i64(6 + (choice == 1))}"
    )


def move_register(pick):
    load = ("NORM", "BRC_B32", "E2B_B32", "UNPK_B16", "UNPK4", "DS_B16", "BRC_BLK")[pick(0, 6)]
    store = ("NORM_B32", "1PT_B32", "PK_B32", "PK4_B32")[pick(0, 3)]
    return (
        f'%m = pto.pset_b32 "PAT_ALL" : {M}\n'
        f'%x = pto.vlds {UB}[#{pick(0, 9) * 8}:index] {{dist = "{load}"}} : {P} -> {R}\n'
        f'pto.vsts %x, {FAR_UB}[#{pick(0, 9) * 8}:index], %m {{dist = "{store}"}} : {R}, {P}, {M}'
    )


def move_blocks(pick):
    strides = f"#{pick(1, 4)}:i16, #{pick(0, 4)}:i16"
    return (
        f"%m, %left = pto.plt_b32 #{pick(1, 8) * 8}:i32 : i32 -> {M}, i32\n"
        f"%x = pto.vsldb {UB}, {strides}, %m : {P}, i16, i16, {M} -> {R}\n"
        f"pto.vsstb %x, {FAR_UB}, {strides}, %m : {R}, {P}, i16, i16, {M}"
    )


def store_tail(pick):
    return (
        f"%m, %left = pto.plt_b32 #{pick(0, 70)}:i32 : i32 -> {M}, i32\n"
        f"%one = arith.constant 1.0 : f32\n%x = pto.vbr %one : f32 -> {R}\n"
        f"%q = pto.vsts %x, {UB}[#{pick(1, 9) * 64}:index], %m : {R}, {P}, {M} -> {P}\n"
        f"pto.vsts %x, %q[#8:index], %m : {R}, {P}, {M}"
    )


def move_vector(pick):
    vector, groups = f"vmi.vreg<{64 * pick(1, 3)}xf32>", f"{{num_groups = {2 ** pick(0, 3)}}}"
    return (
        f"%x = pto.vmi.load {UB}[#{pick(0, 9)}:index] : {P} -> {vector}\n"
        f"pto.vmi.group_store %x, {FAR_UB}[#{pick(0, 9)}:index], #{pick(200, 300)}:index {groups} "
        f": {vector}, {P}"
    )


class Touched(Observer):
    def __init__(self):
        self.bytes = defaultdict(set)

    def access(self, core, access, is_write):
        starts = access.element_offsets().reshape(-1, 1) + access.start.offset
        self.bytes[core.op, is_write].update((starts + np.arange(access.dtype.itemsize)).flat)


def bytes_of(region):
    starts = [region.start]
    for count, pitch in region.axes:
        starts = [start + line * pitch for start in starts for line in range(count)]
    return {start + byte for start in starts for byte in range(region.run)}


def function_of(body):
    arguments = "%p: !pto.ptr<f32, gm>, %h: !pto.ptr<f16, gm>"
    module = module_of(kernel(expanded(body), arguments, "pto.kernel"), "a5")
    return module, functions(module)[0]


def steps_of(body):
    module, function = function_of(body)
    calls = CallGraph(module)
    paths = Paths(Executor(calls, A5), kernel_of([function], calls, A5)).of_one_block
    events = paths[0].traces[0].events
    return function, [event for event in events if isinstance(event, Step) and event.instance.uses]


@pytest.mark.parametrize(
    "make",
    [
        load_rows,
        store_rows,
        copy_blocks,
        load_fractals,
        load_operand,
        store_accumulator,
        move_register,
        move_blocks,
        store_tail,
        move_vector,
    ],
)
def test_an_instruction_declares_the_bytes_that_it_touches(make):
    for seed in range(12):
        function, steps = steps_of(body := make(random.Random(seed).randint))
        touched = Touched()
        buffers = [np.zeros(32768, np.float32), np.zeros(8192, np.float16)]
        run_kernel([function], A5, buffers, Settings(observer=touched))
        assert steps
        for step in steps:
            for use in step.instance.uses:
                declared = bytes_of(use.region) if use.region else set()
                assert declared == touched.bytes[step.op, Effect.WRITE in use.effect], body


def test_only_the_lanes_of_a_load_that_reach_a_store_count():
    _, (load, _) = steps_of(
        f'%all = pto.pset_b32 "PAT_ALL" : {M}\n%x = pto.vlds {UB}[#0:index] : {P} -> {R}\n'
        f"%y = pto.vabs %x, %all : {R}, {M} -> {R}\n"
        f'%few = pto.pset_b32 "PAT_VL3" : {M}\npto.vsts %y, {FAR_UB}[#0:index], %few : {R}, {P}, {M}'
    )
    assert bytes_of(load.instance.uses[0].region) == set(range(1024, 1036))


def test_the_last_trip_has_its_pointer_and_its_tail():
    _, steps = steps_of(
        f"%one = arith.constant 1.0 : f32\n%x = pto.vbr %one : f32 -> {R}\n"
        "%end:2 = scf.for %i = #0:index to #100:index step #1:index "
        f"iter_args(%at = {UB}, %n = #6340:i32) -> ({P}, i32) {{\n"
        f"%m, %left = pto.plt_b32 %n : i32 -> {M}, i32\n"
        f"%next = pto.vsts %x, %at[#64:index], %m : {R}, {P}, {M} -> {P}\n"
        f"scf.yield %next, %left : {P}, i32\n}}"
    )
    start = 1024 + 99 * 256
    assert bytes_of(steps[-1].instance.uses[0].region) == set(range(start, start + 16))
