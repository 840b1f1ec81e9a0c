from random import Random

import pytest

from compiler.dialect.ir import functions
from compiler.pipeline.sync.reasons import Hazard
from compiler.syntax.printer import print_op
from tests.compiler.pipeline.sync.kernels import (
    TILE,
    RandomKernel,
    load,
    loop,
    negate,
    ordered,
    program,
    store,
)
from tests.compiler.pipeline.sync.runs import SYNC_OPS, safe, synchronised, waits
from tests.support import compiled, kernel, module_of


@pytest.mark.parametrize("seed", range(40))
def test_random_kernels_run_clean(seed):
    safe(RandomKernel(Random(seed)).text, ["a3", "a5"][seed % 2])


@pytest.mark.parametrize(("in_condition", "has_flags"), [("", True), (store("%t1"), False)])
def test_while_loops(in_condition, has_flags):
    module = safe(
        program(
            load("%t1"),
            "%end = scf.while (%k = %c0) : (index) -> index {",
            in_condition,
            "%more = arith.cmpi ult, %k, %n : index",
            "scf.condition(%more) %k : index\n} do {\n^next(%j: index):",
            load("%t0"),
            negate("%t0", "%t1"),
            "%next = arith.addi %j, %c1 : index",
            "scf.yield %next : index\n}",
            negate("%t0", "%t1"),
        )
    )
    assert bool(module.nested("pto.set_flag")) == has_flags


def test_jumps_get_full_barriers():
    text = program(load("%t0"), "cf.br ^next\n^next:", store("%t0"))
    assert waits(synchronised(text)[0]) == ["ALL"] * 3


def test_adds_what_a_functions_own_flags_leave_out():
    text = program(load("%t0"), ordered("MTE2", "V"), negate("%t0", "%t1"), store("%t1"))
    assert waits(safe(text)) == ["MTE2>V", "V>MTE3", "ALL"]


def test_an_own_flag_in_the_wrong_place_orders_nothing():
    text = program(ordered("MTE2", "V"), load("%t0"), negate("%t0", "%t1"))
    module = safe(text)
    assert waits(module) == ["MTE2>V", "MTE2>V", "ALL"]
    assert len({op.attr("event_id") for op in module.nested("pto.set_flag")}) == 2


@pytest.mark.parametrize("seed", range(30))
def test_random_kernels_that_lost_some_flags_run_clean(seed):
    random, arch = Random(seed), ["a3", "a5"][seed % 2]
    module = safe(RandomKernel(random).text, arch)
    lost = {op.origin.later.op for op in module.nested("pto.set_flag") if random.random() < 0.3}
    for op in module.nested("pto.set_flag", "pto.wait_flag"):
        if op.origin.later.op in lost:
            op.remove()
    safe(print_op(module), arch)


def test_each_flag_knows_what_it_orders():
    text = program(loop(load("%t0"), negate("%t0", "%t1")))
    body = safe(text, "a5").nested("scf.for")[0]
    reasons = [
        (why.earlier.op.name, why.later.op.name, why.hazard, why.is_carried, why.is_after)
        for why in (op.origin for op in body.nested("pto.wait_flag"))
    ]
    assert reasons == [
        ("pto.tneg", "pto.tload", Hazard.WRITE_AFTER_READ, True, False),
        ("pto.tload", "pto.tneg", Hazard.READ_AFTER_WRITE, False, False),
    ]
    for flag in body.nested("pto.set_flag"):
        assert flag.origin.is_after
        assert flag.origin.span == flag.origin.earlier.op.origin.span


def test_flags_stay_on_their_own_core():
    vector = "\n".join(["pto.section.vector {", load("%t0"), store("%t0"), "}"])
    cube = "pto.section.cube {\npto.store_scalar %one, %y[%c0] : !pto.ptr<f32>, f32\n}"
    module = module_of(compiled(program(loop(vector, cube)), passes=["pto-insert-sync"]))
    assert set(waits(module)) == {"MTE2>MTE3", "MTE3>MTE2", "ALL"}
    assert all(flag.enclosing("pto.section.vector") for flag in module.nested(*SYNC_OPS[:2]))


def test_a_call_waits_for_what_its_callee_reads():
    callee = f"func.func private @flip(%t: {TILE}) {{\n{negate('%t', '%t')}\nreturn\n}}\n"
    text = callee + program(load("%t0"), f"func.call @flip(%t0) : ({TILE}) -> ()")
    caller = synchronised(text)[0].nested("func.func")[1]
    assert waits(caller) == ["MTE2>V", "ALL"]


@pytest.mark.parametrize("seed", range(500, 510))
def test_random_kernels_with_a_helper_run_clean(seed):
    safe(RandomKernel(Random(seed), has_helper=True).text, ["a3", "a5"][seed % 2])


def test_nothing_waits_for_a_callee_that_has_drained_its_pipes():
    callee = f"func.func private @flip(%t: {TILE}) {{\n{negate('%t', '%t')}\nreturn\n}}\n"
    text = program(f"func.call @flip(%t0) : ({TILE}) -> ()", store("%t0")) + callee
    assert waits(functions(safe(text))[0]) == ["ALL"]


@pytest.mark.parametrize(
    ("use", "expected"), [(store("%e"), ["V>MTE3", "MTE3>V"]), (negate("%e", "%t0"), [])]
)
def test_on_a5_a_slot_is_freed_only_once_every_pipe_has_read_it(use, expected):
    text = program(
        "pto.section.vector {",
        "%at = arith.constant 65536 : i32",
        "%queue = pto.initialize_l2l_pipe {dir_mask = 1, slot_size = 2048, slot_num = 2, "
        "flag_base = 0}(%at : i32) -> !pto.pipe",
        f"%e = pto.declare_tile -> {TILE}",
        f"pto.tpop(%e, %queue : {TILE}, !pto.pipe) {{split = 0}}",
        use,
        "pto.tfree(%queue : !pto.pipe) {split = 0}",
        "}",
    )
    assert waits(synchronised(text, "a5")[0]) == [*expected, "ALL"]


UB = "!pto.ptr<f32, ub>"
ON_THREADS = f"pto.store %one, %u[%c0] : {UB}, f32"
THREADS = f"""func.func @threads(%u: {UB}, %one: f32) attributes {{pto.simt_entry}} {{
  %c0 = arith.constant 0 : index
  {ON_THREADS}
  return
}}"""


@pytest.mark.parametrize(
    "work",
    [
        f"pto.simt_launch @threads<<<%k, %k, %k>>>(%u, %one) : ({UB}, f32) -> ()",
        f"func.call @threads(%u, %one) : ({UB}, f32) -> ()",
        f"pto.section.simt<<<1, 1, 1>>> {{ {ON_THREADS} }}",
    ],
    ids=["launch", "call", "section"],
)
def test_threads_run_on_the_vector_pipe_and_get_no_barrier_of_their_own(work):
    pointer = f"%u = pto.tile_buf_addr %t0 : {TILE} -> {UB}\n%k = arith.constant 1 : i32"
    text = program(pointer, load("%t0"), work, store("%t0")) + THREADS
    assert waits(synchronised(text, "a5")[0]) == ["MTE2>V", "V>MTE3", "ALL"]


def test_a_tile_that_is_read_as_a_memref_is_waited_for():
    memref = "memref<8x64xf32, #pto.address_space<vec>>"
    lines = f"%r = pto.tile_buf_addr %t0 : {TILE} -> {memref}", load("%t0")
    text = program(*lines, f"%v = memref.load %r[%c0, %c0] : {memref}")
    assert waits(synchronised(text)[0]) == ["MTE2>S", "ALL"]


def test_the_ops_of_a_fusion_region_are_ordered_too():
    work = "\n".join([negate("%t0", "%t1"), negate("%t1", "%t2"), "pto.yield(%n) : (index) -> ()"])
    text = program(load("%t0"), f"%r = pto.fusion_region {{\n{work}\n}} : index")
    assert waits(safe(text)) == ["MTE2>V", "V", "ALL"]


def test_a_declared_function_may_touch_all_that_it_is_given():
    call = f"func.call @outside(%t0) : ({TILE}) -> ()"
    text = f"func.func private @outside({TILE})" + program(load("%t0"), call, store("%t0"))
    assert waits(synchronised(text)[0]) == ["MTE2>S", "ALL", "ALL"]


@pytest.mark.parametrize("marked", ["outside", "adapter"])
def test_a_helper_that_names_its_unit_is_ordered_on_that_pipe(marked):
    def mark(name):
        return 'attributes {pto.ptodsl.subkernel_helper = "simd"}' if name == marked else ""

    def call(name):
        return f"func.call @{name}(%t0) : ({TILE}) -> ()"

    text = f"""
        func.func private @outside({TILE}) {mark("outside")}
        func.func private @adapter(%t0: {TILE}) {mark("adapter")} {{\n{call("outside")}\nreturn\n}}
    """
    module, _ = synchronised(program(load("%t0"), call("adapter"), store("%t0")) + text, "a5")
    caller, adapter = map(waits, functions(module))
    if marked == "adapter":
        assert (caller, adapter) == (["MTE2>V", "V>MTE3", "ALL"], [])
    else:
        assert (caller[0], adapter) == ("MTE2>V", ["ALL"])


def test_a_callee_may_give_back_any_tile():
    both = f"({TILE}, {TILE}) -> {TILE}"
    callee = f"func.func private @second(%a: {TILE}, %b: {TILE}) -> {TILE} {{ return %b : {TILE} }}"
    text = callee + program(f"%u = func.call @second(%t0, %t1) : {both}", load("%t1"), store("%u"))
    assert waits(synchronised(text)[0]) == ["MTE2>MTE3", "ALL"]


def test_accesses_are_seen_through_a_long_chain_of_calls():
    def link(n):
        work = f"func.call @f{n - 1}(%t) : ({TILE}) -> ()" if n else negate("%t", "%t")
        return f"func.func private @f{n}(%t: {TILE}) {{\n{work}\nreturn\n}}\n"

    caller = program(load("%t0"), f"func.call @f299(%t0) : ({TILE}) -> ()")
    module, _ = synchronised(caller + "".join(map(link, range(300))))
    assert waits(functions(module)[0]) == ["MTE2>V", "ALL"]


def test_a_function_that_only_reads_scalars_needs_nothing():
    body = "%v = pto.load_scalar %x[%n] : !pto.ptr<f32> -> f32"
    assert waits(synchronised(kernel(body, "%x: !pto.ptr<f32>, %n: index"))[0]) == []
