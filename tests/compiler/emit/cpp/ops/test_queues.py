from tests.compiler.emit.cpp.harness import CPP_TILE, TILE, lines, statements
from tests.support import kernel


def test_a_queue_of_tiles():
    source = kernel(
        f"""
        %q = pto.initialize_l2l_pipe {{dir_mask = 1, slot_size = 2048, slot_num = 4, flag_base = 2}}
          (%at : i32) -> !pto.pipe
        %t = pto.declare_tile -> {TILE}
        pto.tpop(%t, %q : {TILE}, !pto.pipe) {{split = 0}}
        pto.tfree(%t, %q : {TILE}, !pto.pipe) {{split = 0}}
        """,
        "%at: i32",
        "pto.kernel_kind = #pto.kernel_kind<vector>",
    )
    queue, split = "TPipe<2, Direction::DIR_C2V, 2048, 4, 2, true>", "TileSplitAxis::TILE_NO_SPLIT"
    assert lines(source)[7:12] == [
        "if (get_subblockid() == 0) {",
        f"auto q = {queue}((__gm__ void*)nullptr, at, 0);",
        f"{CPP_TILE} t;",
        f"TPOP<{queue}, {CPP_TILE}, {split}>(q, t);",
        f"TFREE<{queue}, {split}>(q);",
    ]


def test_a_queue_of_views_through_global_memory():
    view = "!pto.tensor_view<8x64xf32>"
    source = f"""
        pto.section.cube {{
          %q = pto.initialize_l2g2l_pipe {{dir_mask = 1, slot_size = 2048, slot_num = 4, flag_base = 0}}
            (%slots : {view}) -> !pto.pipe
          %e = pto.declare_global -> {view}
          pto.talloc(%e, %q : {view}, !pto.pipe) {{split = 1}}
        }}
    """
    _, queue, entry, allocation, _ = statements(source, slots=view)
    assert (
        queue == "auto q = TPipe<0, Direction::DIR_C2V_GM, 2048, 4, 4, false>(slots.data(), 0, 0);"
    )
    assert entry.endswith("pto::Stride<512, 512, 512, 64, 1>, pto::Layout::ND>(nullptr);")
    assert allocation.endswith("TileSplitAxis::TILE_UP_DOWN>(q, e);")
