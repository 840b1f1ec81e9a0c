import pytest

from compiler.diagnostics import CompileError
from tests.compiler.emit.llvm.harness import assert_assembles, calls, instructions


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        (
            "pto.copy_ubuf_to_gm @ub<f32>:0, %out, #0:i64, #2:i64, #64:i64, #0:i64, #256:i64, #64:i64"
            " : ub<f32>, gm<f32>, i64, i64, i64, i64, i64, i64",
            f"MOV.UB.TO.OUT.ALIGN.V2.DV(_, _, {64 << 25 | 2 << 4}, {64 << 40 | 256})",
        ),
        (
            "pto.create_cbuf_matrix @l1<ui32>:0, #7:i32, #1:i64, #2:i64, #3:i64"
            " {fill_word_bits = 32 : i64} : l1<ui32>, i32, i64, i64, i64",
            f"CREATE.CBUF.MATRIX.v3.u32(_, {3 << 32 | 2 << 16 | 1}, 7)",
        ),
    ],
)
def test_fields_and_names(statement, wanted):
    ir = instructions(statement, "%out: gm<f32>")
    assert calls(ir) == [wanted]
    assert_assembles(ir)


def test_a3_copies_one_burst_of_whole_blocks():
    def copy(bursts):
        statement = (
            f"pto.copy_ubuf_to_gm @ub<f32>:0, %out, #0:i64, #{bursts}:i64, #64:i64, #0:i64, #64:i64,"
            " #64:i64 : ub<f32>, gm<f32>, i64, i64, i64, i64, i64, i64"
        )
        return calls(instructions(statement, "%out: gm<f32>", arch="a3"))

    assert copy(1) == [f"MOV.UB.TO.OUT.v220.1(_, _, {2 << 16 | 1 << 4})"]
    with pytest.raises(CompileError, match="except as one burst"):
        copy(2)


def test_a3_does_not_take_an_unknown_length_for_whole_blocks():
    statement = (
        "pto.copy_ubuf_to_gm @ub<f32>:0, %out, #0:i64, #1:i64, %n, #0:i64, #64:i64,"
        " #64:i64 : ub<f32>, gm<f32>, i64, i64, i64, i64, i64, i64"
    )
    with pytest.raises(CompileError, match="except as one burst"):
        instructions(statement, "%out: gm<f32>, %n: i64", arch="a3")
