import numpy as np
import pytest

import pto_ls
from tests.compiler.emit.llvm.harness import assert_computes, calls, kernel_ir
from tests.support import compiled, kernel


def mapped(statement, source, result, *inputs, per_thread=False):
    """What `statement` makes of `%a` and `%b`, for each element of the inputs."""
    dtype = {"i32": np.int32, "i8": np.int8, "f32": np.float32, "f16": np.float16}[result]
    found = np.zeros(len(inputs[0]), dtype)
    body = f"""%a = pto.load %x[%i] : !pto.ptr<{source}> -> {source}
        %b = pto.load %y[%i] : !pto.ptr<{source}> -> {source}
        %r = {statement}
        pto.store %r, %z[%i] : !pto.ptr<{result}>, {result}"""
    loop = f"""%c0 = pto.constant 0 : index
        %c1 = pto.constant 1 : index
        %n = pto.constant {len(found)} : index
        scf.for %i = %c0 to %n step %c1 {{"""
    threads = f"""pto.section.simt<<<{len(found)}, 1, 1>>> {{
        %t = pto.get_tid_x : i32
        %i = pto.index_cast %t signed : i32 -> index"""
    arguments = f"%x: !pto.ptr<{source}>, %y: !pto.ptr<{source}>, %z: !pto.ptr<{result}>"
    text = kernel(f"{threads if per_thread else loop}\n{body}\n}}", arguments)
    pto_ls.run(pto_ls.parse(text, arch="a5"), "kernel", inputs[0], inputs[-1].copy(), found)
    return found


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("pto.negi %a : i32", [7, -7, -(2**31)]),
        ("pto.absi %a signed : i32", [7, 7, -(2**31)]),
        ("pto.absi %a unsigned : i32", [-7, 7, -(2**31)]),
        ("pto.floordiv %a, %b signed : i32", [-4, -4, -(2**30)]),
        ("pto.floordiv %a, %b unsigned : i32", [2**31 - 4, 0, 2**30]),
    ],
)
def test_integers_in_the_simulator_and_in_llvm(statement, expected):
    a, b = np.int32([-7, 7, -(2**31)]), np.int32([2, -2, 2])
    assert mapped(statement, "i32", "i32", a, b).tolist() == expected
    if "absi %a signed" not in statement:  # LLVM's interpreter lacks `llvm.abs`
        assert_computes(
            f"%r = {statement}", dict(zip(zip(a, b, strict=True), expected, strict=True))
        )


FLOATS = np.float32([2.5, -2.5, 3.5, -0.7, 2**31, -(2**31), 2**32, -1e20, np.inf, np.nan, 3e9])


@pytest.mark.parametrize("sign", ["signed", "unsigned"])
@pytest.mark.parametrize("rounding", ["", *(f"round({letter})" for letter in "rafcz")])
def test_arithmetic_saturates_as_the_instruction_does(sign, rounding):
    statement = f"pto.ftoi %a {sign} {rounding} sat : f32 -> i32"
    by_instruction = mapped(statement, "f32", "i32", FLOATS, per_thread=True)
    assert mapped(statement, "f32", "i32", FLOATS).tolist() == by_instruction.tolist()


def test_saturation_to_a_byte():
    found = mapped("pto.ftoi %a signed round(a) sat : f32 -> i8", "f32", "i8", FLOATS)
    assert found.tolist() == [3, -3, 4, -1, 127, -128, 127, -128, 127, 0, 127]


def test_a_thread_converts_by_its_instruction():
    ir = kernel_ir(
        """pto.section.simt<<<1, 1, 1>>> {
          %x = pto.load %p[#0:index] : ub<f32> -> f32
          %i = pto.ftoi %x unsigned round(upward) sat : f32 -> i32
          %y = pto.itof %i signed round(z) : i32 -> f32
          pto.store %y, %p[#0:index] : ub<f32>, f32
        }""",
        "%p: ub<f32>",
    )
    assert calls(ir)[-2:] == ["fp32.to.u32(_, 3, 1)", "s32.to.fp32(_, 4, 0)"]


@pytest.mark.parametrize("element", ["f32", "f16"])
def test_a_precise_quotient_is_rounded_correctly(element):
    dtype, bits = (np.float32, np.uint32) if element == "f32" else (np.float16, np.uint16)
    info, random = np.finfo(dtype), np.random.default_rng(1)
    tiny = info.smallest_subnormal
    edges = np.array(
        [0, -0.0, tiny, 3 * tiny, info.tiny, 1, -2, 3, info.max, np.inf, np.nan], dtype
    )
    drawn = random.integers(np.iinfo(bits).max, size=(2, 500), dtype=bits).view(dtype)
    a, b = np.hstack([drawn, np.reshape(np.meshgrid(edges, edges), (2, -1))])
    precision = "{precisionType = #pto<div_precision precision_0ulp_ftz_false>}"
    found = mapped(f"pto.divf %a, %b {precision} : {element}", element, element, a, b)
    with np.errstate(all="ignore"):
        expected = a / b
    numbers = ~np.isnan(expected)
    assert np.isnan(found[~numbers]).all()
    assert np.array_equal(found[numbers].view(bits), expected[numbers].view(bits))


def test_names_and_notes_are_kept():
    text = "func.func @f(%a: i32) -> i32 {\n%sum = pto.addi %a, %a {my.note} : i32\nreturn %sum : i32\n}"
    assert "int32_t sum = " in compiled(text)
    assert "arith.addi %arg0, %arg0 {my.note}" in compiled(text, passes=["pto-lower-generic-ops"])
