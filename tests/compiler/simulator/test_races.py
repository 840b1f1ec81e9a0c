import numpy as np
import pytest

import pto_ls
from tests.compiler.pipeline.sync.kernels import (
    flag,
    load,
    loop,
    negate,
    ordered,
    program,
    simulated,
    store,
)
from tests.support import module_of, run_instructions

SET, WAIT = flag("set", "MTE2", "V"), flag("wait", "MTE2", "V")


def run(*lines, n=0, **options):
    arguments = *np.zeros((2, 128, 64), np.float32), n, 0, 0, 0
    return pto_ls.run(pto_ls.parse(program(*lines), "a5"), "kernel", *arguments, **options)


def test_without_flags_races_are_looked_for_only_on_request():
    assert run(load("%t0"), store("%t0")) == []
    (race,) = run(load("%t0"), store("%t0"), races=True)
    assert race.message.startswith("this reads byte 0 of UB while `pto.tload` may still be writing")


HALF_ORDERED = load("%t0"), SET, WAIT, negate("%t0", "%t1"), store("%t1")
LOCK = 'pto.get_buf "PIPE_V", 0, 0', 'pto.rls_buf "PIPE_V", 0, 0'


@pytest.mark.parametrize("lines", [HALF_ORDERED, (*LOCK, load("%t0"), store("%t0"))])
def test_with_flags_or_locks_races_are_looked_for_unless_declined(lines):
    assert [found.code for found in run(*lines)] == ["sync-race"]
    assert run(*lines, races=False) == []


def test_inserted_flags_complete_the_kernels_own():
    found = run(*HALF_ORDERED, sync="insert")
    assert (found, found.counts["pto.set_flag"]) == ([], 2)


def test_a_fault_after_insertion_is_on_the_line_of_the_source():
    lines = load("%t0"), store("%t0", row="%n")
    with pytest.raises(pto_ls.CompileError) as raised:
        run(*lines, n=127, sync="insert")
    (fault,) = raised.value.diagnostics
    assert "pto.tstore" in program(*lines).split("\n")[fault.line - 1]


def test_what_the_compiler_refuses_does_not_run():
    with pytest.raises(pto_ls.CompileError, match="wrong-level"):
        run("%loose = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf32>", sync="insert")


@pytest.mark.parametrize(("lanes", "codes"), [(8, []), (16, ["sync-race"])])
def test_only_the_used_lanes_of_a_load_can_race(lanes, codes):
    def fill(address):
        return (
            f"pto.mte_gm_ub %0, @ub<f32>:{address}, #0:i64, #32:i64 nburst(#1:i64, #0:i64, #0:i64)"
            " : gm<f32>, ub<f32>, i64, i64, i64, i64, i64"
        )

    body = f"""{fill(0)}\n{SET}\n{WAIT}\n{fill(32)}
    pto.vecscope {{
      %m = pto.pset_b32 "PAT_VL{lanes}" : mask<b32>
      %v = pto.vlds @ub<f32>:0[#0:index] : ub<f32> -> vreg<64xf32>
      pto.vsts %v, @ub<f32>:1024[#0:index], %m : vreg<64xf32>, ub<f32>, mask<b32>
    }}"""
    assert run_instructions(body, np.ones(8, np.float32)) == codes


def test_only_flags_that_ran_count():
    lines = load("%t0"), loop(SET, WAIT), negate("%t0", "%t1")
    assert [len(run(*lines, n=n, races=True)) for n in (0, 1)] == [1, 0]


def test_a_race_says_which_trips_meet():
    (race,) = run(loop(load("%t0"), SET, WAIT, negate("%t0", "%t1")), n=4, races=True)
    assert "(%i = 1)" in race.message
    assert race.related[0].message.endswith("PIPE_V (%i = 0)")


def test_a_wait_with_no_set_is_an_error():
    with pytest.raises(pto_ls.CompileError, match="sync-deadlock: this waits for ever"):
        run(loop(SET), WAIT, races=True)


@pytest.mark.parametrize(
    ("lines", "arch", "codes"),
    [
        ([SET], "a5", ["sync-stray-set"]),
        (['pto.get_buf "PIPE_V", 0, 0'], "a5", ["sync-buffer-lock"]),
        ([loop(negate("%t0", "%t0"))], "a3", ["sync-race"]),
        ([loop(negate("%t0", "%t0"))], "a5", []),
        ([negate("%t0", "%t0")], "a3", []),
        ([load("%t0"), ordered("MTE2", "V"), ordered("V", "MTE3"), store("%t0")], "a3", []),
    ],
)
def test_findings(lines, arch, codes):
    assert [found.code for found in simulated(module_of(program(*lines), arch), arch, 2)] == codes
