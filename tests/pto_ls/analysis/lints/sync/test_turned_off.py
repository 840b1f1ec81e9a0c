from tests.compiler.pipeline.sync.kernels import (
    load,
    negate,
    store,
)
from tests.pto_ls.analysis.lints.sync.cases import SET, WAIT, codes


def test_a_manual_flag_is_blamed_only_if_races_remain():
    lines = load("%t0"), SET, WAIT, negate("%t0", "%t1")
    assert codes(*lines, sync="insert") == []
    assert codes(*lines, store("%t1"), sync="insert") == ["sync-race", "sync-turned-off"]
