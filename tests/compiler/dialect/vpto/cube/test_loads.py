"""The loads that feed the cube unit."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes

FIELDS = "%0, %0, %1, %255, %1, %65535"


@pytest.mark.parametrize(
    "op",
    [
        "pto.mte_l1_l0a %l1_f16, %l0a_f16, %16, %32, %0, %0 : *",
        f"pto.mte_l1_l0b %l1_f16, %l0b_f16, {FIELDS} {{transpose = true}} : *",
        f"pto.mte_l1_l0a_mx %l1_i8, %l0a_i8, {FIELDS} : *",
        f"pto.load_cbuf_to_ca %l1_f16, %l0a_f16, {FIELDS} : *",
        f"pto.load_cbuf_to_cb_s4 %l1_f4E2M1x2, %l0b_f4E2M1x2, {FIELDS}, %1 : *",
        "pto.mte_l1_bt %l1_bf16, %bt_f32, %1 nburst(%1, %0, %0) : *",
        "pto.mte_l1_fb %l1_f16, %fb_f16, %1 nburst(%1, %0, %0) : *",
    ],
)
def test_accepted(op: str) -> None:
    assert_accepted(op)


def test_named_operands_come_in_any_order() -> None:
    op = "pto.mte_l1_l0b %l1_f16, %l0b_f16, start_col(%0), n(%16), k(%32), start_row(%0) : *"
    assert codes(op) == []


@pytest.mark.parametrize(("address", "found"), [(64, []), (48, ["alignment"])])
def test_scales_are_aligned(address: int, found: list[str]) -> None:
    ops = f"""%from = pto.castptr %{address} : i64 -> !pto.ptr<i8, l1>
        pto.mte_l1_l0a_mx %from, %l0a_i8, %16, %64, %0, %0 : !pto.ptr<i8, l1>, *"""
    assert codes(ops) == found


@pytest.mark.parametrize(
    ("op", "code"),
    [
        ("pto.mte_l1_l0a %l1_f16, %l0b_f16, %16, %32, %0, %0 : *", "memory-space"),
        ("pto.mte_l1_l0a %l1_f16, %l0a_f16, %16, %32, %-1, %0 : *", "operand-value"),
        ("pto.mte_l1_l0a %l1_f16, %l0a_f16, %0, %0, %0, %1, %1, %1 : *", "operand-value"),
        ("pto.mte_l1_l0a %l1_f16, %l0a_f16, %16, %32 : *", "operand-count"),
        ("pto.mte_l1_l0a %l1_f16, %l0a_f16, m(%16), k(%16) : *", "operand-count"),
        ("pto.mte_l1_l0a %l1_f16, %l0a_f16, m(%16), k_step(%1) : *", "operand-count"),
        (f"pto.load_cbuf_to_ca %l1_f4E2M1x2, %l0a_f4E2M1x2, {FIELDS} : *", "element-type"),
        (f"pto.load_cbuf_to_ca_s4 %l1_f4E2M1x2, %l0a_f4E1M2x2, {FIELDS}, %0 : *", "element-type"),
        ("pto.load_cbuf_to_cb_mx %l1_i8, %l0b_i8, %-1, %0, %1, %1, %1, %1 : *", "operand-value"),
        ("pto.mte_l1_bt %l1_i32, %bt_f32, %1 nburst(%1, %0, %0) : *", "element-type"),
        ("pto.mte_l1_fb %l1_f16, %bt_f16, %1 nburst(%1, %0, %0) : *", "memory-space"),
    ],
)
def test_refused(op: str, code: str) -> None:
    assert codes(op) == [code]
