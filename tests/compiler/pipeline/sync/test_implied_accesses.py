"""Memory that an op touches although none of its operands names it."""

import pytest

from compiler.chip import LIBRARY_SCRATCH
from tests.compiler.pipeline.sync.kernels import TILE, TILE_BYTES, load, program, store
from tests.compiler.pipeline.sync.runs import synchronised, waits
from tests.support import codes, compiled, kernel, module_of

COLUMN = "!pto.tile_buf<vec, 8x1xf32, blayout=col_major>"
SPREAD = f"pto.trowexpandmul ins(%t0, %column : {TILE}, {COLUMN}) outs(%t0 : {TILE})"


def spreading(address, *lines):
    """`%t1` lies at the address."""
    column = f"%column = pto.alloc_tile addr = %a2 : {COLUMN}"
    return program(column, *lines, tiles=[0, address, TILE_BYTES])


@pytest.mark.parametrize(
    ("arch", "address", "expected"),
    [
        ("a3", LIBRARY_SCRATCH.start, ["MTE3>V", "ALL"]),
        ("a3", 2 * TILE_BYTES, ["ALL"]),
        ("a5", LIBRARY_SCRATCH.start, ["ALL"]),
    ],
)
def test_hidden_scratch_waits_for_a_tile_in_its_place(arch, address, expected):
    module, _ = synchronised(spreading(address, store("%t1"), SPREAD), arch)
    assert waits(module) == expected


@pytest.mark.parametrize(("address", "is_lost"), [(LIBRARY_SCRATCH.start, True), (8192, False)])
def test_a_live_tile_under_hidden_scratch_is_reported(address, is_lost):
    text = spreading(address, load("%t1"), SPREAD, store("%t1"))
    found = codes(text, "a3", "pipeline", level="level3", sync="insert")
    assert ("scratch-operand" in found) == is_lost, found


def test_data_under_hidden_scratch_may_be_read_under_another_name():
    alias = f"%alias = pto.alloc_tile addr = %a1 : {TILE}"
    text = spreading(LIBRARY_SCRATCH.start, load("%t1"), SPREAD, alias, store("%alias"))
    assert "scratch-operand" in codes(text, "a3", "pipeline", level="level3", sync="insert")


def test_a_planned_kernel_gives_the_routine_scratch_of_its_own():
    lines = [f"%t0 = pto.alloc_tile : {TILE}", f"%column = pto.alloc_tile : {COLUMN}", SPREAD]
    planned = module_of(compiled(kernel("\n".join(lines)), "a3", output="pto-ir"), "a3")
    (spread,) = planned.nested("pto.trowexpandmul")
    assert spread.has("tmp")


def test_a_signal_to_another_device_waits_for_earlier_stores():
    word = "!pto.partition_tensor_view<1xi32>"
    notify = f"pto.comm.tnotify(%word, %value : {word}, i32) {{notifyOp = #pto<notify_op set>}}"
    text = program(store("%t0"), notify).replace(
        "@kernel(", f"@kernel(%word: {word}, %value: i32, "
    )
    module, _ = synchronised(text)
    (signal,) = module.nested("pto.comm.tnotify")
    assert signal.prev_op.name == "pto.wait_flag"
    assert waits(module)[0] == "MTE3>S"


SCALES = "!pto.tile_buf<scaling, 1x64xf16>"
SCALES_IN_L1 = "!pto.tile_buf<mat, 1x64xf16>"
ACCUMULATOR = "!pto.tile_buf<acc, 16x16xi32, blayout=col_major, slayout=row_major, fractal=1024>"
QUANTISED_PUSH = f"""
func.func @cube(%l1: {SCALES_IN_L1}, %sums: {ACCUMULATOR})
    attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
  %none = arith.constant 0 : i32
  %slots = pto.import_reserved_buffer {{name = "slots", peer_func = @vector}} -> i32
  pto.aic_initialize_pipe {{id = 0, dir_mask = 1, slot_size = 512, nosplit = true, EPILOGUE}}
    (c2v_consumer_buf = %slots : i32, v2c_consumer_buf = %none : i32)
  %scales = pto.alloc_tile : {SCALES}
  pto.tmov ins(%l1 : {SCALES_IN_L1}) outs(%scales : {SCALES})
  pto.set_quant_vector(%scales : {SCALES}) {{id = 0}}
  pto.tpush_to_aiv(%sums : {ACCUMULATOR}) {{id = 0, split = 0}}
  pto.tmov ins(%l1 : {SCALES_IN_L1}) outs(%scales : {SCALES})
  return
}}
func.func @vector() attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
  %none = arith.constant 0 : i32
  %slots = pto.reserve_buffer {{name = "slots", size = 4096, location = #pto.address_space<vec>,
    auto = true}} -> i32
  pto.aiv_initialize_pipe {{id = 0, dir_mask = 1, slot_size = 512, nosplit = true, EPILOGUE}}
    (c2v_consumer_buf = %slots : i32, v2c_consumer_buf = %none : i32)
  %halves = pto.tpop_from_aic {{id = 0, split = 0}} -> !pto.tile_buf<vec, 16x16xf16>
  pto.tfree_from_aic {{id = 0, split = 0}}
  return
}}
""".replace(
    "EPILOGUE",
    "acc_push_epilogue = #pto.acc_push_epilogue<layout = nz2nd, quant = deqf16_vec, relu = no_relu>",
)


def test_a_push_reads_the_vector_of_scales_that_was_set_for_it():
    module = module_of(compiled(QUANTISED_PUSH, "a5", sync="insert", output="pto-ir"), "a5")
    steps = module.nested("pto.tmov", "pto.tpush", "pto.barrier")
    assert [op.attr("pipe") or op.name for op in steps][:5] == [
        "pto.tmov",
        "PIPE_FIX",
        "pto.tpush",
        "PIPE_FIX",
        "pto.tmov",
    ]
