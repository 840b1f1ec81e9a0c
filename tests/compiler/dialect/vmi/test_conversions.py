"""The rules of VMI conversions."""

import pytest

from tests.compiler.dialect.vmi.shorthand import expand
from tests.support import codes, round_trip


@pytest.mark.parametrize(
    "op",
    [
        "vcvt 64xf16 -> 64xf32",
        'vcvt 64xf32 -> 64xf8E4M3FN {rounding = "H", saturate = "SAT"}',
        'vcvt 64xbf16 -> 64xf16 {saturate = "NOSAT"}',
        'vcvt 64x!pto.bf16x2 -> 64x!pto.f4E2M1x2 {rounding = "C"}',
        "vcvt 64x!pto.f4E1M2x2 -> 64x!pto.bf16x2",
        'vcvt 64xf16 -> 64xsi32 {rounding = "F"}',
        "vcvt 64xsi16 -> 64xf16",
        'vcvt 64xsi32 -> 64xsi8 {saturate = "NOSAT"}',
        'trunci 64xsi32 -> 64xsi8 {saturate = "SAT"}',
        'fptoui 64xf16 -> 64xi8 {saturate = "SAT"}',
        "extf 64x!pto.f4E1M2x2 -> 64xf16",
        "extui 64xi8 -> 64xui32",
        "vinterpret_cast 64xf32@c -> 128xi16@c",
    ],
)
def test_accepted(op: str) -> None:
    assert f"pto.vmi.{op.split()[0]}" in round_trip(expand(op))


@pytest.mark.parametrize(
    ("code", "op"),
    [
        ("lane-count", "vcvt 64xf16 -> 32xf32"),
        ("element-type", 'vcvt 64xf16 -> 64xbf16 {saturate = "SAT"}'),
        ("element-type", "vcvt 64x!pto.f4E1M2x2 -> 64xf16"),
        ("element-type", 'vcvt 64xf32 -> 64xi32 {saturate = "SAT"}'),
        ("element-type", 'vcvt 64xf8E5M2 -> 64xsi32 {saturate = "SAT"}'),
        ("element-type", "vcvt 64xi32 -> 64xf32"),
        ("element-type", "vcvt 64xsi32 -> 64x!pto.bf16x2"),
        ("element-type", "vcvt 64xsi32 -> 64xui32"),
        ("missing-attribute", "vcvt 64xf32 -> 64xf16"),
        ("attribute-value", 'vcvt 64xf32 -> 64xf16 {rounding = "F", saturate = "SAT"}'),
        ("attribute-value", 'vcvt 64xf16 -> 64xf32 {rounding = "R"}'),
        ("attribute-value", 'vcvt 64xf16 -> 64xsi32 {saturate = "SAT"}'),
        ("attribute-value", 'vcvt 64xsi32 -> 64xsi8 {saturate = "SAT"}'),
        ("element-type", "truncf 64xf16 -> 64xf32"),
        ("element-type", "extf 64xbf16 -> 64x!pto.bf16x2"),
        ("element-type", "extsi 64xsi32 -> 64xsi16"),
        ("lane-count", "bitcast 64xf32 -> 64xf16"),
        ("vmi-layout", "bitcast 64xf32@c -> 64xi32@d2"),
    ],
)
def test_refused(code: str, op: str) -> None:
    assert codes(expand(op)) == [code]
