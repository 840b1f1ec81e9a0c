import pytest

from tests.compiler.pipeline.sync.kernels import (
    HALF,
    TILE_BYTES,
    half,
    load,
    loop,
    negate,
    program,
    ring,
    simulated,
    slot,
    store,
)
from tests.compiler.pipeline.sync.runs import safe, waits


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


@pytest.mark.parametrize("ahead", [0, 1])
def test_two_slots_let_a_load_run_beside_the_work_on_the_other_slot(ahead):
    slots = slot("%fill", "%i", ahead), slot("%use", "%i", 0)
    module = safe(program(ring(16384), loop(*slots, load("%fill"), negate("%use", "%t0"))), "a5")
    for pick in module.nested("pto.multi_tile_get"):  # what runs side by side now races
        pick.set_operands("slot", module.nested("arith.constant")[0].result)
    assert {found.code for found in simulated(module, "a5", n=5)} == {"sync-race"}


def test_a_pipe_with_too_many_accesses_in_flight_is_waited_for(monkeypatch):
    monkeypatch.setattr("compiler.pipeline.sync.conflicts.MOST_IN_FLIGHT", 2)
    loads = [load(f"%t{n}") for n in range(3)]
    assert waits(safe(program(*loads, negate("%t0", "%t3")), "a5")) == ["MTE2>V", "ALL"]


@pytest.mark.parametrize("period", [1, 2, 3, 4])
def test_slots_that_change_with_a_quotient_of_the_counter(period):
    """Only a divisor that is the step makes them take turns; any other must be ordered too."""
    turn = f"%period = arith.constant {period} : index\n%trip = arith.divui %i, %period : index"
    trips = loop(turn, slot("%part", "%trip", 0), load("%part"), negate("%part", "%t0"), step="%c2")
    assert simulated(safe(program(ring(16384), trips), "a5"), "a5", n=11) == []
