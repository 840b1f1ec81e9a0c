"""Control registers, barriers, the `pto.ub.*` instructions, and addresses of views and tiles."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes

STRIDES = "%1, %1, %1, %8, %8"
TILE, VIEW = "!pto.tile_buf<vec, 8x8xf32>", "!pto.tensor_view<8x8xf32>"


@pytest.mark.parametrize(
    "op",
    [
        "%r = pto.get_ctrl : i64",
        "%r = pto.sbitset1 %i64, %48 : * -> i64",
        "pto.set_mov_pad_val %bf16 : *",
        "pto.set_loop_size_outtoub %1, %2 : *",
        "pto.set_atomic_bf16",
        'pto.mem_bar "VST_VLD"',
        'pto.dsb "DDR"',
        'pto.dcci %gm_i8 "ENTIRE_DATA_CACHE", "CACHELINE_OUT" : *',
        f"pto.ub.vadd %ub_f32, %ub_f32, %ub_f32, {STRIDES}, %1, %8 : *",
        f"pto.ub.vdup %ub_f32, %0, {STRIDES} : *",
    ],
)
def test_accepted(op: str) -> None:
    assert_accepted(op)


def test_barrier_kind_is_also_read_as_an_attribute() -> None:
    assert codes("pto.mem_bar #pto.membar<VV_ALL>") == []


@pytest.mark.parametrize(
    ("op", "code"),
    [
        ("pto.set_mov_pad_val %i64 : *", "operand-type"),
        ('pto.dcci %l1_i8 "SINGLE_CACHE_LINE" : *', "memory-space"),
        (f"pto.ub.vexp %ub_f32, %gm_f32, {STRIDES} : *", "memory-space"),
    ],
)
def test_refused(op: str, code: str) -> None:
    assert codes(op) == [code]


@pytest.mark.parametrize(
    ("op", "source", "result", "found"),
    [
        ("tile_buf_addr", TILE, "!pto.ptr<f32, ub>", []),
        ("tile_buf_addr", TILE, "memref<8x8xf32>", []),
        ("tile_buf_addr", TILE, "memref<64xf32>", ["operand-type"]),
        ("tile_buf_addr", TILE, "!pto.ptr<f32, l1>", ["memory-space"]),
        ("tensor_view_addr", VIEW, "!pto.ptr<f32, gm>", []),
        ("tensor_view_addr", VIEW, "!pto.ptr<f16, gm>", ["element-type"]),
        ("tensor_view_addr", VIEW, "!pto.ptr<f32, ub>", ["memory-space"]),
    ],
)
def test_addresses(op: str, source: str, result: str, found: list[str]) -> None:
    text = f"%r = pto.{op} %from : {source} -> {result}"
    assert codes(text, parameter=f"%from: {source}") == found
