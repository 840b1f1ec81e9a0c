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
from tests.support import module_of

SET, WAIT = flag("set", "MTE2", "V"), flag("wait", "MTE2", "V")


def run(*lines, n=0, **options):
    arguments = *np.zeros((2, 128, 64), np.float32), n, 0, 0, 0
    return pto_ls.run(pto_ls.parse(program(*lines), "a5"), "kernel", *arguments, **options)


def test_races_are_looked_for_only_on_request():
    assert run(load("%t0"), store("%t0")) == []
    (race,) = run(load("%t0"), store("%t0"), races=True, blocks=2)
    assert race.message.startswith("this reads byte 0 of UB while `pto.tload` may still be writing")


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
