import pytest

from compiler.dialect.ir import functions
from compiler.targets import ARCH_NAMES
from pto_ls.analysis.lints.context import ModuleContext
from pto_ls.analysis.views.totals import assurance
from tests.compiler.pipeline.sync.kernels import flag, load, loop, ordered, program, store
from tests.pto_ls.analysis.lints.sync.test_cores import HALVES, count_at, own, section, signalled
from tests.support import compiled, module_of

PROVED = "proved free of races and deadlocks"


def verdict(*lines, sync="insert"):
    module = module_of(
        compiled(program(*lines), "a3", level="level3", sync=sync, output="pto-ir"), "a3"
    )
    return assurance(functions(module)[0], ModuleContext(module, ARCH_NAMES["a3"]))


def test_a_flag_that_goes_round_a_loop_is_needed_for_the_proof():
    there = load("%t0"), ordered("MTE2", "MTE3"), store("%t0", row="%i"), "pto.barrier <PIPE_MTE3>"
    back = flag("set", "MTE3", "MTE2"), flag("wait", "MTE3", "MTE2")
    assert verdict(back[0], loop(back[1], *there, back[0]), back[1], sync="manual") == PROVED
    assert "`pto.tload` may meet" in verdict(loop(*there), sync="manual")
    assert "may not pair up" in verdict(loop(back[1], *there, back[0]), sync="manual")
    assert "may be left" in verdict(back[0], loop(back[1], *there, back[0]), sync="manual")


def times(name, value, factor):
    return f"{name} = arith.muli {value}, {factor} : index"


BLOCK = own("block", "%c8")
COPY = load("%t0"), store("%t0", row="%row")
COUNT = "%n64 = pto.get_block_num\n%blocks = arith.index_cast %n64 : i64 to index"


@pytest.mark.parametrize(
    ("lines", "is_proved"),
    [
        ((own("block", "%c8", "%row"), *COPY), True),
        ((own("block", "%c3", "%row"), *COPY), False),
        ((BLOCK, "%row = arith.addi %own, %n : index", *COPY), True),
        ((BLOCK, "%row = arith.addi %own, %n : index", *COPY, store("%t0", row="%own")), False),
        (
            (BLOCK, "%half = arith.divsi %wide, %c2 : index", times("%row", "%half", "%c8"), *COPY),
            False,
        ),
        (
            (
                BLOCK,
                COUNT,
                "scf.for %j = %wide to %n step %blocks {",
                times("%row", "%j", "%c8"),
                *COPY,
                "}",
            ),
            True,
        ),
        (
            (BLOCK, "scf.for %j = %wide to %n step %m {", times("%row", "%j", "%c8"), *COPY, "}"),
            False,
        ),
        ((own("block", "%c32"), count_at("%own")), True),
        ((BLOCK, count_at("%own")), False),
        ((section("cube"), section("vector", *HALVES)), True),
        ((section("cube"), section("vector", load("%t0"), store("%t0"))), False),
        (signalled(), False),
    ],
)
def test_cores_must_keep_to_their_own_parts_of_a_tensor(lines, is_proved):
    assert (verdict(*lines) == PROVED) == is_proved
