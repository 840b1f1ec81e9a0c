import numpy as np
import pytest

from pto_ls import CompileError
from tests.support import run_instructions, run_on_ub

X = np.arange(64, dtype=np.int32)
TYPES = "gm<i32>, ub<i32>, i64, i64, i64, i64, i64"


def loaded(statements):
    result = np.full(32, -1, np.int32)
    run_on_ub(statements, X, result)
    return result.reshape(4, 8)


def test_padding_ends_at_the_block():
    found = loaded(f"""
        pto.mte_gm_ub %0, @ub<i32>:4096, #0:i64, #8:i64 nburst(#2:i64, #40:i64, #64:i64)
          pad(#7:i32, #1:i64, #0:i64) : {TYPES}, pad i32, i64, i64""")
    assert found[:3].tolist() == [[7, 0, 1, *[7] * 5], [-1] * 8, [7, 10, 11, *[7] * 5]]


def test_loop_registers_do_what_a_wrapper_s_loop_does():
    wrapper = loaded(f"""
        pto.mte_gm_ub %0, @ub<i32>:4096, #0:i64, #4:i64 nburst(#2:i64, #4:i64, #32:i64)
          loop(#2:i64, #100:i64, #64:i64) : {TYPES}, loop i64, i64, i64""")
    instruction = loaded("""
        %no = arith.constant false
        pto.set_loop1_stride_outtoub #100:i64, #64:i64 : i64, i64
        pto.set_loop_size_outtoub #1:i64, #2:i64 : i64, i64
        pto.copy_gm_to_ubuf %0, @ub<i32>:4096, #0:i64, #2:i64, #4:i64, #0:i64, #0:i64, %no, #0:i64,
          #4:i64, #32:i64 : gm<i32>, ub<i32>, i64, i64, i64, i64, i64, i1, i64, i64, i64""")
    assert wrapper[:, 0].tolist() == instruction[:, 0].tolist() == [0, 1, 25, 26]


def test_copies_within_ub_count_blocks_and_gaps():
    found = loaded("""
        pto.mte_ub_ub @ub<i32>:0, @ub<i32>:4096, #1:i64 nburst(#2:i64, #2:i64, #1:i64)
          : ub<i32>, ub<i32>, i64, i64, i64, i64""")
    assert found[:, 0].tolist() == [0, -1, 24, -1]


def test_an_atomic_store_adds_each_of_the_bursts_that_meet():
    total = np.ones(8, np.int32)
    run_instructions(
        f"""pto.mte_gm_ub %0, @ub<i32>:0, #0:i64, #256:i64 nburst(#1:i64, #0:i64, #0:i64) : {TYPES}
        pto.set_atomic_add
        pto.set_atomic_s32
        pto.mte_ub_gm @ub<i32>:0, %1, #32:i64 nburst(#8:i64, #32:i64, #0:i64)
          : ub<i32>, gm<i32>, i64, i64, i64, i64""",
        X,
        total,
    )
    assert np.array_equal(total, 1 + X.reshape(8, 8).sum(axis=0))


def test_l1_is_filled_and_read_in_blocks():
    found = loaded("""
        pto.mte_ub_l1 @ub<i32>:0, @l1<i32>:0, #4:i64 nburst(#1:i64, #0:i64, #0:i64)
          : ub<i32>, l1<i32>, i64, i64, i64, i64
        pto.raw_fill_l1 @l1<i32>:0, #32:i64, #7:i32, #2:i64, #1:i64, #1:i64 {fill_word_bits = 32}
          : l1<i32>, i64, i32, i64, i64, i64
        pto.mte_l1_ub @l1<i32>:0, @ub<i32>:4096, #4:i64 nburst(#1:i64, #0:i64, #0:i64)
          : l1<i32>, ub<i32>, i64, i64, i64, i64""")
    assert found[:, 0].tolist() == [0, 7, 16, 7]


def test_an_atomic_store_adds():
    assert (loaded("pto.set_atomic_add\npto.set_atomic_s32") == -2).all()


@pytest.mark.parametrize(
    ("address", "rows", "code"),
    [(4, 1, "misaligned-access"), (0, 9, "out-of-bounds"), (0, -1, "invalid-value")],
)
def test_faults(address, rows, code):
    with pytest.raises(CompileError) as raised:
        run_instructions(
            f"""pto.mte_gm_ub %0, @ub<i32>:{address}, #0:i64, #32:i64
                  nburst(#{rows}:i64, #32:i64, #32:i64) : {TYPES}""",
            X,
        )
    assert raised.value.diagnostics[0].code == code
