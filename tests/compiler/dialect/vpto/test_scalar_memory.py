"""Loads, stores and atomic updates of single elements."""

import pytest

from tests.compiler.dialect.vpto.shorthand import assert_accepted, codes

SIMT, KERNEL = "pto.simt_entry", "pto.kernel"
PACKED_ADD = "%r = pto.atomic_add %gm_2xf16, %x2xf16 : * -> vector<2xf16>"


@pytest.mark.parametrize(
    "op",
    [
        "%r = pto.load %ub_f32[%index] : !pto.ptr<f32, ub> -> f32",
        "pto.stg %f32, %gm_f32[%index] l1cache(cache) l2cache(nmfv) : !pto.ptr<f32, gm>, f32",
        "%r = pto.atomic_cas %ub_i32, %i32, %i32 l2cache(naci) signed : "
        "!pto.ptr<i32, ub>, i32 -> i32",
    ],
)
def test_accepted(op: str) -> None:
    assert_accepted(op, marked=SIMT)


@pytest.mark.parametrize(
    ("op", "code"),
    [
        ("%r = pto.load %ub_f32[%index] : !pto.ptr<f32, ub> -> i32", "element-type"),
        ("%r = pto.ldg %ub_f32[%index] : !pto.ptr<f32, ub> -> f32", "memory-space"),
        (
            "%r = pto.ldg %gm_4xf32[%index] : !pto.ptr<vector<4xf32>, gm> -> vector<4xf32>",
            "operand-type",
        ),
        ("%r = pto.atomic_add %ub_i64, %i64 : * -> i64", "memory-space"),
        ("%r = pto.atomic_xor %gm_f32, %f32 : * -> f32", "element-type"),
        (f"{PACKED_ADD}\n%s = pto.absf %r : vector<2xf16> -> vector<2xf16>", "operand-type"),
    ],
)
def test_refused(op: str, code: str) -> None:
    assert codes(op, marked=SIMT) == [code]


@pytest.mark.parametrize(
    ("op", "right", "wrong"),
    [
        (PACKED_ADD, SIMT, KERNEL),
        ("%r = pto.ldg %gm_i8[%index] : !pto.ptr<i8, gm> -> i8", SIMT, KERNEL),
        ("%r = pto.ld_dev %gm_i8[%index] : !pto.ptr<i8, gm> -> i8", KERNEL, SIMT),
        ("pto.st_dev %i8, %gm_i8[%index] : !pto.ptr<i8, gm>, i8", KERNEL, ""),
    ],
)
def test_kind_of_function(op: str, right: str, wrong: str) -> None:
    assert codes(op, marked=right) == []
    assert codes(op, marked=wrong) == ["misplaced-op"]
