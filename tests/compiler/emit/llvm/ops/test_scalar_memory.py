import pytest

from compiler.diagnostics import CompileError
from tests.compiler.emit.llvm.harness import (
    assert_assembles,
    assert_computes,
    calls,
    instructions,
    kernel_ir,
)


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        ("%r = pto.atomic_max %u, %v unsigned : gm<i32>, i32 -> i32", "atom.MAX.G.u32(_, _, 0)"),
        ("%r = pto.atomic_max %s, #1:i32 : ub<i32>, i32 -> i32", "atom.MAX.S.s32(_, 1, 0)"),
        ("%r = pto.ldg %h[#1:index] l1cache(uncache) : gm<f16> -> f16", "ldg.uncache.s16(_, 0)"),
        ("pto.stg %v, %u[#0:index] : gm<i32>, i32", "stg.cache.b32(_, _, 0)"),
    ],
)
def test_fields_and_names(statement, wanted):
    ir = instructions(statement, "%u: gm<i32>, %v: i32, %s: ub<i32>, %h: gm<f16>", "pto.simt_entry")
    assert calls(ir) == [wanted]
    assert_assembles(ir)


def test_uncached_access_needs_cann_9():
    body = "pto.st_dev #-1:i16, %p[#0:index] : gm<i16>, i16"
    assert calls(kernel_ir(body, "%p: gm<i16>", cann_version="9.0.0")) == [
        "ST.DEV.u16(65535, _, 0)"
    ]
    load = instructions(
        "%r = pto.ld_dev %p[#0:index] : gm<i16> -> i16",
        "%p: gm<i16>",
        "pto.kernel",
        cann_version="9.0.0",
    )
    assert "%1 = call i64 @llvm.hivm.LD.DEV.u16.GM(" in load
    with pytest.raises(CompileError, match="--cann-output-version"):
        kernel_ir(body, "%p: gm<i16>")


def test_stack_memory():
    pair = "!pto.struct<i8, i32>"
    body = f"""
        %s = pto.declare_struct -> {pair}
        pto.struct_set %s[1], %a : {pair}, i32
        %x = pto.struct_get %s[1] : {pair} -> i32
        %array = llvm.alloca #4:i32 x i32 : (i32) -> !llvm.ptr
        %place = llvm.getelementptr %array[%b] : (!llvm.ptr, i32) -> !llvm.ptr, i32
        llvm.store volatile %x, %place : i32, !llvm.ptr
        %r = llvm.load %place : !llvm.ptr -> i32
    """
    assert_computes(body, {(7, 0): 7, (-1, 3): -1})
