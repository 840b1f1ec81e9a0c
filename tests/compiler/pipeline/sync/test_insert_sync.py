from random import Random

import pytest

from compiler.chip import Arch
from compiler.diagnostics import Severity
from compiler.dialect.ir import functions
from compiler.pipeline.manager import Compilation
from compiler.pipeline.options import Options
from compiler.pipeline.sync.reasons import Hazard
from tests.compiler.pipeline.sync.kernels import (
    HALF,
    TILE,
    TILE_BYTES,
    RandomKernel,
    half,
    load,
    loop,
    negate,
    ordered,
    poke,
    program,
    ring,
    simulated,
    slot,
    store,
)
from tests.support import compiled, kernel, module_of

SIGNATURE = "!pto.ptr<f32>, !pto.ptr<f32>, index, index, i1, i1"
SYNC_OPS = ("pto.set_flag", "pto.wait_flag", "pto.barrier")


def synchronised(text, arch="a3", name="pto-insert-sync"):
    module, compilation = module_of(text, arch), Compilation(Options(), Arch(arch))
    compilation.run([name], module)
    return module, compilation.diagnostics


def safe(text, arch="a3", name="pto-insert-sync"):
    module, _ = synchronised(text, arch, name)
    for trips in range(6):
        assert not simulated(module, arch, trips, (trips * 2 + 1) % 3, trips % 2, trips < 3)
    return module


def waits(op):
    """Each wait as `MTE2>V`, and each barrier as its pipe."""
    return [
        (sync.attr("pipe") or f"{sync.attr('src_pipe')}>{sync.attr('dst_pipe')}").replace(
            "PIPE_", ""
        )
        for sync in op.nested("pto.wait_flag", "pto.barrier")
    ]


@pytest.mark.parametrize("seed", range(40))
def test_random_kernels_run_clean(seed):
    safe(RandomKernel(Random(seed)).text, ["a3", "a5"][seed % 2])


@pytest.mark.parametrize("seed", range(100, 120))
def test_random_kernels_run_clean_when_ids_are_scarce(seed, monkeypatch):
    monkeypatch.setattr("compiler.pipeline.sync.event_ids.EVENT_IDS", 1)
    safe(RandomKernel(Random(seed)).text)


@pytest.mark.parametrize("seed", range(5))
def test_random_kernels_run_clean_between_full_barriers(seed):
    module = safe(RandomKernel(Random(seed)).text, name="pto-inject-barrier-all-sync")
    assert not module.nested("pto.set_flag")


@pytest.mark.parametrize("dropped", range(8))
def test_each_flag_of_a_simple_loop_is_needed(dropped):
    module = safe(program(loop(load("%t0"), negate("%t0", "%t1"), store("%t1", row="%i"))))
    sync = module.nested("pto.wait_flag", "pto.set_flag")[dropped]
    for op in module.nested(*SYNC_OPS):
        if op.attributes == sync.attributes:
            op.remove()
    assert {found.code for found in simulated(module, "a3", n=3)} == {"sync-race"}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([load("%t0"), negate("%t0", "%t1"), store("%t1")], "MTE2>V V>MTE3"),
        ([load("%t0"), negate("%t1", "%t2"), store("%t3")], ""),
        ([load("%t0"), load("%t1"), negate("%t1", "%t2"), negate("%t0", "%t3")], "MTE2>V"),
        ([load("%t0"), negate("%t0", "%t1"), store("%t1"), store("%t0", "%X")], "MTE2>V V>MTE3"),
        ([load("%t0"), poke("%t0"), poke("%t0"), store("%t0")], "MTE2>S S>MTE3"),
        ([store("%t0", "%Y", "%c0"), load("%t1", "%Y", "%c3")], "MTE3>MTE2"),
        ([store("%t0", "%Y", "%c0"), load("%t1", "%Y", "%c8")], ""),
        ([store("%t0"), store("%t1")], "MTE3"),
        ([load("%t0"), "pto.barrier <PIPE_ALL>", store("%t0")], "ALL"),
        ([load("%t0"), loop(negate("%t0", "%t1"), upper="%c1"), store("%t1")], "MTE2>V V>MTE3"),
    ],
)
def test_inserts_only_what_nothing_else_implies(lines, expected):
    assert waits(safe(program(*lines))) == [*expected.split(), "ALL"]


def test_tiles_conflict_by_address():
    lines = store("%t0"), negate("%t2", "%t1")
    assert waits(safe(program(*lines, tiles=[0, TILE_BYTES - 32, 8192]))) == ["MTE3>V", "ALL"]
    assert waits(safe(program(*lines, tiles=[0, TILE_BYTES, 8192]))) == ["ALL"]


def test_interleaved_halves_do_not_conflict():
    halves = half("%left", "%t0", "%c0"), half("%right", "%t0", "%c32")
    work = negate("%left", "%left", HALF), negate("%right", "%right", HALF)
    assert waits(safe(program(*halves, *work))) == ["ALL"]


def test_only_a3_needs_barriers_between_vector_ops():
    text = program(negate("%t0", "%t1"), negate("%t1", "%t2"))
    assert waits(safe(text, "a3")) == ["V", "ALL"]
    assert waits(safe(text, "a5")) == ["ALL"]


def test_flags_inside_a_loop_count_only_if_it_must_run():
    def flags(upper):
        body = loop(load("%t1"), negate("%t1", "%t2"), upper=upper)
        return waits(safe(program(load("%t0"), body, negate("%t0", "%t3")), "a5")).count("MTE2>V")

    assert (flags("%n"), flags("%c3")) == (2, 1)


@pytest.mark.parametrize("ahead", [0, 1])
def test_two_slots_let_a_load_run_beside_the_work_on_the_other_slot(ahead):
    slots = slot("%fill", "%i", ahead), slot("%use", "%i", 0)
    module = safe(program(ring(16384), loop(*slots, load("%fill"), negate("%use", "%t0"))), "a5")
    for pick in module.nested("pto.multi_tile_get"):  # what runs side by side now races
        pick.set_operands("slot", module.nested("arith.constant")[0].result)
    assert {found.code for found in simulated(module, "a5", n=5)} == {"sync-race"}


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


def in_flight(count):
    return [f"%t{index}" for index in range(count)], [TILE_BYTES * n for n in range(count)]


def test_a_flag_with_no_id_to_hold_is_set_where_it_is_waited_for():
    tiles, addresses = in_flight(12)
    text = program(*map(load, tiles), *(negate(t, t) for t in tiles), tiles=addresses)
    assert waits(safe(text)).count("ALL") == 1
    assert synchronised(text)[1] == []


def test_a_full_barrier_steps_in_when_a_loop_holds_every_id():
    tiles, addresses = in_flight(9)
    text = program(loop(*(f"{load(t)}\n{negate(t, t)}" for t in tiles)), tiles=addresses)
    assert waits(safe(text).nested("scf.for")[0]).count("ALL") == 1
    (hint,) = synchronised(text)[1]
    assert (hint.code, hint.severity) == ("event-ids-exhausted", Severity.HINT)
    assert text[slice(*hint.span)].startswith("pto.tload")


def test_leaves_a_function_with_its_own_flags_alone():
    text = program(load("%t0"), ordered("V", "S"), store("%t0"))
    assert waits(synchronised(text)[0]) == ["V>S"]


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


@pytest.mark.parametrize("own_flags", ["", ordered("MTE2", "V", 0) + ordered("MTE2", "V", 1)])
def test_no_flag_is_held_across_a_callee_that_uses_its_id(own_flags):
    work = [own_flags] if own_flags else [load("%t2"), negate("%t2", "%t3")]
    callee = program(*work).replace("@kernel", "private @helper")
    call = f"func.call @helper(%y, %y, %n, %m, %p, %q) : ({SIGNATURE}) -> ()"
    lines = load("%t0"), loop(call, upper="%m"), negate("%t0", "%t1")
    module, _ = synchronised(program(*lines) + callee)
    caller, helper = (
        {str(op) for op in function.nested("pto.set_flag")} for function in functions(module)
    )
    assert caller.isdisjoint(helper)


def test_a_declared_function_may_touch_all_that_it_is_given():
    call = f"func.call @outside(%t0) : ({TILE}) -> ()"
    text = f"func.func private @outside({TILE})" + program(load("%t0"), call, store("%t0"))
    assert waits(synchronised(text)[0]) == ["MTE2>S", "S>MTE3", "ALL"]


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


def test_a_pipe_with_too_many_accesses_in_flight_is_waited_for(monkeypatch):
    monkeypatch.setattr("compiler.pipeline.sync.conflicts.MOST_IN_FLIGHT", 2)
    loads = [load(f"%t{n}") for n in range(3)]
    assert waits(safe(program(*loads, negate("%t0", "%t3")), "a5")) == ["MTE2>V", "ALL"]


def test_keeps_clear_of_the_ids_that_a_library_routine_uses():
    window = "!pto.partition_tensor_view<8x64xf32>"
    cut = f"offsets = [%c64, %c0], sizes = [%c8, %c64] : !pto.tensor_view<128x64xf32> -> {window}"
    text = program(
        load("%t0"),
        f"%from = pto.partition_view %X, {cut}\n%to = pto.partition_view %Y, {cut}",
        f"pto.comm.tput(%to, %from, buf(%t1) : {window}, {window}, {TILE})",
        store("%t0"),
    )
    (flag,) = synchronised(text)[0].nested("pto.set_flag")
    assert flag.attr("event_id") == "EVENT_ID2"


def test_a_function_that_only_reads_scalars_needs_nothing():
    body = "%v = pto.load_scalar %x[%n] : !pto.ptr<f32> -> f32"
    assert waits(synchronised(kernel(body, "%x: !pto.ptr<f32>, %n: index"))[0]) == []
