from tests.compiler.emit.llvm.harness import F32, calls, on_register


def test_a_saturating_conversion_clears_the_override_first():
    convert = f'pto.vcvt %v, %m {{rnd = "Z", sat = "SAT", part = "ODD"}} : {F32}, mask<b32>'
    found = calls(on_register(convert, F32, "vreg<128xf16>"))
    assert found[:3] == ["GET.CTRL()", "SBITSET0(_, 60)", "SET.CTRL(_)"]
    assert "vcvtff.f322f16.x(_, _, 4, 1, 1)" in found
