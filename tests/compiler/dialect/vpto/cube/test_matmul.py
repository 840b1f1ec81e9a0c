"""Matrix multiplies."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes

SIZES = "%16, %16, %16"
HALVES, FLOATS = "%l0a_f16, %l0b_f16, %l0c_f32", "%l0a_f32, %l0b_f32, %l0c_f32"


@pytest.mark.parametrize(
    "op",
    [
        f"pto.mad {HALVES}, {SIZES} : *",
        f"pto.mad_acc {FLOATS}, {SIZES} unit_flag(check_and_set) disable_gemv nosat "
        "tf32_mode(round_away) n_dir : *",
        f"pto.mad_mx_bias %l0a_f8E5M2, %l0b_f4E2M1x2, %l0c_f32, %bt_f32, {SIZES} sat : *",
        f"pto.mad_bias_raw {HALVES}, %bt_f32, %i64 : *",
    ],
)
def test_accepted(op: str) -> None:
    assert_accepted(op)


@pytest.mark.parametrize(
    ("op", "code"),
    [
        (f"pto.mad %l0b_f16, %l0a_f16, %l0c_f32, {SIZES} : *", "memory-space"),
        (f"pto.mad {HALVES}, {SIZES} tf32_mode(round_even) : *", "element-type"),
        (f"pto.mad %l0a_i8, %l0b_i8, %l0c_i32, {SIZES} sat : *", "element-type"),
        (f"pto.mad %l0a_hif8, %l0b_f8E5M2, %l0c_f32, {SIZES} : *", "element-type"),
        (f"pto.mad_bias {HALVES}, %bt_f16, {SIZES} : *", "element-type"),
        (f"pto.mad_mx_raw {HALVES}, %i64 : *", "element-type"),
    ],
)
def test_refused(op: str, code: str) -> None:
    assert codes(op) == [code]
