import pytest

from compiler.diagnostics import CompileError
from compiler.dialect.registry import all_ops
from compiler.emit.llvm.ops import LOWERINGS
from tests.compiler.emit.llvm.harness import assert_assembles, calls, kernel_ir

F32, U8, FP8 = "vreg<64xf32>", "vreg<256xui8>", "vreg<256xf8E4M3FN>"


def on_register(statement, source, result, **options):
    """Loads `%v`, makes `%r` of it under the mask `%m`, and stores that."""
    (have, have_bits), (want, want_bits) = (
        (type[:-1].split("x", 1)[1], 2048 // int(type[5:].split("x")[0]))
        for type in (source, result)
    )
    body = f"""
        pto.vecscope {{
          %m = pto.pset_b{have_bits} "PAT_H" : mask<b{have_bits}>
          %all = pto.pset_b{want_bits} "PAT_ALL" : mask<b{want_bits}>
          %v = pto.vlds %from[#0:index] : ub<{have}> -> {source}
          %r = {statement} -> {result}
          pto.vsts %r, %to[#0:index], %all : {result}, ub<{want}>, mask<b{want_bits}>
        }}
    """
    return kernel_ir(body, f"%from: ub<{have}>, %to: ub<{want}>", **options)


def test_every_lowering_belongs_to_a_declared_op():
    assert set(LOWERINGS) <= set(all_ops())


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


def test_a_malformed_release_is_refused():
    with pytest.raises(CompileError, match=r"must look like 9\.0\.0"):
        kernel_ir("", cann_version="nine")


def test_a_saturating_conversion_clears_the_override_first():
    convert = f'pto.vcvt %v, %m {{rnd = "Z", sat = "SAT", part = "ODD"}} : {F32}, mask<b32>'
    found = calls(on_register(convert, F32, "vreg<128xf16>"))
    assert found[:3] == ["GET.CTRL()", "SBITSET0(_, 60)", "SET.CTRL(_)"]
    assert "vcvtff.f322f16.x(_, _, 4, 1, 1)" in found


def test_fp8_is_its_own_type_in_arithmetic_and_bytes_in_memory():
    ir = on_register(f"pto.vxor %v, %v, %m : {FP8}, {FP8}, mask<b8>", FP8, FP8)
    assert "call <256 x i8> @llvm.hivm.vldsx1.v256f8e4m3(" in ir
    assert "call <256 x float8e4m3> @llvm.hivm.vxor.x.v256fp8e4m3(<256 x float8e4m3> " in ir
    assert_assembles(ir.replace("float8e4m3", "i8"))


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
        ('pto.set_flag["PIPE_MTE2", "PIPE_V", "EVENT_ID3"]', "SET.FLAG.IMM(4, 1, 3)"),
        ("pto.sync.set <PIPE_MTE3>, 7", f"SET.CROSS.CORE(5, {0x721})"),
        ("pto.set_cross_block <PIPE_MTE3>, 7", f"SET.CROSS.CORE(5, {0x701})"),
        (
            "pto.copy_ubuf_to_gm @ub<f32>:0, %out, #0:i64, #2:i64, #64:i64, #0:i64, #256:i64, #64:i64"
            " : ub<f32>, gm<f32>, i64, i64, i64, i64, i64, i64",
            f"MOV.UB.TO.OUT.ALIGN.V2.DV(_, _, {64 << 25 | 2 << 4}, {64 << 40 | 256})",
        ),
        (
            "pto.mad_raw @l0a<bf16>:0, @l0b<bf16>:0, @l0c<f32>:0, #9:i64"
            " : l0a<bf16>, l0b<bf16>, l0c<f32>, i64",
            "MAD.bf162f32.c310(_, _, _, 9)",
        ),
    ],
)
def test_constant_fields_fold_into_one_word(statement, wanted):
    ir = kernel_ir(statement, "%out: gm<f32>")
    assert calls(ir) == [wanted]
    assert_assembles(ir)


def test_a_word_with_a_computed_field_costs_one_shift_and_one_or():
    ir = kernel_ir("pto.set_loop_size_outtoub %n, #5:i64 : i64, i64", "%n: i64")
    assert "%1 = shl i64 %0, 21\n  %2 = or i64 %1, 5\n" in ir


def test_uncached_access_needs_cann_9():
    body = "pto.st_dev #-1:i16, %p[#0:index] : gm<i16>, i16"
    assert calls(kernel_ir(body, "%p: gm<i16>", cann_version="9.0.0")) == [
        "ST.DEV.u16(65535, _, 0)"
    ]
    with pytest.raises(CompileError, match="--cann-output-version"):
        kernel_ir(body, "%p: gm<i16>")


def test_an_op_with_no_intrinsic_is_unsupported():
    with pytest.raises(CompileError, match=r"does not support `pto\.vintlvv2` in LLVM IR"):
        on_register(f'pto.vintlvv2 %v, %v, "LOWER" : {F32}, {F32}', F32, F32)


@pytest.mark.parametrize(("version", "suffix"), [("", "v256hif8"), ("9.0.0", "v256s8")])
def test_cann_9_loads_hif8_as_signed_bytes(version, suffix):
    hif8 = "vreg<256x!pto.hif8>"
    ir = on_register(f"pto.vbitcast %v : {hif8}", hif8, U8, cann_version=version)
    assert f"vldsx1.{suffix}(_, 0, 0, 0)" in calls(ir)
