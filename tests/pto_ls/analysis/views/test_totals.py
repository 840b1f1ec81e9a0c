from pto_ls.analysis.views.insights import Totals, of_kind
from tests.pto_ls.analysis.cursors import insights
from tests.pto_ls.analysis.views.kernels import absolute, tiles_at
from tests.support import example, kernel


def test_totals_count_shared_bytes_once_and_own_flags_too():
    body = tiles_at(a=0, b=8192) + absolute("a", "b")
    body += "pto.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]\n"
    body += "pto.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]"
    (totals,) = of_kind(insights(kernel(body)), Totals)
    assert totals.fact.summary == "UB 24 of 192 KiB, 1 flag; proved free of races and deadlocks"


def test_totals_count_the_buffer_of_a_queue():
    _, vector = of_kind(insights(example("matmul_relu")), Totals)
    assert vector.fact.summary.startswith("UB 40 of ")  # 32 KiB of slots, and a tile of 8
