"""Stores of the accumulator."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes


def to_gm(clauses: str, source: str = "f32", destination: str = "f16") -> str:
    pointers = f"%l0c_{source}, %gm_{destination}"
    return f"pto.mte_l0c_gm {pointers}, %16, %32, %16, %32, %0, %0, {clauses} : *"


def to_ub(mode: str, clauses: str = "nz2nd", shape: str = "%16, %32") -> str:
    return f"pto.mte_l0c_ub %l0c_f32, %ub_f32, {shape}, %16, %32, dst_mode({mode}), {clauses} : *"


@pytest.mark.parametrize(
    "op",
    [
        to_gm(
            "unit_flag(check_and_clear), pre_quant(%fb_f32, mode = qf322f16_pre_vec), "
            "pre_relu(%f32, mode = scalar_relu, clip = %f16), nz2dn(%1), loop3(%2, %16, %512), "
            "sat(preserve_nan), atomic(type = f16, op = max)"
        ),
        to_gm("pre_quant(%f32, mode = req8_scalar), nz2nd, nosat", "i32", "ui8"),
        to_gm("pre_quant(%i64, mode = no_convert), pre_relu(mode = normal_relu), sat"),
        to_gm("nz2nz(%1)", destination="f32"),
        to_ub("%1", "pre_relu(%fb_f16, mode = vector_relu), nz2nd"),
        to_ub("split_m"),
        to_ub("split_n"),
        "pto.mte_l0c_l1 %l0c_f32, %l1_f32, %16, %16, %16, %16 : *",
        "pto.copy_matrix_cc_to_ub %l0c_f32, %ub_f32, %i64, %i64 : *",
    ],
)
def test_accepted(op: str) -> None:
    assert_accepted(op)


@pytest.mark.parametrize(
    ("op", "code"),
    [
        ("pto.mte_l0c_l1 %l0c_f32, %ub_f32, %16, %16, %16, %16 : *", "memory-space"),
        (to_gm("pre_quant(%f32, mode = qf322f16_pre_vec)"), "operand-type"),
        (to_gm("pre_quant(%fb_f32, mode = f32_f16)"), "operand-type"),
        (to_gm("pre_quant(%f32, mode = deqf16_scalar)"), "element-type"),
        (to_gm("pre_quant(%f32, mode = f32_bf16)"), "element-type"),
        (to_gm("pre_quant(%f32, mode = req4_scalar)", "i32", "i4"), "attribute-value"),
        (to_gm("pre_relu(mode = pwl)"), "attribute-value"),
        (to_gm("pre_relu(mode = scalar_relu)"), "operand-count"),
        (to_gm("pre_relu(%f32, mode = normal_relu)"), "operand-count"),
        (to_gm("pre_relu(%f32, mode = vector_relu)"), "operand-type"),
        (to_gm("pre_relu(mode = no_relu, clip = %f32)"), "operand-type"),
        (to_gm("pre_relu(mode = no_relu, clip = %f32)", destination="f32"), "element-type"),
        (to_gm("nz2dn"), "operand-count"),
        (to_gm("unit_flag(check_only), nz2dn(%2)"), "operand-value"),
        (to_gm("nz2nz"), "element-type"),
        (to_gm("loop3(%2, %16, %512)"), "operand-count"),
        (to_ub("%2"), "operand-value"),
        (to_ub("split_m", shape="%15, %32"), "operand-value"),
        (to_ub("split_n", shape="%16, %48"), "operand-value"),
        (to_ub("split_m", "nz2nz"), "attribute-value"),
        (to_ub("split_m", "pre_relu(mode = normal_relu)"), "attribute-value"),
    ],
)
def test_refused(op: str, code: str) -> None:
    assert codes(op) == [code]
