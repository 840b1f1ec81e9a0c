"""Loads into the cube unit, its products, and their way out through the fixpipe."""

import numpy as np
import pytest

from tests.compiler.simulator.tile_kernels import fault_of
from tests.support import run_instructions

M, K, N = 20, 40, 48
RANDOM = np.random.default_rng(1)
A, B = (RANDOM.integers(-3, 4, shape).astype(np.float16) for shape in ((M, K), (K, N)))
PRODUCT = A.astype(np.float32) @ B.astype(np.float32)
CUBE = "l0a<f16>, l0b<f16>, l0c<f32>"
OPERANDS = "@l0a<f16>:0, @l0b<f16>:0, @l0c<f32>:0"
MAD = f"pto.mad {OPERANDS}, #{M}:i64, #{N}:i64, #{K}:i64 : {CUBE}, i64, i64, i64"


def to_l1(source, address, mode, rows, cols, stride):
    return f"""pto.mte_gm_l1_frac {source}, @l1<f16>:{address}, {mode},
        shape(#{rows}:i64, #{cols}:i64), src_layout(#{stride}:i64),
        dst_group(#1:i64, #1:i64, #{-(-rows // 16) * 16}:i64, #0:i64), ctrl(#0:i64, %no)
        : gm<f16>, l1<f16>, {mode}, shape i64, i64, src_layout(i64),
          dst_group i64, i64, i64, i64, ctrl i64, i1"""


def multiplied(statements, result, transpose=True):
    right = ("nd2nz", K, N) if transpose else ("dn2nz", N, K)
    warnings = run_instructions(
        f"""%no = arith.constant false
        {to_l1("%0", 0, "nd2nz", M, K, 2 * K)}
        {to_l1("%1", 8192, *right, 2 * N)}
        pto.mte_l1_l0a @l1<f16>:0, @l0a<f16>:0, #{M}:i64, #{K}:i64, #0:i64, #0:i64
          : l1<f16>, l0a<f16>, i64, i64, i64, i64
        pto.mte_l1_l0b @l1<f16>:8192, @l0b<f16>:0, #{K}:i64, #{N}:i64, #0:i64, #0:i64
          {{transpose = {str(transpose).lower()}}} : l1<f16>, l0b<f16>, i64, i64, i64, i64
        {statements}""",
        A,
        B,
        result,
        kind="cube",
    )
    assert warnings == []
    return result


def store(stride, clauses, element="f32", types=""):
    return f"""
        pto.mte_l0c_gm @l0c<f32>:0, %2, #{M}:i64, #{N}:i64, #32:i64, #{stride}:i64, #0:i64, #0:i64,
          {clauses} : l0c<f32>, gm<{element}>{", i64" * 6}{types}"""


@pytest.mark.parametrize("transpose", [True, False])
def test_product_of_partial_fractals(transpose):
    found = multiplied(MAD + store(N, "nz2nd"), np.zeros((M, N), "f4"), transpose)
    assert np.array_equal(found, PRODUCT)


def test_layouts_of_the_result():
    found = multiplied(MAD + store(M, "nz2dn(#1:i64)", types=", i64"), np.zeros((N, M), "f4"))
    assert np.array_equal(found, PRODUCT.T)
    found = multiplied(MAD + store(M * 16, "nz2nz"), np.zeros((3, M, 16), "f4"))
    assert np.array_equal(np.hstack(found), PRODUCT)


def test_scaling_then_clipping():
    values = "%half = arith.constant 0.5 : f32\n%top = arith.constant 6.0 : f16\n"
    clauses = """pre_quant(%half, mode = qf322f16_pre_scalar),
                 pre_relu(mode = normal_relu, clip = %top), nz2nd"""
    statements = values + MAD + store(N, clauses, "f16", ", f32, f16")
    found = multiplied(statements, np.zeros((M, N), "f2"))
    assert np.array_equal(found, np.clip(PRODUCT / 2, 0, 6))


def test_a_leaky_relu_sees_the_scaled_value():
    values = "%minus = arith.constant -1.0 : f32\n%slope = arith.constant 0.25 : f32\n"
    clauses = """pre_quant(%minus, mode = qf322f32_pre_scalar),
                 pre_relu(%slope, mode = scalar_relu), nz2nd"""
    found = multiplied(values + MAD + store(N, clauses, types=", f32, f32"), np.zeros((M, N), "f4"))
    assert np.array_equal(found, np.where(PRODUCT > 0, -PRODUCT / 4, -PRODUCT))


def test_a_mode_with_an_undocumented_stage_is_unsupported():
    clauses = "pre_quant(%one, mode = qf162b8_pre_scalar), nz2nd"
    statements = "%one = arith.constant 1.0 : f32\n" + MAD + store(N, clauses, "ui8", ", f32")
    assert fault_of(multiplied, statements, np.zeros((M, N), np.uint8))[0] == "unsupported"


def test_instructions_unpack_their_fields():
    statements = f"""{MAD}
        pto.mad_raw {OPERANDS}, #{M | K << 12 | N << 24}:i64 : {CUBE}, i64
        pto.set_loop3_para #1:i64, #0:i64 : i64, i64
        pto.copy_matrix_cc_to_gm @l0c<f32>:0, %2, #{N << 4 | M << 16 | N << 32}:i64,
          #{32 | 1 << 39 | 1 << 43}:i64 : l0c<f32>, gm<f32>, i64, i64"""
    found = multiplied(statements, np.zeros((M, N), "f4"))
    assert np.array_equal(found, np.maximum(2 * PRODUCT, 0))


def test_scaled_product_with_a_bias():
    fp8, words = "f8E4M3FN", ", i64" * 4
    ones, scales = np.full(1024, 0x38, np.uint8), RANDOM.integers(125, 130, (2, 16, 2), np.uint8)
    bias, result = np.arange(16, dtype=np.float16), np.zeros((16, 16), np.float32)
    staged = np.concatenate([ones, scales.ravel(), bias.view(np.uint8)])
    loads = "\n".join(
        f"pto.mte_l1_l0{to}{mx} @l1<{fp8}>:{at}, @l0{to}<{fp8}>:0, {shape}, #0:i64, #0:i64"
        f" : l1<{fp8}>, l0{to}<{fp8}>{words}"
        for to, shape, start in (("a", "#16:i64, #64:i64", 1024), ("b", "#64:i64, #16:i64", 1056))
        for mx, at in (("", 0), ("_mx", start))
    )
    once = "nburst(#1:i64, #0:i64, #0:i64)"
    run_instructions(
        f"""pto.mte_gm_l1 %0, @l1<ui8>:0, #1120:i64 {once} : gm<ui8>, l1<ui8>{words}
        {loads}
        pto.mte_l1_bt @l1<f16>:1088, @bt<f32>:0, #1:i64 {once} : l1<f16>, bt<f32>{words}
        pto.mad_mx_bias @l0a<{fp8}>:0, @l0b<{fp8}>:0, @l0c<f32>:0, @bt<f32>:0,
          #16:i64, #16:i64, #64:i64 : l0a<{fp8}>, l0b<{fp8}>, l0c<f32>, bt<f32>, i64, i64, i64
        pto.mte_l0c_gm @l0c<f32>:0, %1, #16:i64, #16:i64, #16:i64, #16:i64, #0:i64, #0:i64, nz2nd
          : l0c<f32>, gm<f32>, i64, i64{words}""",
        staged,
        result,
        kind="cube",
    )
    left, right = 2.0 ** (scales - 127.0)
    assert np.array_equal(result, 32 * left @ right.T + bias)
