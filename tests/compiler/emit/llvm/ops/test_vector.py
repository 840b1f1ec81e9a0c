import pytest

from tests.compiler.emit.llvm.harness import (
    F32,
    FP8,
    U8,
    assert_assembles,
    calls,
    instructions,
    on_register,
)


@pytest.mark.parametrize(
    ("statement", "source", "result", "beta", "final"),
    [
        (
            f"pto.vadd %v, %v, %m : {F32}, {F32}, mask<b32>",
            *(F32, F32, "vadd.v64f32.x(_, _, _)", "vadd.s.x.v64f32(_, _, _)"),
        ),
        (
            f"pto.vmax %v, %v, %m : {U8}, {U8}, mask<b8>",
            *(U8, U8, "vmax.v256u8.x(_, _, _)", "vmax.u.x.v256i8(_, _, _)"),
        ),
        (
            f"pto.vxor %v, %v, %m : {U8}, {U8}, mask<b8>",
            *(U8, U8, "vxor.v256u8.x(_, _, _)", "vxor.x.v256i8(_, _, _)"),
        ),
        (
            f"pto.vcadd %v, %m : {U8}, mask<b8>",
            *(U8, "vreg<128xui16>", "vcadd.v256u8.x(_, _)", "vcadd.u.x.v128i16.v256i8(_, _)"),
        ),
        (
            "pto.vdup #-1:i8, %m : i8, mask<b8>",
            *(U8, U8, "vdups.v256u8.z(255, _, 1)", "vdups.z.v256i8(-1, _, 1)"),
        ),
        (
            f'pto.vdup %v, %m {{position = "HIGHEST"}} : {F32}, mask<b32>',
            *(F32, F32, "vdupm.v64f32.z(_, _, 1)", "vdupm.z.v64f32(_, _, 1)"),
        ),
    ],
)
def test_the_cann_release_picks_the_intrinsic(statement, source, result, beta, final):
    for version, wanted in {
        "": beta,
        "9.0.0-beta.2": beta,
        "9.0.0": final,
        "9.1.0-beta.1": final,
    }.items():
        ir = on_register(statement, source, result, cann_version=version)
        assert wanted in calls(ir)
    assert_assembles(ir)


def test_fp8_is_its_own_type_in_arithmetic_and_bytes_in_memory():
    ir = on_register(f"pto.vxor %v, %v, %m : {FP8}, {FP8}, mask<b8>", FP8, FP8)
    assert "call <256 x i8> @llvm.hivm.vldsx1.v256f8e4m3(" in ir
    assert "call <256 x float8e4m3> @llvm.hivm.vxor.x.v256fp8e4m3(<256 x float8e4m3> " in ir
    assert_assembles(ir.replace("float8e4m3", "i8"))


REGISTERS = f"%v: {F32}, %i: vreg<64xi32>, %m: mask<b32>, %p: ub<f32>, %x: f32, %n: i64"


@pytest.mark.parametrize(
    ("statement", "beta", "final"),
    [
        (
            f'%r = pto.vci %x {{order = "DESC"}} : f32 -> {F32}',
            *("vci.v64f32.f32(_, 1)", "vci.v64f32(_, 1)"),
        ),
        (
            f'%r = pto.vcmps %v, %x, %m, "lt" : {F32}, f32, mask<b32> -> mask<b32>',
            *("vcmps.lt.f32.z(_, _, _)", "vcmps.lt.s.z.v64f32(_, _, _)"),
        ),
        (
            f'%r = pto.vexpdif %v, %v, %m, "ODD" : {F32}, {F32}, mask<b32> -> {F32}',
            *("vexpdif.v64f32f32(_, _, _, 1)", "vexpdif.v64f32(_, _, _, 1)"),
        ),
        (
            f"%r = pto.vsqz %v, %m : {F32}, mask<b32> -> {F32}",
            *("vsqz.v64f32.x.v300(_, _, 0)", "vsqz.x.v64f32(_, _, 0)"),
        ),
        (
            "%a, %b = pto.vintlv %i, %i : vreg<64xi32>, vreg<64xi32> -> vreg<64xi32>, vreg<64xi32>",
            *("vintlv.v64s32(_, _)", "vintlv.v64i32(_, _)"),
        ),
    ],
)
def test_names_and_constant_arguments(statement, beta, final):
    assert calls(instructions(statement, REGISTERS)) == [beta]
    assert calls(instructions(statement, REGISTERS, cann_version="9.0.0")) == [final]


@pytest.mark.parametrize(("version", "suffix"), [("", "v64u32"), ("9.0.0", "v64f32")])
def test_floats_are_permuted_as_integers(version, suffix):
    statement = f"%r = pto.vselr %v, %i : {F32}, vreg<64xi32> -> {F32}"
    ir = instructions(statement, REGISTERS, cann_version=version)
    assert f"declare <64 x i32> @llvm.hivm.vselr.{suffix}(<64 x i32>, <64 x i32>)" in ir


def test_four_lists_share_one_pointer():
    lists = "@ub<f32>:0, @ub<f32>:32, @ub<f32>:64, @ub<f32>:96"
    statement = f"pto.vmrgsort4 %p, {lists}, %n, %n : {'ub<f32>, ' * 5}i64, i64"
    assert f"inttoptr (i64 {12 << 48 | 8 << 32 | 4 << 16} to " in instructions(statement, REGISTERS)


def test_the_counts_of_a_merge_come_from_one_register():
    ir = instructions("%n:4 = pto.get_vms4_sr : i16, i16, i16, i16")
    assert calls(ir) == ["GET.VMS4.SR()"]
    assert "%6 = lshr i64 %0, 48\n  %7 = trunc i64 %6 to i16" in ir
