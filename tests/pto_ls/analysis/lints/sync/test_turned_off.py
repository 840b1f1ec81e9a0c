from tests.compiler.pipeline.sync.kernels import load, negate, store
from tests.pto_ls.analysis.lints.sync.cases import SET, WAIT, codes


def test_a_manual_flag_is_blamed_only_if_races_remain():
    lines = load("%t0"), SET, WAIT, negate("%t0", "%t1")
    assert codes(*lines, sync="insert", version="0.60") == []
    assert codes(*lines, store("%t1"), sync="insert", version="0.60") == ["sync-turned-off"]


def test_with_no_release_of_ptoas_named_the_missing_flags_are_just_added():
    assert codes(load("%t0"), SET, WAIT, negate("%t0", "%t1"), store("%t1"), sync="insert") == []
