import pytest

from tests.compiler.templates.lowering import check


@pytest.mark.parametrize("flag", [0, 1])
def test_generators(flag):
    descending = f"{{descending = {str(bool(flag)).lower()}}}"
    check(f"pto.tci ins(#5:i32) outs(dst) {descending}", dst="1x16xi32, valid=1x11")
    check(f"pto.ttri ins(#-1:i32 {{upperOrLower = {flag} : i32}}) outs(dst)", dst="70x72xf32")


@pytest.mark.parametrize("cols", [256, 328])
def test_random(cols):
    seed = ", ".join(f"#{word}:i32" for word in (1, 2, -5, -1, 7, 8))
    check(f"pto.trandom ins({seed}) outs(dst)", dst=f"2x{cols}xui32")


def test_counting_from_an_unsigned_number():
    first = "%first = pto.load_scalar %a_gm[#0] : !pto.ptr<ui16> -> ui16"
    op = f"{first}\npto.tci ins (%first : ui16) outs(dst)"
    check(op, a="1x16xui16", dst="1x16xui16", given={"a": [65530]})
