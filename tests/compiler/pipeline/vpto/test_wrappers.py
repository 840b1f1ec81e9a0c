import re

import numpy as np
import pytest

from tests.compiler.pipeline.vpto.lowering import instructions, lowered, names
from tests.support import run_instructions


def test_loops_beyond_the_hardwares_two_copy_the_same_bytes():
    levels = [(2, 64, 32), (2, 128, 256), (2, 256, 64), (2, 512, 512)]
    loops = " ".join(f"loop(#{n}:i64, #{a}:i64, #{b}:i64)" for n, a, b in levels)
    body = f"""
        pto.mte_gm_ub %0, @ub<ui8>:0, #0:i64, #32:i64 nburst(#2:i64, #32:i64, #128:i64) {loops}
          : gm<ui8>, ub<ui8>, i64, i64, i64, i64, i64{", loop i64, i64, i64" * len(levels)}
        pto.mte_ub_gm @ub<ui8>:0, %1, #1024:i64 nburst(#1:i64, #0:i64, #0:i64)
          : ub<ui8>, gm<ui8>, i64, i64, i64, i64
    """
    data = np.random.default_rng(0).integers(1, 256, 1024, np.uint8)
    before, after = np.zeros((2, 1024), np.uint8)
    run_instructions(body, data, before)
    run_instructions(body, data, after, lowered=True)
    assert before.all()
    assert np.array_equal(before, after)


def test_loop_registers_of_l1_are_packed_and_then_reset():
    text = lowered(
        "pto.mte_gm_l1 %p, @l1<f16>:0, #64:i64 nburst(#2:i64, #128:i64, #64:i64)"
        " loop(#3:i64, #512:i64, #256:i64) : gm<f16>, l1<f16>, i64, i64, i64, i64, loop i64, i64, i64",
        "%p: gm<f16>",
        "cube",
    )
    assert instructions(text) == [
        ("set_loop1_stride_outtol1", 256 << 40 | 512),
        ("set_loop_size_outtol1", 1 << 21 | 3),
        ("copy_gm_to_cbuf", 2, 64, 128, 64),
        ("set_loop_size_outtol1", 1 << 21 | 1),
    ]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("mte_l1_l0a {} : l1<f16>, l0a<f16>", ("load_cbuf_to_ca", 3, 5, 2, 3, 2, 2)),
        ("mte_l1_l0b {} : l1<f16>, l0b<f16>", ("load_cbuf_to_cb", 3, 5, 3, 2, 3, 3)),
        (
            "mte_l1_l0a {} {{transpose = true}} : l1<i8>, l0a<i8>",
            ("load_cbuf_to_ca", 3, 5, 4, 1, 4, 2),
        ),
    ],
)
def test_the_short_form_of_a_load_passes_its_start_unscaled(written, expected):
    ends = ", ".join(f"@{type}:0" for type in written.partition(" : ")[2].split(", "))
    load = written.format(f"{ends}, #20:i64, #40:i64, #3:i64, #5:i64")
    assert instructions(lowered(f"pto.{load}, i64, i64, i64, i64", kind="cube")) == [expected]


def test_a_multiply_packs_its_sizes_and_restores_the_control_register():
    text = lowered(
        "pto.mad_acc @l0a<f32>:0, @l0b<f32>:0, @l0c<f32>:0, #16:i64, #32:i64, #48:i64"
        " tf32_mode(round_even) : l0a<f32>, l0b<f32>, l0c<f32>, i64, i64, i64",
        kind="cube",
    )
    assert instructions(text) == [
        ("get_ctrl",),
        *[("sbitset0", 45), ("sbitset1", 46), ("sbitset0", 47), ("sbitset0", 51)],
        ("set_ctrl",),
        ("mad_raw", 32 << 24 | 48 << 12 | 16),
        ("set_ctrl",),
    ]


def test_an_accumulator_store_packs_its_modes():
    text = lowered(
        "pto.mte_l0c_gm @l0c<f32>:0, %p, #16:i64, #32:i64, #48:i64, #64:i64, #0:i64, #0:i64,"
        " pre_quant(%scale, mode = qf322f16_pre_scalar), pre_relu(mode = normal_relu), nz2nd"
        " : l0c<f32>, gm<f16>, i64, i64, i64, i64, i64, i64, f32",
        "%p: gm<f16>, %scale: f32",
        "cube",
    )
    assert instructions(text) == [
        ("set_quant_pre",),
        ("set_loop3_para", 1, 0),
        ("set_channel_para", 0, 0),
        ("copy_matrix_cc_to_gm", 64 << 32 | 16 << 16 | 32 << 4, 1 << 43 | 1 << 39 | 1 << 29 | 48),
    ]


def test_atomic_modes_rewrite_the_control_register():
    text = lowered("pto.set_atomic_max")
    assert names(text) == "get_ctrl set_ctrl"
    assert f"constant {~(3 << 9)} :" in text
    assert f"constant {1 << 9} :" in text


def test_a_fill_of_l1_starts_at_its_offset():
    text = lowered(
        "pto.raw_fill_l1 @l1<f16>:0, #64:i64, #7:i32, #2:i64, #3:i64, #1:i64 {fill_word_bits = 16}"
        " : l1<f16>, i64, i32, i64, i64, i64",
        kind="cube",
    )
    assert instructions(text) == [("create_cbuf_matrix", 7, 2, 3, 1)]
    assert re.search(r"pto.addptr %\w+, %c64 : <i8, l1>", text)


def test_the_short_form_of_a_load_of_scales_counts_boxes():
    text = lowered(
        "pto.mte_l1_l0a_mx @l1<f8E4M3FN>:0, @l0a<f8E4M3FN>:0, #40:i64, #320:i64, #1:i64, #2:i64"
        " : l1<f8E4M3FN>, l0a<f8E4M3FN>, i64, i64, i64, i64",
        kind="cube",
    )
    assert instructions(text) == [("load_cbuf_to_ca_mx", 1, 2, 3, 5, 5, 5)]
