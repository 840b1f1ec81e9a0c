import pytest

from tests.compiler.emit.cpp.harness import statements

SIGNAL = "__builtin_cce_ffts_cross_core_sync"


@pytest.mark.parametrize(
    ("op", "call"),
    [
        ("set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID2>]", "set_flag(PIPE_V, PIPE_MTE3, EVENT_ID2);"),
        ("wait_flag_dyn[<PIPE_V>, <PIPE_MTE3>, %i]", "wait_flag(PIPE_V, PIPE_MTE3, (event_t)i);"),
        ('get_buf "TLOAD", 3, 0', "get_buf(PIPE_MTE2, 3, 0);"),
        ("sync.set <PIPE_MTE3>, %i", f"{SIGNAL}(PIPE_MTE3, getFFTSMsg(2, (int32_t)i));"),
        ("set_cross_block <PIPE_MTE3>, 7", f"{SIGNAL}(PIPE_MTE3, getFFTSMsg(0, 7));"),
        ("wait_intra_block <PIPE_V>, 7", "__builtin_cce_wait_intra_block(PIPE_V, 7);"),
        (
            "syncall() mode = #pto.sync_all_mode<hard>, core_type = #pto.sync_core_type<mix>",
            "SYNCALL<SyncCoreType::Mix>();",
        ),
        (
            "syncall(%p : {p}) mode = #pto.sync_all_mode<soft>, core_type = #pto.sync_core_type<mix>",
            "SYNCALL<SyncAllMode::Soft, SyncCoreType::Mix>(counters, (int32_t)0);",
        ),
        (
            "cmo.cacheinvalid %p single_cache_line : {p}",
            "dcci((__gm__ void*)p, cache_line_t::SINGLE_CACHE_LINE);",
        ),
    ],
)
def test_call(op, call):
    assert statements(f"pto.{op}", i="index", p="!pto.ptr<i32>")[-1] == call


def test_on_a3_all_signals_go_through_the_base_address():
    source = "pto.set_ffts %p : !pto.ptr<i64>\npto.wait_intra_block <PIPE_V>, 7"
    assert statements(source, "a3", p="!pto.ptr<i64>") == [
        "set_ffts_base_addr((uint64_t)p);",
        "__builtin_cce_wait_flag_dev(7);",
    ]


def test_a_fence_drains_the_pipes_that_write_global_memory():
    assert statements("pto.fence.barrier_all <gm>") == [
        "pipe_barrier(PIPE_MTE2);",
        "pipe_barrier(PIPE_MTE3);",
        "pipe_barrier(PIPE_FIX);",
        "dsb(DSB_DDR);",
    ]


def test_the_last_barrier_can_be_a_flag():
    barrier = "pto.barrier <PIPE_ALL> {pto.auto_sync_tail_barrier%s}"
    hint = ', pto.auto_sync_tail_hint = "setwait_mte3_to_s_event0"'
    assert statements(barrier % "") == ["pipe_barrier(PIPE_ALL);"]
    assert statements(barrier % hint)[1] == "wait_flag(PIPE_MTE3, PIPE_S, EVENT_ID0);"
