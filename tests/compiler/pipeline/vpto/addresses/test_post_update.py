import re

import pytest

from tests.compiler.pipeline.vpto.addresses.scopes import (
    POST_UPDATE,
    UB,
    is_kept,
    loop,
    scope,
    store,
    tidied,
)


def test_a_carried_offset_gives_way_to_a_carried_pointer():
    body = (
        "scf.for %i = #0:index to %n step #1:index iter_args(%at = #8:index) -> (index) {\n"
        f"{store('%p', '%at')}%next = arith.addi %at, #64:index : index\nscf.yield %next : index\n}}"
    )
    after = tidied(scope(body), POST_UPDATE)
    assert "pto.addptr %arg0, %c8" in after
    assert f"-> ({UB})" in after
    assert "[%c64]" in after
    assert "arith.addi" not in after


def test_a_stride_may_be_known_only_at_run_time():
    after = tidied(loop("%at = arith.muli %i, %n : index\n" + store("%p", "%at")), POST_UPDATE)
    assert re.search(r"= pto.vsts .*\[%arg1\]", after)


@pytest.mark.parametrize(("lanes", "is_converted"), [(64, True), (32, False)])
def test_a_stream_store_keeps_its_number_of_lanes(lanes, is_converted):
    text = loop(
        "%at = arith.muli %i, #64:index : index\n%q = pto.addptr %p, %at : ub<f32> -> ub<f32>\n"
        "%empty = pto.init_align : !pto.align\n"
        f"%held = pto.vstus %empty, #{lanes}:i32, %v, %q"
        " : !pto.align, i32, vreg<64xf32>, ub<f32> -> !pto.align\n"
        "pto.vstar %held, %p : !pto.align, ub<f32>"
    )
    assert is_kept(text, POST_UPDATE) != is_converted


def test_a_run_is_chained_only_where_that_saves_arithmetic():
    steps = "%s = arith.index_cast %w : i32 to index\n%s2 = arith.addi %s, %s : index\n"
    after = tidied(scope(steps + store("%p") + store("%p", "%s") + store("%p", "%s2")), POST_UPDATE)
    assert after.count("= pto.vsts") == 2
    assert "arith.addi" not in after
    assert is_kept(scope("".join(store("%p", f"#{n}:index") for n in (0, 64, 128))), POST_UPDATE)
