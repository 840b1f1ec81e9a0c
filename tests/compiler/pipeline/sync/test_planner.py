import pytest

from tests.compiler.pipeline.sync.kernels import load, loop, negate, poke, program, simulated, store
from tests.compiler.pipeline.sync.runs import SYNC_OPS, safe, waits
from tests.support import compiled, module_of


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


def test_flags_inside_a_loop_count_only_if_it_must_run():
    def flags(upper):
        body = loop(load("%t1"), negate("%t1", "%t2"), upper=upper)
        return waits(safe(program(load("%t0"), body, negate("%t0", "%t3")), "a5")).count("MTE2>V")

    assert (flags("%n"), flags("%c3")) == (2, 1)


def test_the_flags_of_a_perfect_nest_stay_in_flight_between_its_inner_loops():
    inner = loop(load("%t0"), negate("%t0", "%t1"), store("%t1", row="%i"), upper="%m")
    module = module_of(compiled(program(loop(inner, counter="%j")), passes=["pto-insert-sync"]))
    outer, _ = module.nested("scf.for")
    assert [op.name for op in outer.body.ops] == ["scf.for", "scf.yield"]
    for n, m in [(0, 2), (2, 0), (3, 1), (2, 3)]:
        assert simulated(module, "a3", n, m) == []
