import pytest

from tests.compiler.templates.lowering import check


@pytest.mark.parametrize("name", ["add", "mul", "max", "min"])
@pytest.mark.parametrize(("a", "b"), [("4x90", "2x90"), ("4x20", "4x90"), ("?x?", "4x90")])
def test_partial(name, a, b):
    tile = "4x96xf32, valid={}".format
    check(f"pto.tpart{name} ins(a, b) outs(dst)", a=tile(a), b=tile(b), dst=tile("4x90"))


@pytest.mark.parametrize("pad", [1, 2, 3])
def test_fill_padding(pad):
    check("pto.tfillpad ins(a) outs(dst)", a="4x96xf32, valid=?x?", dst=f"6x136xf32, pad={pad}")


def test_low_precision_floats_are_padded_with_zeros():
    check("pto.tfillpad ins(a) outs(dst)", a="2x64xf8E5M2, valid=1x33", dst="2x64xf8E5M2, pad=1")
