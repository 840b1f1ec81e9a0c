import pytest

from compiler.diagnostics import CompileError
from tests.compiler.pipeline.vpto.lowering import ALL, LOAD, STORE, VPTO, source
from tests.support import codes, compiled


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (f"{ALL}\n{LOAD}\n{STORE}".replace("b32", "b16"), "mask-granularity"),
        (f"pto.vecscope {{ pto.vecscope {{ {ALL}\n{LOAD}\n{STORE} }} }}", "vector-scope"),
    ],
)
def test_what_the_vector_unit_cannot_run_is_refused(body, code):
    assert codes(source(body), **VPTO) == [code]


@pytest.mark.parametrize("limit", ["0 : i32", "4096 : i32", "32 : i64"])
def test_thread_limits_are_checked(limit):
    text = source("").replace("pto.kernel,", f"pto.simt_entry, pto.simt_max_threads = {limit},")
    assert codes(text, "a5", "pipeline", backend="vpto") == ["attribute-value"]


@pytest.mark.parametrize(
    "body",
    [
        "%t = pto.alloc_tile : !pto.tile_buf<vec, 1x8xf32>\n"
        "pto.tneg ins(%t : !pto.tile_buf<vec, 1x8xf32>) outs(%t : !pto.tile_buf<vec, 1x8xf32>)",
        "%x = pto.vmi.vload @ub<f32>:0[#0:index] : ub<f32> -> vmi.vreg<64xf32>\n"
        "pto.vmi.vstore %x, @ub<f32>:256[#0:index] : vmi.vreg<64xf32>, ub<f32>",
    ],
)
def test_a3_gets_no_register_instructions(body):
    with pytest.raises(CompileError) as caught:
        compiled(source(body), "a3", backend="vpto", output="vpto")
    (found,) = caught.value.diagnostics
    assert found.code == "unsupported"
    assert "no vector registers" in found.message
