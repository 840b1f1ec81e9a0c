import pytest

from tests.support import codes, kernel, round_trip

ARGUMENTS = (
    "%arg0: index, %arg1: !pto.ptr<i32>, %arg2: i32, %ub: !pto.ptr<i32, ub>, "
    "%few: !pto.tensor_view<2x4xi32>"
)


def syncall(operands, mode):
    cores = "core_type = #pto.sync_core_type<mix>"
    return f"pto.syncall({operands}) mode = #pto.sync_all_mode<{mode}>, {cores}"


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        (
            'pto.set_flag["PIPE_V", #pto.pipe<PIPE_MTE3>, "EVENT_ID2"]',
            "pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID2>]",
        ),
        ("pto.wait_flag_dyn[<PIPE_V>, <PIPE_M>, %arg0]", None),
        ("pto.barrier #pto.pipe<PIPE_ALL>", "pto.barrier <PIPE_ALL>"),
        ("pto.barrier_sync[<TMATMUL>]", None),
        ("pto.wait_event[#pto.sync_op_type<TLOAD>, #pto.pipe_event_type<TVEC>, <EVENT_ID1>]", None),
        ('pto.get_buf "PIPE_V", 3', 'pto.get_buf "PIPE_V", 3, 0'),
        ('pto.rls_buf "TLOAD", 3, 1', "pto.rls_buf[#pto.pipe_event_type<TLOAD>, 3, 1]"),
        ("pto.get_buf_dyn[#pto.sync_op_type<TVEC>, %arg0, 0]", None),
        ("pto.sync.set <PIPE_FIX>, %arg0 {ffts_mode = 1 : i32}", None),
        ("pto.wait_intra_block <PIPE_V>, 7", None),
        ("pto.cmo.cacheinvalid all #pto.address_space<gm>", None),
        ("pto.cmo.cacheinvalid %arg1 single_cache_line : !pto.ptr<i32, gm>", None),
        (syncall("", "hard"), None),
        (syncall("%arg1, %arg2 : !pto.ptr<i32, gm>, i32", "soft"), None),
    ],
)
def test_printing(written, printed):
    assert f" {printed or written}\n" in round_trip(kernel(written, ARGUMENTS))


@pytest.mark.parametrize(
    ("op", "on_a3", "on_a5"),
    [
        ('pto.get_buf "PIPE_ALL", 0', "attribute-value", "attribute-value"),
        ('pto.get_buf "PIPE_V", 32', "attribute-value", "attribute-value"),
        ("pto.sync.set <PIPE_S>, 0", "", "attribute-value"),
        ("pto.sync.wait <PIPE_V>, 16", "", "attribute-value"),
        ("pto.sync.set <PIPE_V>, %arg0 {event_id = 1 : i32}", "operand-count", "operand-count"),
        ("pto.set_intra_block <PIPE_V>, 16", "attribute-value", ""),
        ("pto.set_cross_block <PIPE_V>, 16", "attribute-value", "attribute-value"),
        ("pto.set_ffts %arg1 : !pto.ptr<i32>", "element-type", "element-type"),
        ("pto.cmo.cacheinvalid all #pto.address_space<vec>", "attribute-value", "attribute-value"),
    ],
)
def test_rules(op, on_a3, on_a5):
    text = kernel(op, ARGUMENTS)
    assert (codes(text, "a3"), codes(text, "a5")) == (on_a3.split(), on_a5.split())


@pytest.mark.parametrize(
    ("operands", "mode", "expected"),
    [
        ("", "soft", "operand-count"),
        ("%arg1 : !pto.ptr<i32>", "hard", "operand-count"),
        ("%ub : !pto.ptr<i32, ub>", "soft", "memory-space"),
        ("%few : !pto.tensor_view<2x4xi32>", "soft", "view-shape"),
    ],
)
def test_syncall(operands, mode, expected):
    assert codes(kernel(syncall(operands, mode), ARGUMENTS)) == [expected]
