import pytest

from tests.compiler.emit.llvm.harness import assert_assembles, calls, instructions


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        (
            "%r = pto.shuffle_up %n, #2:i32 {width = 16 : i32} : i32, i32 -> i32",
            f"shfl.up.i32(_, {16 << 16 | 2})",
        ),
        ("%r = pto.redux_max %n unsigned : i32 -> i32", "redux.max.u32(_)"),
        ("%r = pto.mulhi %n, %n signed : i32, i32 -> i32", "mulhi.i(_, _)"),
        ("%r = pto.mulhi %wide, %wide signed : i64, i64 -> i64", "mul64hi.ui(_, _)"),
        ("%r = pto.rint %x : f32 -> f32", "rint.f(_)"),
        ("%r = pto.convert %x round(z) sat unsigned : f32 -> i32", "fp32.to.u32(_, 4, 1)"),
    ],
)
def test_fields_and_names(statement, wanted):
    ir = instructions(statement, "%n: i32, %wide: i64, %x: f32", "pto.simt_entry")
    assert calls(ir) == [wanted]
    assert_assembles(ir)
