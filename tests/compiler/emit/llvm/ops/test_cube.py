import pytest

from tests.compiler.emit.llvm.harness import assert_assembles, calls, instructions


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        (
            "pto.mad_raw @l0a<bf16>:0, @l0b<bf16>:0, @l0c<f32>:0, #9:i64"
            " : l0a<bf16>, l0b<bf16>, l0c<f32>, i64",
            "MAD.bf162f32.c310(_, _, _, 9)",
        ),
        (
            "pto.mad_mx_raw @l0a<f8E5M2>:0, @l0b<f8E4M3FN>:0, @l0c<f32>:0, #9:i64"
            " : l0a<f8E5M2>, l0b<f8E4M3FN>, l0c<f32>, i64",
            "MMAD.MX.e5m2e4m3(_, _, _, 9)",
        ),
        (
            "pto.copy_matrix_cc_to_ub @l0c<f32>:0, @ub<f16>:0, #1:i64, #2:i64"
            " : l0c<f32>, ub<f16>, i64, i64",
            "FIX.L0C.TO.UB.f322f16.EXT(_, _, 1, 2)",
        ),
    ],
)
def test_fields_and_names(statement, wanted):
    ir = instructions(statement)
    assert calls(ir) == [wanted]
    assert_assembles(ir)


def test_the_address_of_the_bias_travels_with_that_of_the_result():
    statement = (
        "pto.mad_bias_raw @l0a<f16>:0, @l0b<f16>:0, @l0c<f32>:1024, @bt<f32>:64, #9:i64"
        " : l0a<f16>, l0b<f16>, l0c<f32>, bt<f32>, i64"
    )
    assert f"inttoptr (i64 {64 << 32 | 1024} to ptr addrspace(5))" in instructions(statement)
