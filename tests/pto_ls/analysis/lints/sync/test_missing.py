from tests.compiler.pipeline.sync.kernels import (
    load,
    negate,
    store,
)
from tests.pto_ls.analysis.lints.sync.cases import codes


def test_a_function_without_flags_gets_one_warning():
    lines = load("%t0"), negate("%t0", "%t1"), store("%t1"), load("%t1")
    assert codes(*lines) == ["sync-missing"]
    assert codes(*lines, sync="insert") == codes(*lines, sync="barriers") == []
