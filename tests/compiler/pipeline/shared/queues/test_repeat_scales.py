from tests.compiler.pipeline.shared.sketches import ops

ACC = "!pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>"
SETTINGS = (
    "dir_mask = 1, slot_size = 512, nosplit = true, acc_push_epilogue ="
    " #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_scalar, relu = no_relu>"
)


def for_both_queues(lines):
    return "\n".join(lines.replace("ID", id) for id in "01")


def test_each_push_follows_the_scale_of_its_own_queue():
    setup = f"initialize_pipe {{id = ID, {SETTINGS}}} (c2v_consumer_buf = %atID : i32)"
    imported = '%atID = pto.import_reserved_buffer {name = "qID", peer_func = @vector} -> i32'
    reserved = '%atID = pto.reserve_buffer {name = "qID", size = 4096, location = <vec>, auto = true} -> i32'
    text = f"""
    func.func @cube(%sum: {ACC}, %s0: f32, %s1: f32) attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
      {for_both_queues(f"{imported} pto.aic_{setup}")}
      {for_both_queues("pto.set_quant_scalar(%sID : f32) {id = ID}")}
      {for_both_queues(f"pto.tpush_to_aiv(%sum : {ACC}) {{id = ID, split = 0}}")}
      return
    }}
    func.func @vector() attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
      {for_both_queues(f"{reserved} pto.aiv_{setup}")}
      {for_both_queues("%eID = pto.tpop_from_aic {id = ID, split = 0} -> !pto.tile_buf<vec, 16x16xf16>")}
      return
    }}"""
    found = ops(text, "pto.set_quant_scalar", "pto.tpush", arch="a5")
    assert [op.attr("id") for op in found] == [0, None, 1, None]
