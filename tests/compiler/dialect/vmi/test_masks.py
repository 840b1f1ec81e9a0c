"""The rules of VMI masks, comparisons and selection."""

import pytest

from tests.compiler.dialect.vmi.shorthand import expand
from tests.support import codes, round_trip


@pytest.mark.parametrize(
    "op",
    [
        "constant_mask -> 4xpred {value = dense<true> : tensor<4xi1>}",
        "create_mask index -> 100xpred",
        "create_group_mask index -> 64xpred {num_groups = 8, group_size = 8}",
        'pset -> 64xb32@c {pattern = "PAT_ALL"}',
        'pge -> 64xpred {pattern = "PAT_VL64", group = 2}',
        "plt i32 -> 64xpred i32",
        "mask_xor 64xb16 64xb16 -> 64xb16",
        'vcmp 64xf32 64xf32 64xpred -> 64xpred {cmp = "olt", pmode = "zeroing"}',
        'vcmps 64xi16 i16 64xpred -> 64xpred {cmp = "ge"}',
        'cmpi 64xi16 64xi16 -> 64xb16 {predicate = "ult"}',
        "vsel 64xpred 64xf16 64xf16 -> 64xf16",
    ],
)
def test_accepted(op: str) -> None:
    assert f"pto.vmi.{op.split()[0]}" in round_trip(expand(op))


@pytest.mark.parametrize(
    ("code", "op"),
    [
        ("attribute-value", "constant_mask -> 4xpred {value = dense<1> : tensor<4xi8>}"),
        ("lane-count", "create_group_mask index -> 64xpred {num_groups = 8, group_size = 4}"),
        (
            "attribute-value",
            "create_group_mask index -> 64xpred {num_groups = -8, group_size = -8}",
        ),
        ("vmi-layout", 'pset -> 64xb32 {pattern = "PAT_ALL"}'),
        ("attribute-value", 'pge -> 64xpred {pattern = "PAT_VL65"}'),
        ("attribute-value", 'pge -> 64xpred {pattern = "PAT_VL0"}'),
        ("mask-granularity", "mask_and 64xb16 64xb32 -> 64xb16"),
        ("attribute-value", 'vcmp 64xi32 64xi32 64xpred -> 64xpred {cmp = "olt"}'),
        ("lane-count", 'vcmps 64xf32 f32 64xpred -> 32xpred {cmp = "eq"}'),
        ("mask-granularity", 'cmpf 64xf16 64xf16 -> 64xb32 {predicate = "olt"}'),
        ("element-type", "select 64xpred 64xf16 64xf32 -> 64xf16"),
    ],
)
def test_refused(code: str, op: str) -> None:
    assert codes(expand(op)) == [code]
