"""The verdicts are those of `mlir-opt` 19."""

import pytest

from tests.support import codes, statement


@pytest.mark.parametrize(
    ("op", "right", "wrong"),
    [
        ("llvm.bitcast %p : !llvm.ptr to {}", "!llvm.ptr", "i64"),
        ("llvm.bitcast %i : i32 to {}", "vector<2xf16>", "index"),
        ("llvm.inttoptr %i : i32 to {}", "!llvm.ptr<6>", "i64"),
        ("llvm.ptrtoint %p : !llvm.ptr to {}", "i64", "f32"),
        ("llvm.addrspacecast %p : !llvm.ptr to {}", "!llvm.ptr<1>", "i32"),
        ("llvm.getelementptr %p[%i] : (!llvm.ptr, i32) -> {}, f32", "!llvm.ptr", "i32"),
        ("llvm.load %p : !llvm.ptr -> {}", "f16", "memref<4xf16>"),
        ("llvm.mlir.constant(1 : i32) : {}", "i32", "f32"),
        ("llvm.mlir.constant(1.0 : f32) : {}", "f32", "f16"),
    ],
)
def test_result_types(op, right, wrong):
    def verdict(result):
        return codes(statement(f"%r = {op.format(result)}", p="!llvm.ptr", i="i32"))

    assert (verdict(right), verdict(wrong)) == ([], ["operand-type"])
