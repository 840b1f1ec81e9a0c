import numpy as np

from tests.support import run_on_ub


def test_sort_then_merge():
    scores = np.random.default_rng(0).permutation(64).astype(np.float32)
    source, result = np.append(scores, np.arange(64, dtype="i4").view("f4")), np.zeros(128, "f4")
    run_on_ub(
        f"""pto.vbitsort @ub<f32>:1024, @ub<f32>:0, @ub<i32>:256, #2:index
              : ub<f32>, ub<f32>, ub<i32>, index
            pto.vmrgsort4 @ub<f32>:4096, @ub<f32>:1024, @ub<f32>:1280, @ub<f32>:0, @ub<f32>:0,
              #{32 << 16 | 32}:i64, #{0b11 << 8 | 1}:i64 : {"ub<f32>, " * 5}i64, i64""",
        source,
        result,
    )
    assert result[::2].tolist() == list(range(63, -1, -1))
    assert np.array_equal(result[1::2].view(np.int32), np.argsort(-scores))


def test_a_counting_mask_decides_the_repeats():
    source, result = np.arange(128, dtype=np.int32), np.full(128, -1, np.int32)
    run_on_ub(
        f"""pto.ub.set_mask_count
            pto.ub.set_mask #70:i64, #0:i64 : i64, i64
            pto.ub.vmuls @ub<i32>:4096, @ub<i32>:0, #3:i64, #0:i64, #1:i64, #1:i64, #8:i64, #8:i64
              : ub<i32>, ub<i32>{", i64" * 6}""",
        source,
        result,
        arch="a3",
    )
    assert np.array_equal(result, np.where(source < 70, 3 * source, -1))
