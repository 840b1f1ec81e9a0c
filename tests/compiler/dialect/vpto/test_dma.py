"""Copies between global memory, UB and L1."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes

BURSTS = "%32 nburst(%4, %64, %32)"
FOUR = "i64, i64, i64, i64"
LOOP = "loop i64, i64, i64"


def to_fractals(mode: str, columns: int = 16, groups: int = 1, small: str = "%false") -> str:
    return (
        f"pto.mte_gm_l1_frac %gm_f16, %l1_f16, {mode}, shape(%16, %{columns}), "
        f"src_layout(%32, %512), dst_group(%{groups}, %1, %16, %0), ctrl(%0, {small}) : "
        f"!pto.ptr<f16, gm>, !pto.ptr<f16, l1>, {mode}, shape i64, i64, src_layout(i64, i64), "
        f"dst_group {FOUR}, ctrl i64, i1"
    )


@pytest.mark.parametrize(
    "op",
    [
        f"pto.mte_gm_ub %gm_f32, %ub_i32, %0, {BURSTS} : *",
        f"pto.mte_gm_ub %gm_f32, %ub_f32, %0, {BURSTS} loop(%2, %256, %128) loop(%3, %512, %256) "
        f"pad(%f32, %1, %2) : !pto.ptr<f32, gm>, !pto.ptr<f32, ub>, i64, {FOUR}, {LOOP}, {LOOP}, "
        "pad f32, i64, i64",
        f"pto.mte_ub_gm %ub_f32, %gm_f32, {BURSTS} l2_cache_ctl(%15) loop(%2, %128, %256) : "
        f"!pto.ptr<f32, ub>, !pto.ptr<f32, gm>, {FOUR}, i64, {LOOP}",
        f"pto.mte_gm_l1 %gm_f16, %l1_f16, {BURSTS} : *",
        f"pto.mte_l1_ub %l1_f16, %ub_f16, {BURSTS} : *",
        f"pto.mte_ub_l1 %ub_f16, %l1_f16, {BURSTS} : *",
        to_fractals("nd2nz"),
        to_fractals("dn2nz", columns=4, small="%true"),
        "pto.copy_ubuf_to_gm %ub_f32, %gm_f32, %0, %1, %32, %0, %32, %32 : *",
        "pto.copy_ubuf_to_ubuf %ub_f32, %ub_i8, %0, %1, %1, %0, %0 : *",
        "pto.raw_fill_l1 %l1_f16, %64, %i32, %1, %32767, %0 {fill_word_bits = 32 : i64} : *",
        "pto.create_cbuf_matrix %l1_ui16, %i32, %1, %1, %0 {fill_word_bits = 16 : i64} : *",
    ],
)
def test_accepted(op: str) -> None:
    assert_accepted(op)


@pytest.mark.parametrize(
    "op",
    [
        f"pto.mte_gm_l1 %gm_f16 %l1_f16 {BURSTS} : *",
        f"pto.mte_gm_l1 %gm_f16, %l1_f16, {BURSTS} loop1(%2, %256, %128) : "
        f"!pto.ptr<f16, gm>, !pto.ptr<f16, l1>, {FOUR}, loop1 i64, i64, i64",
    ],
)
def test_other_spellings_are_read(op: str) -> None:
    assert codes(op) == []


@pytest.mark.parametrize(
    ("op", "code"),
    [
        (f"pto.mte_gm_ub %ub_f32, %gm_f32, %0, {BURSTS} : *", "memory-space"),
        (f"pto.mte_gm_ub %gm_f32, %ub_f16, %0, {BURSTS} : *", "element-type"),
        (f"pto.mte_gm_ub %gm_i1, %ub_i1, %0, {BURSTS} : *", "element-type"),
        (f"pto.mte_ub_gm %l1_f32, %gm_f32, {BURSTS} : *", "memory-space"),
        (f"pto.mte_ub_gm %ub_f32, %gm_f32, {BURSTS} l2_cache_ctl(%16) : *", "operand-value"),
        (f"pto.mte_l1_ub %gm_f16, %ub_f16, {BURSTS} : *", "memory-space"),
        (f"pto.mte_ub_ub %ub_f16, %l1_f16, {BURSTS} : *", "memory-space"),
        (
            f"pto.mte_gm_l1 %gm_i8, %l1_i8, {BURSTS} loop(%2, %256, %128) : "
            f"!pto.ptr<i8, gm>, !pto.ptr<i8, l1>, {FOUR}",
            "operand-count",
        ),
        (to_fractals("nd2nz", groups=0), "operand-value"),
        (to_fractals("nd2nz", columns=5, small="%true"), "operand-value"),
        ("pto.copy_ubuf_to_gm %gm_f32, %ub_f32, %0, %1, %32, %0, %32, %32 : *", "memory-space"),
        (
            "pto.raw_fill_l1 %l1_f16, %8, %i32, %1, %1, %0 {fill_word_bits = 32} : *",
            "operand-value",
        ),
        (
            "pto.raw_fill_l1 %l1_i8, %0, %i32, %1, %1, %0 {fill_word_bits = 8} : *",
            "attribute-value",
        ),
        (
            "pto.create_cbuf_matrix %l1_ui16, %i32, %1, %1, %0 {fill_word_bits = 32} : *",
            "attribute-value",
        ),
        (
            '"pto.mte_gm_l1"(%gm_i8, %l1_i8, %1, %1, %1, %1, %2) '
            "<{operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1, 0, 0>}> : (*) -> ()",
            "operand-count",
        ),
    ],
)
def test_refused(op: str, code: str) -> None:
    assert codes(op) == [code]
