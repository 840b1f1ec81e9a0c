import pytest

from tests.compiler.emit.llvm.harness import assert_assembles, calls, instructions


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        # As in pto-isa, the stride in global memory is the low field in both directions.
        (
            "pto.set_loop1_stride_outtoub #3:i64, #5:i64 : i64, i64",
            f"SET.LOOP1.STRIDE.OUTTOUB({5 << 40 | 3})",
        ),
        (
            "pto.set_loop1_stride_ubtoout #3:i64, #5:i64 : i64, i64",
            f"SET.LOOP1.STRIDE.UBTOOUT({3 << 40 | 5})",
        ),
        (
            "pto.set_loop_size_ubtoout #3:i64, #5:i64 : i64, i64",
            f"SET.LOOP.SIZE.UBTOOUT({3 << 21 | 5})",
        ),
        (
            "%f = arith.constant 1.0 : f16\npto.set_mov_pad_val %f : f16",
            f"SET.MOV.PAD.VAL({0x3C00})",
        ),
    ],
)
def test_constant_fields_fold_into_one_word(statement, wanted):
    ir = instructions(statement)
    assert calls(ir) == [wanted]
    assert_assembles(ir)


def test_a_thread_asks_for_its_block_in_32_bits():
    query = "%b = pto.get_block_idx"
    assert "call i64 @llvm.hivm.GET.BLOCK.IDX()" in instructions(query)
    assert "call i32 @llvm.hivm.tpe.get.BLOCK.IDX()" in instructions(query, "", "pto.simt_entry")
