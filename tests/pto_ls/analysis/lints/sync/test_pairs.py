import pytest

from tests.compiler.pipeline.sync.kernels import (
    loop,
    ordered,
    program,
)
from tests.pto_ls.analysis.lints.sync.cases import GET, RELEASE, SET, WAIT, branch, codes, warnings


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([WAIT], "deadlock"),
        ([SET], "stray-set"),
        ([SET, SET, WAIT], "stray-set"),
        ([loop(SET), WAIT], "deadlock stray-set"),
        ([SET, loop(WAIT, SET), WAIT], ""),
        ([loop(WAIT, ordered("V", "MTE2"), SET)], "deadlock"),
        ([WAIT, SET], ""),  # the other pipe gets there by itself
        ([WAIT, "pto.barrier <PIPE_ALL>", SET], "deadlock"),
        ([branch("sgt, %n, %c64", SET), branch("slt, %c64, %n", WAIT, name="%same")], ""),
        ([branch("sgt, %n, %c64", SET), branch("sge, %n, %c64", WAIT, name="%more")], "deadlock"),
        ([loop(branch("eq, %i, %c32", SET), upper="%c128"), WAIT], ""),
        ([GET, RELEASE], ""),
        ([GET, GET, RELEASE], "buffer-lock"),
        ([RELEASE], "buffer-lock"),
        ([GET, loop(RELEASE, upper="%c3")], "buffer-lock"),
    ],
)
def test_halves_pair_up_on_every_path(lines, expected):
    assert codes(*lines) == [f"sync-{code}" for code in expected.split()]


def test_the_witness_is_the_input_that_takes_the_path():
    (found,) = warnings(program(branch("ne, %m, %c128", SET), WAIT))
    assert found.message.endswith("(when %m = 128)")


def test_a_callee_may_hold_one_half_of_a_flag():
    callee = f"func.func private @announce() {{\n{SET}\nreturn\n}}\n"
    assert warnings(callee + program("func.call @announce() : () -> ()", WAIT)) == []
