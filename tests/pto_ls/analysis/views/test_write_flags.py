import pytest

from compiler.diagnostics import apply_edits
from pto_ls.analysis.views.compiled import compiled_view
from pto_ls.analysis.views.write_flags import flag_edits
from tests.pto_ls.analysis.cursors import reading
from tests.pto_ls.analysis.views.kernels import TILE, absolute
from tests.support import example, kernel


@pytest.mark.parametrize("name", ["add", "matmul", "softmax"])
@pytest.mark.parametrize("sync", ["insert", "barriers"])
def test_written_flags_compile_to_the_same_code(name, sync):
    text = example(name)
    written = apply_edits(text, flag_edits(reading(text, sync=sync)))
    manual = compiled_view(reading(written, sync="manual"), "cpp")
    assert manual.text and manual.text == compiled_view(reading(text, sync=sync), "cpp").text
    assert "pto.barrier" in written


def test_written_flags_stay_on_their_core_in_a_function_for_both():
    matrix, view = "!pto.tile_buf<mat, 16x256xf32>", "!pto.partition_tensor_view<16x256xf32>"
    body = f"%t = pto.alloc_tile : {TILE}\n%m = pto.alloc_tile : {matrix}\n"
    body += absolute("t", "t") * 2 + f"pto.tload ins(%v : {view}) outs(%m : {matrix})"
    text = kernel(body, f"%v: {view}")
    written = apply_edits(text, flag_edits(reading(text)))
    assert "  pto.section.vector {\n    pto.barrier <PIPE_V>\n  }\n" in written


def test_flags_that_differ_between_the_calls_of_a_helper_are_not_written():
    view = "!pto.partition_tensor_view<16x256xf32>"
    body = f"pto.tload ins(%v : {view}) outs(%t : {TILE})\n" + absolute("t", "t")
    helper = kernel(body, f"%v: {view}, %t: {TILE}").replace("@kernel", "private @helper")
    call = f"func.call @helper(%v, %a) : ({view}, {TILE}) -> ()\n"
    text = helper + kernel(f"%a = pto.alloc_tile : {TILE}\n" + call * 2, f"%v: {view}")
    refusal = flag_edits(reading(text, backend="vpto", arch="a5"))
    assert refusal.startswith("some flags have no place")
