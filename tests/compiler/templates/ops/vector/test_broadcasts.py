import pytest

from tests.compiler.templates.lowering import DN, check


@pytest.mark.parametrize("name", ["sub", "div", "max", "expdif"])
@pytest.mark.parametrize("element", ["f32", "f16"])
def test_broadcasts(name, element):
    wide = f"16x160x{element}, valid=5x131"
    column, row = f"16x1x{element}, valid=5x1{DN}", f"1x160x{element}, valid=1x131"
    check(f"pto.trowexpand{name} ins(a, b) outs(dst)", a=wide, b=column, dst=wide, rtol=1e-2)
    check(f"pto.tcolexpand{name} ins(a, b) outs(dst)", a=wide, b=row, dst=wide, rtol=1e-2)


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (f"8x1xf32{DN}", "8x96xf32"),
        (f"8x1xf32, valid=?x1{DN}", "8x96xf32, valid=?x?"),
        ("8x8xf32, valid=?x1", "8x96xf32, valid=?x?"),
    ],
)
def test_the_narrow_operand_may_come_first(narrow, wide):
    op = "pto.trowexpandsub ins(a, b) outs(dst)"
    check(op, a=narrow, b=wide, dst="8x96xf32", valid=(8, 96))


def test_spreading():
    check("pto.trowexpand ins(a) outs(dst)", a="4x8xf32, valid=4x1", dst="4x72xf32")
    check("pto.tcolexpand ins(a) outs(dst)", a="1x72xf32", dst="4x72xf32")


@pytest.mark.parametrize("order", ["wide, narrow", "narrow, wide"])
@pytest.mark.parametrize("cols", [1, 16])
def test_the_source_to_spread_is_found_when_the_kernel_runs(order, cols):
    wide, narrow = "4x16xf32, valid=?x?", "4x16xf32, valid=?x1"
    op = f"pto.trowexpandsub ins({order}) outs(dst)"
    check(op, wide=wide, narrow=narrow, dst=wide, valid=(3, cols))
