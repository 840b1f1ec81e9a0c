"""The rules of VMI reductions and histograms."""

import pytest

from tests.compiler.dialect.vmi.shorthand import expand
from tests.support import codes, round_trip


@pytest.mark.parametrize(
    "op",
    [
        "vcadd 64xf32 64xpred -> 1xf32 {reassoc}",
        "vcadd 64xi32 64xpred -> 8xi32 {group = 8}",
        "vcmax 64xf32@c 64xb32@c -> 8xf32@g8 {group = 8}",
        "reduce_mini 64xsi8 64xpred -> 1xsi8",
        "group_reduce_addf 64xf16@d2 64xb16@d2 -> 8xf16@g8 {num_groups = 8, reassoc}",
        "vdhist 256xui16 100xi8 100xpred -> 256xi16",
    ],
)
def test_accepted(op: str) -> None:
    assert f"pto.vmi.{op.split()[0]}" in round_trip(expand(op))


@pytest.mark.parametrize(
    ("code", "op"),
    [
        ("missing-attribute", "vcadd 64xf32 64xpred -> 1xf32"),
        ("lane-count", "vcmin 64xf32 64xpred -> 8xf32"),
        ("attribute-value", "vcmin 64xf32 64xpred -> 1xf32 {group = 0}"),
        ("lane-count", "vcmin 64xf32 64xpred -> 3xf32 {group = 3}"),
        ("lane-count", "vcmin 64xf32 64xpred -> 4xf32 {group = 8}"),
        ("vmi-layout", "vcmax 64xf32@c 64xb32@c -> 8xf32@c {group = 8}"),
        ("element-type", "reduce_addi 64xi16 64xpred -> 1xi16"),
        ("vmi-layout", "group_reduce_maxi 8xi32@g8 8xb32@g8 -> 8xi32@g8 {num_groups = 8}"),
        ("lane-count", "vchist 64xui16 64xui8 64xpred -> 64xui16"),
        ("mask-granularity", "vchist 128xui16@c 64xui8@c 64xb16@c -> 128xui16@c"),
    ],
)
def test_refused(code: str, op: str) -> None:
    assert codes(expand(op)) == [code]
