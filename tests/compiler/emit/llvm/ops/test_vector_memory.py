import pytest

from tests.compiler.emit.llvm.harness import (
    F32,
    U8,
    assert_assembles,
    calls,
    instructions,
    kernel_ir,
    on_register,
)


@pytest.mark.parametrize(
    ("offset", "passed", "moves_pointer"),
    [
        ("#16:index", 64, False),
        ("#-1:index", -4, False),
        (f"#{2**29}:index", 0, True),
        ("%n", 0, True),
    ],
)
def test_an_offset_that_may_not_fit_moves_the_pointer(offset, passed, moves_pointer):
    body = f"""
        pto.vecscope {{
          %m = pto.pset_b32 "PAT_ALL" : mask<b32>
          %v = pto.vlds %p[{offset}] : ub<f32> -> {F32}
          pto.vsts %v, %p[#0:index], %m {{dist = "1PT_B32"}} : {F32}, ub<f32>, mask<b32>
        }}
    """
    ir = kernel_ir(body, "%p: ub<f32>, %n: index")
    assert calls(ir) == [f"vldsx1.v64f32(_, {passed}, 0, 0)", "vstsx1.v64f32(_, _, 0, 5, 0, _)"]
    assert ("getelementptr i8" in ir) == moves_pointer
    assert_assembles(ir)


@pytest.mark.parametrize(("version", "suffix"), [("", "v256hif8"), ("9.0.0", "v256s8")])
def test_cann_9_loads_hif8_as_signed_bytes(version, suffix):
    hif8 = "vreg<256x!pto.hif8>"
    ir = on_register(f"pto.vbitcast %v : {hif8}", hif8, U8, cann_version=version)
    assert f"vldsx1.{suffix}(_, 0, 0, 0)" in calls(ir)


def test_an_unaligned_load_steps_in_bytes():
    body = f"""
        %a = pto.vldas %p : ub<f32> -> !pto.align
        %v, %b = pto.vldus %p, %a : ub<f32>, !pto.align -> {F32}, !pto.align
        %w, %c, %q = pto.vldus %p, %b, #3:index
          : ub<f32>, !pto.align, index -> {F32}, !pto.align, ub<f32>
    """
    ir = instructions(body, "%p: ub<f32>")
    assert calls(ir) == ["vldas(_)", "vldus.v64f32(_, _)", "vldus.post.v64f32(_, _, 12)"]
    assert_assembles(ir)


def test_a_gather_takes_its_offsets_as_words():
    halves, offsets = "vreg<128xf16>", "vreg<128xui16>"
    body = f"%r = pto.vgather2 %p, %i, %m : ub<f16>, {offsets}, mask<b16> -> {halves}"
    ir = instructions(body, f"%p: ub<f16>, %i: {offsets}, %m: mask<b16>")
    assert "vgather2.v300.v128f16(ptr addrspace(6), <64 x i32>, <256 x i1>)" in ir
