from dataclasses import replace
from random import Random

import pytest

from compiler.diagnostics import Severity
from compiler.dialect.ir import functions
from compiler.targets import ARCH_NAMES
from compiler.targets.a3 import A3
from tests.compiler.pipeline.sync.kernels import (
    SIGNATURE,
    TILE,
    TILE_BYTES,
    RandomKernel,
    load,
    loop,
    negate,
    ordered,
    program,
    store,
)
from tests.compiler.pipeline.sync.runs import safe, synchronised, waits


@pytest.mark.parametrize("seed", range(100, 120))
def test_random_kernels_run_clean_when_ids_are_scarce(seed, monkeypatch):
    monkeypatch.setitem(ARCH_NAMES, "a3", replace(A3, event_ids=1))
    safe(RandomKernel(Random(seed)).text)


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
