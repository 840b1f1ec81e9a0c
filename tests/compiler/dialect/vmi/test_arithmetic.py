"""The rules of VMI lane-by-lane arithmetic."""

import pytest

from tests.compiler.dialect.vmi.shorthand import expand
from tests.support import codes, round_trip


@pytest.mark.parametrize(
    "op",
    [
        "vadd 64xf32 64xf32 -> 64xf32",
        'vadd 64xf32@d2 64xf32@d2 64xb32@d2 -> 64xf32@d2 {pmode = "merge"}',
        "vabs 64xsi8 64xpred -> 64xsi8",
        "vmuls 64xf16 f16 64xpred -> 64xf16",
        "vshrs 64xui32 i16 64xpred -> 64xui32",
        "vand 64xpred 64xpred -> 64xpred",
        "vnot 64xi16 64xb16 -> 64xi16",
        "vmula 64xi8 64xi8 64xi8 -> 64xi8",
        "vexpdif 64xf16 64xf16 64xb16 -> 64xf32",
        "vaxpy 64xf32 64xf32 f32 64xpred -> 64xf32",
        "vlrelu 64xf16 f16 64xpred -> 64xf16",
        "vaddcs 64xui32 64xui32 64xpred 64xpred -> 64xui32 64xpred",
        "vmull 128xi32 128xi32 128xpred -> 128xi32 128xi32",
        "shrui 64xi32 64xi32 -> 64xi32",
        "fma 64xbf16 64xbf16 64xbf16 -> 64xbf16",
    ],
)
def test_accepted(op: str) -> None:
    assert f"pto.vmi.{op.split()[0]}" in round_trip(expand(op))


@pytest.mark.parametrize(
    ("code", "op"),
    [
        ("lane-count", "vadd 64xf32 128xf32 -> 64xf32"),
        ("element-type", "vadd 64xf32 64xf32 -> 64xf16"),
        ("vmi-layout", "vadd 64xf32@c 64xf32 -> 64xf32@c"),
        ("lane-count", "vadd 64xf32 64xf32 32xpred -> 64xf32"),
        ("vmi-layout", "vadd 64xf32@c 64xf32@c 64xpred -> 64xf32@c"),
        ("mask-granularity", "vadd 64xf32 64xf32 64xb16 -> 64xf32"),
        ("attribute-value", 'vadd 64xf32 64xf32 -> 64xf32 {pmode = "keep"}'),
        ("element-type", "vmul 64xi8 64xi8 -> 64xi8"),
        ("element-type", "vabs 64xi8 -> 64xi8"),
        ("element-type", "vadds 64xsi32 i32 64xpred -> 64xsi32"),
        ("operand-type", "vand 64xpred 64xi32 -> 64xpred"),
        ("operand-count", "vand 64xpred 64xpred 64xpred -> 64xpred"),
        ("attribute-value", 'vnot 64xpred -> 64xpred {pmode = "zero"}'),
        ("element-type", "vor 64xf32 64xf32 -> 64xf32"),
        ("element-type", "vmula 64x!pto.bf16x2 64x!pto.bf16x2 64x!pto.bf16x2 -> 64x!pto.bf16x2"),
        ("element-type", "vexpdif 64xf16 64xf16 64xpred -> 64xf16"),
        ("element-type", "vprelu 64xi32 64xi32 64xpred -> 64xi32"),
        ("mask-granularity", "vaddc 64xi32 64xi32 64xpred -> 64xi32 64xb32"),
        ("lane-count", "vmull 32xi32 32xi32 32xpred -> 32xi32 32xi32"),
        ("element-type", "shrsi 64xi32 64xi32 -> 64xi32"),
    ],
)
def test_refused(code: str, op: str) -> None:
    assert codes(expand(op)) == [code]


def test_an_optional_mask_is_printed_like_any_operand() -> None:
    assert "pto.vmi.vneg %arg0, %arg1 : !" in round_trip(expand("vneg 64xf32 64xpred -> 64xf32"))
