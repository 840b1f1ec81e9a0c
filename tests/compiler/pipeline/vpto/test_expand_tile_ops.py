import pytest

from tests.compiler.templates.lowering import VPTO, around, on_vector_core
from tests.support import codes

TILE = "!pto.tile_buf<vec, 1x8xf32>"
MERGE = """%counts = arith.constant dense<0> : vector<4xi16>
    pto.tmrgsort ins(a, a, tmp {exhausted = true}) outs (%dst, %counts : {dst}, vector<4xi16>)
    %taken = llvm.extractelement %counts[#0:i32 : i32] : vector<4xi16>
    %number = arith.sitofp %taken : i16 to f32
    pto.store_scalar %number, %a_gm[#0] : !pto.ptr<f32>, f32"""


def test_a_result_that_is_used_is_refused():
    text = f"""func.func @copy(%a: {TILE}, %b: {TILE}) -> tensor<1x8xf32> {{
      %copy = pto.tmov ins(%a : {TILE}) outs(%b : {TILE}) -> tensor<1x8xf32>
      return %copy : tensor<1x8xf32>
    }}"""
    assert "unsupported" in codes(on_vector_core(text), "a5", "pipeline", **VPTO)


@pytest.mark.parametrize(
    ("op", "code"),
    [
        (MERGE, "unsupported"),
        ("pto.tprint ins(a)", "unsupported"),
        (
            "pto.tload ins (%a_part : !pto.partition_tensor_view<1x64xf32>) outs(a)"
            " init_out_buffer = true",
            "no-template",
        ),
    ],
    ids=["counts of a merge", "no template at all", "a load that clears"],
)
def test_what_no_template_does_is_not_ignored(op, code):
    text = around(op, a="1x64xf32", tmp="1x128xf32", dst="1x128xf32")
    assert code in codes(text, "a5", "pipeline", **VPTO)
