from tests.compiler.emit.cpp.harness import CPP_TILE, TILE, lines, statements, tile
from tests.support import compiled, kernel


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


def test_a_push_converts_as_its_queue_says():
    acc = tile("16x16xi32, blayout=col_major, slayout=row_major, fractal=1024", "acc")
    settings = (
        "id = 0, dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue ="
        " #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = normal_relu>"
    )
    source = f"""
    func.func @producer(%sum: {acc}, %scale: f32)
        attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
      %at = pto.import_reserved_buffer{{name = "slots", peer_func = @consumer}} -> i32
      pto.aic_initialize_pipe {{{settings}}} (c2v_consumer_buf = %at : i32)
      pto.set_quant_scalar(%scale : f32) {{id = 0}}
      pto.tpush_to_aiv(%sum : {acc}) {{id = 0, split = 0}}
      return
    }}
    func.func @consumer() attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
      %at = pto.reserve_buffer{{name = "slots", size = 4096, location = <vec>, auto = true}} -> i32
      pto.aiv_initialize_pipe {{{settings}}} (c2v_consumer_buf = %at : i32)
      %t = pto.tpop_from_aic {{id = 0, split = 0}} -> {tile("16x16xf16")}
      pto.tfree_from_aic {{id = 0, split = 0}}
      return
    }}
    """
    cpp = compiled(source, "a5")
    assert "SET_QUANT_SCALAR<half>(scale);" in cpp
    assert "FixpipeParams<LayoutMode_t::NZ2ND, QuantMode_t::DEQF16, ReluPreMode::NormalRelu>" in cpp
