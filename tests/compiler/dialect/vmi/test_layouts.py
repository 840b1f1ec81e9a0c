"""The rules of VMI layouts and the registers behind them."""

import pytest

from compiler.dialect.types import F32, VmiLayout, VmiMaskType, VmiVectorType
from compiler.dialect.vmi.layouts import VmiType, register_count
from tests.compiler.dialect.vmi.shorthand import expand
from tests.support import codes, round_trip


@pytest.mark.parametrize(
    "op",
    [
        "ensure_layout 128xf32@c -> 128xf32@d2",
        "ensure_mask_layout 128xb32@c -> 128xb32@d2",
        "ensure_mask_granularity 128xb32 -> 128xb16",
        "unpack 65xf32@c -> !pto.vreg<64xf32> !pto.vreg<64xf32>",
        "pack !pto.mask<b16> !pto.mask<b16> -> 64xb16@d2",
    ],
)
def test_accepted(op: str) -> None:
    assert f"pto.vmi.{op.split()[0]}" in round_trip(expand(op))


@pytest.mark.parametrize(
    ("code", "op"),
    [
        ("vmi-layout", "ensure_layout 128xf32 -> 128xf32@d2"),
        ("mask-granularity", "ensure_mask_layout 128xb32@c -> 128xb16@d2"),
        ("mask-granularity", "ensure_mask_granularity 128xpred -> 128xb16"),
        ("vmi-layout", "unpack 64xf32 -> !pto.vreg<64xf32>"),
        ("operand-count", "unpack 65xf32@c -> !pto.vreg<64xf32>"),
        ("operand-type", "pack !pto.mask<b32> -> 64xb16@c"),
    ],
)
def test_refused(code: str, op: str) -> None:
    assert codes(expand(op)) == [code]


@pytest.mark.parametrize(
    ("type", "count"),
    [
        (VmiVectorType(64, F32, VmiLayout("contiguous", lane_stride=2)), 2),
        (VmiVectorType(3, F32, VmiLayout("deinterleaved", 4)), 3),
        (VmiVectorType(129, F32, VmiLayout("deinterleaved", 2)), 3),
        (VmiVectorType(9, F32, VmiLayout("block_deinterleaved", 4)), 2),
        (VmiVectorType(20, F32, VmiLayout("num_groups", 20, slots=8)), 3),
        (VmiVectorType(20, F32, VmiLayout("num_groups", 20)), 1),
        (VmiMaskType(128, 16, VmiLayout("contiguous", lane_stride=2)), 2),
    ],
)
def test_register_count(type: VmiType, count: int) -> None:
    assert register_count(type) == count
