"""The rules of VMI filling vectors and rearranging lanes."""

import pytest

from tests.compiler.dialect.vmi.shorthand import expand
from tests.support import codes, round_trip


@pytest.mark.parametrize(
    "op",
    [
        "constant -> 2xf32 {value = dense<[1.0, 2.0]> : tensor<2xf32>}",
        "broadcast 1xf32 -> 64xf32",
        "vbrc f16 -> 64xf16",
        "vbrc 8xf32@g8 -> 64xf32@d2 {group = 8}",
        'vci i32 -> 96xsi32 {group = 1, order = "DESC"}',
        "group_iota f32 -> 256xf32 {group = 8}",
        "shuffle 4xi32 -> 2xi32 {indices = array<i64: 3, 0>}",
        "vselr 64xf16@c 32xi16 -> 32xf16@c",
        "vintlv 64xf32@c 64xf32@c 64xb32@c -> 64xf32@d2 64xf32@d2",
        "compress 64xf32 64xpred -> 64xf32",
        "active_prefix_index 64xpred -> 64xi32",
        "channel_split 128xf32@d2 -> 64xf32@c 64xf32@c",
        "channel_merge 8xi8 8xi8 8xi8 -> 24xi8",
    ],
)
def test_accepted(op: str) -> None:
    assert f"pto.vmi.{op.split()[0]}" in round_trip(expand(op))


@pytest.mark.parametrize(
    ("code", "op"),
    [
        ("attribute-value", "constant -> 4xf32 {value = dense<1.0> : tensor<2xf32>}"),
        ("lane-count", "broadcast 2xf32 -> 64xf32"),
        ("element-type", "vbrc f16 -> 64xf32"),
        ("operand-type", "vbrc f32 -> 64xf32 {group = 8}"),
        ("vmi-layout", "group_broadcast 8xf32@g8 -> 8xf32@g8 {num_groups = 8}"),
        ("element-type", "iota ui32 -> 64xsi32"),
        ("lane-count", "vci i32 -> 96xi32 {group = 2}"),
        ("attribute-value", "group_iota i32 -> 64xi32 {group = 1}"),
        ("lane-count", "shuffle 4xi32 -> 4xi32 {indices = array<i64: 3, 0>}"),
        ("attribute-value", "shuffle 4xi32 -> 2xi32 {indices = array<i64: 4, 0>}"),
        ("element-type", "vselr 64xf16 64xi32 -> 64xf16"),
        ("vmi-layout", "vselr 64xf16 64xi16@c -> 64xf16"),
        ("vmi-layout", "vdintlv 64xf32 64xf32 64xpred -> 64xf32@c 64xf32@c"),
        ("element-type", "active_prefix_index 64xpred -> 64xui32"),
        ("operand-count", "channel_merge 8xi8 -> 8xi8"),
        ("lane-count", "channel_split 128xf32 -> 32xf32 32xf32"),
        ("vmi-layout", "channel_split 128xf32@d4 -> 64xf32@c 64xf32@c"),
    ],
)
def test_refused(code: str, op: str) -> None:
    assert codes(expand(op)) == [code]
